"""sdkmanager, avdmanager, emulator and adb. They import nothing heavy, so that each starts at once."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from tiktok_mobile.sandbox.sdk import ADB_VERSION

IMAGE = re.compile(
    r"system-images;android-(\d+);(default|google_apis|google_apis_playstore);(x86_64|arm64-v8a)"
)
DEVICES = ("pixel", "pixel_4", "pixel_5", "pixel_6", "pixel_7")


def _option(arguments: list[str], name: str, default: str = "") -> str:
    return arguments[arguments.index(name) + 1] if name in arguments else default


def _send(connection: socket.socket, text: str) -> None:
    connection.sendall(b"%04x%s" % (len(text.encode()), text.encode()))


def _ask(port: int, *requests: str) -> socket.socket:
    """A connection on which the adb server has accepted each request."""
    connection = socket.create_connection(("127.0.0.1", port))
    for request in requests:
        _send(connection, request)
        if connection.recv(4, socket.MSG_WAITALL) != b"OKAY":
            sys.exit(f"adb: {connection.makefile().read()[4:]}")
    return connection


class Programs:
    def __init__(self, root: Path, sandbox: str) -> None:
        self._root, self._sandbox = root, sandbox
        self._quirks = (root / "quirks").read_text().split() if (root / "quirks").exists() else []

    def _java(self) -> None:
        if "no_java" in self._quirks:
            sys.exit("\nERROR: JAVA_HOME is not set and no 'java' command could be found in your PATH.")

    def sdkmanager(self, arguments: list[str]) -> None:
        self._java()
        package = arguments[-1]
        print("[=========                              ] 25% Fetch remote repository...", end="\r")
        if not IMAGE.fullmatch(package):
            sys.exit(f"Warning: Failed to find package '{package}'")
        if "licence" in self._quirks and input("License android-sdk-license:\nAccept? (y/N): ") != "y":
            print(f"Skipping following packages as the license is not accepted:\n{package}")
            return  # with status 0
        (folder := self._root.joinpath(*package.split(";"))).mkdir(parents=True, exist_ok=True)
        (folder / "source.properties").write_text("Pkg.Desc=Stand-in system image\nPkg.Revision=1\n")
        print("[=======================================] 100% Unzipping...")

    def avdmanager(self, arguments: list[str]) -> None:
        self._java()
        name, image, device, path = (_option(arguments, flag) for flag in ("-n", "-k", "-d", "-p"))
        listing = Path(os.environ["ANDROID_AVD_HOME"], f"{name}.ini")
        if not self._root.joinpath(*image.split(";")).is_dir():
            sys.exit("Error: Package path is not valid. Valid system image paths are:\nnull")
        if device not in DEVICES:
            sys.exit(f"Error: No device found matching --device {device}.\nnull")
        if listing.exists():
            sys.exit(
                f"Error: Android Virtual Device '{name}' already exists.\nUse --force if you want to replace it."
            )
        Path(path).mkdir()
        Path(path, "config.ini").write_text(f"hw.ramSize=1536\nimage.sysdir.1={image.replace(';', '/')}/\n")
        listing.write_text(f"avd.ini.encoding=UTF-8\npath={path}\n")

    def emulator(self, arguments: list[str]) -> None:
        name, port = _option(arguments, "-avd"), int(_option(arguments, "-port"))
        print("INFO    | Android emulator version 0.0.0 (a stand-in: its phone is simulated)", flush=True)
        try:
            listing = Path(os.environ["ANDROID_AVD_HOME"], f"{name}.ini").read_text()
            config = Path(listing.partition("path=")[2].splitlines()[0], "config.ini").read_text()
        except OSError:
            sys.exit(f"ERROR   | Unknown AVD name [{name}], use -list-avds to see valid list.")
        api, tag, abi = re.findall(r"android-(\d+)/(\w+)/([\w-]+)/", config)[0]
        if "no_kvm" in self._quirks:
            sys.exit(
                f"ERROR   | {abi} emulation currently requires hardware acceleration!\n"
                "CPU acceleration status: KVM is not installed on this machine (/dev/kvm is missing)."
            )
        try:
            console, _adb_port = (socket.create_server(("127.0.0.1", it)) for it in (port, port + 1))
        except OSError:
            sys.exit("ERROR   | It seems too many emulator instances are running on this machine. Aborting.")
        quirks = self._quirks + ["production"] * tag.endswith("playstore")
        abis = [abi] + ["arm64-v8a"] * ((api, abi) == ("30", "x86_64"))
        # The phone lives in the adb server for as long as this connection does.
        server = _ask(int(os.environ["ANDROID_ADB_SERVER_PORT"]), f"host:emulator:{port + 1}")
        _send(server, json.dumps({"avd": name, "api": int(api), "abis": abis, "quirks": quirks}))
        with console.accept()[0] as client:
            if client.makefile().readline().strip() != "kill" or "ignores_kill" in self._quirks:
                client.close()
                server.recv(1)
            server.shutdown(socket.SHUT_WR)
            server.recv(1)
            client.sendall(b"OK: killing emulator, bye bye\n")

    def adb(self, arguments: list[str]) -> None:
        options = {}
        while arguments[0] in ("-H", "-P", "-s"):
            options[arguments[0]], arguments = arguments[1], arguments[2:]
        match arguments:
            case ["version"]:
                print(f"Android Debug Bridge version 1.0.{ADB_VERSION}\nVersion 0.0.0-stand-in")
            case ["start-server"]:
                self._start_server(int(options["-P"]))
            case ["emu", "kill"]:
                with socket.create_connection(
                    ("127.0.0.1", int(options["-s"].removeprefix("emulator-")))
                ) as console:
                    console.sendall(b"kill\n")
                    print(console.makefile().read(), end="")
            case ["install-multiple", "-r", *files]:
                self._install(int(options["-P"]), options["-s"], files)
            case _:
                sys.exit(f"adb: unknown command {arguments[0]}")

    def _start_server(self, port: int) -> None:
        print(f"* daemon not running; starting now at tcp:{port}")
        command = [sys.executable, "-P", "-m", f"{__package__}.server", self._sandbox, str(port)]
        quiet = subprocess.DEVNULL
        server = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        while server.poll() is None:
            with suppress(OSError), _ask(port, "host:version"):
                print("* daemon started successfully")
                return
            time.sleep(0.05)
        sys.exit("ADB server didn't ACK\n* failed to start daemon")

    def _install(self, port: int, serial: str, files: list[str]) -> None:
        def pm(command: str, data: bytes = b"") -> str:
            with _ask(port, f"host:transport:{serial}", f"exec:pm {command}") as connection:
                connection.sendall(data)
                return connection.makefile().read().strip()

        session = re.findall(r"\d+", pm("install-create -r"))[0]
        for data in (Path(file).read_bytes() for file in files):
            pm(f"install-write -S {len(data)} {session} part.apk -", data)
        if (outcome := pm(f"install-commit {session}")) != "Success":
            sys.exit(f"adb: failed to finalize session\n{outcome}")
        print(outcome)


if __name__ == "__main__":
    getattr(Programs(Path(sys.argv[1]), sys.argv[2]), sys.argv[3])(sys.argv[4:])
