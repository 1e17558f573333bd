"""The Android SDK's programs. Their exit status often misleads, so callers check the outcome too."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from tiktok_mobile.android.adb import AdbServer, Phone
from tiktok_mobile.errors import DeviceError

USUAL_PLACES = ("~/Android/Sdk", "~/Library/Android/sdk", "~/AppData/Local/Android/Sdk")
GET_TOOLS = (
    "Unpack the command-line tools from https://developer.android.com/studio into {}/cmdline-tools/latest."
)
TOOLS = {
    "adb": ("platform-tools", "Install it with `sdkmanager platform-tools`."),
    "emulator": ("emulator", "Install it with `sdkmanager emulator`."),
    "avdmanager": ("cmdline-tools/*/bin", GET_TOOLS),
    "sdkmanager": ("cmdline-tools/*/bin", GET_TOOLS),
}
TOOL_SECONDS = 600
DOWNLOAD_SECONDS = 7200


def tail(output: str, lines: int = 8) -> str:
    """The end of a program's output, indented, without its progress bars and control characters."""
    kept = [line for line in output.splitlines() if line.strip() not in ("", "null") and "% " not in line]
    return "".join("\n  " + "".join(filter(str.isprintable, line))[:300] for line in kept[-lines:])


def read_properties(path: Path) -> dict[str, str]:
    """A config.ini or source.properties. One that is missing is empty."""
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
    return {key.strip(): value.strip() for key, _, value in (it.partition("=") for it in lines if "=" in it)}


def write_properties(path: Path, values: Mapping[str, object]) -> None:
    lines = (f"{key}={value}\n" for key, value in {**read_properties(path), **values}.items())
    path.write_text("".join(lines), encoding="utf-8")


def find_sdk(named: Path | None) -> Path:
    given = named or os.environ.get("ANDROID_HOME") or os.environ.get("ANDROID_SDK_ROOT")
    places = [Path(given)] if given else [Path(place).expanduser() for place in USUAL_PLACES]
    if not given and (adb := shutil.which("adb")):
        tools = Path(adb).resolve().parent
        if tools.name == "platform-tools":
            places.append(tools.parent)
    if found := next((place for place in places if place.is_dir()), None):
        return found.absolute()
    raise DeviceError(
        f"No Android SDK was found{f' at {given}' if given else ''}. Install Android Studio or its command-line "
        "tools (https://developer.android.com/studio), then set ANDROID_HOME, or android.sdk in tmobile.toml."
    )


class Sdk:
    def __init__(self, named: Path | None, avds: Path, adb_port: int) -> None:
        """`avds` is the folder that the tools keep AVDs in."""
        self.root = find_sdk(named)
        self._adb_port = adb_port
        self._lock = threading.Lock()
        # These two would send a tool to a server other than the one that we name.
        inherited = os.environ.keys() - {"ADB_SERVER_SOCKET", "ANDROID_ADB_SERVER_ADDRESS"}
        self.environment = {name: os.environ[name] for name in inherited} | {
            "ANDROID_HOME": str(self.root),
            "ANDROID_SDK_ROOT": str(self.root),
            "ANDROID_AVD_HOME": str(avds),
            "ANDROID_ADB_SERVER_PORT": str(adb_port),
        }

    def tool(self, name: str) -> str:
        pattern, fix = TOOLS[name]
        # `latest` first, then by falling version.
        folders = sorted(
            self.root.glob(pattern),
            key=lambda it: (it.parent.name == "latest", [*map(int, re.findall(r"\d+", it.parent.name))]),
            reverse=True,
        )
        if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
            return found
        raise DeviceError(f"The Android SDK in {self.root} has no {name}. {fix.format(self.root)}")

    def require_tools(self, for_avds: bool) -> None:
        for name in TOOLS if for_avds else ["adb"]:
            self.tool(name)

    def run(self, name: str, *arguments: object, seconds: float = TOOL_SECONDS) -> tuple[int, str]:
        """The exit status and output. Any question, be it a licence or a hardware profile, is answered no."""
        try:
            done = subprocess.run(
                [self.tool(name), *map(str, arguments)],
                input="no\n",
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env=self.environment,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise DeviceError(
                f"{name} didn't finish within {seconds:g} s. Run it yourself to see why."
            ) from None
        if re.search("JAVA_HOME is|UnsupportedClassVersionError|requires JDK", done.stdout):
            raise DeviceError(
                f"{name} needs Java 17 or newer. Install it and set JAVA_HOME.{tail(done.stdout, 3)}"
            )
        return done.returncode, done.stdout

    def revision(self, package: str) -> str | None:
        """None if that package isn't installed."""
        return read_properties(self.root.joinpath(*package.split(";"), "source.properties")).get(
            "Pkg.Revision"
        )

    def install(self, package: str) -> None:
        _, output = self.run("sdkmanager", f"--sdk_root={self.root}", package, seconds=DOWNLOAD_SECONDS)
        if "license is not accepted" in output:
            raise DeviceError(
                f"The licence of {package} is yours to accept. Run `{self.tool('sdkmanager')} --licenses`, "
                "then repeat the command."
            )
        if not self.revision(package):
            raise DeviceError(
                f"sdkmanager didn't install {package}. Check the network, the free space and the image's name "
                f"(`sdkmanager --list`).{tail(output)}"
            )

    def server(self) -> AdbServer:
        """This machine's adb server, started if there is none. One that runs is never replaced."""
        server = AdbServer("127.0.0.1", self._adb_port)
        with self._lock:
            if not server.answers():
                _, output = self.run("adb", "-P", self._adb_port, "start-server", seconds=60)
                if not server.answers():
                    raise DeviceError(
                        f"The adb server didn't start on port {self._adb_port}. Free the port, or set "
                        f"android.adb_port in tmobile.toml.{tail(output)}"
                    )
        return server

    @cached_property
    def _adb_version(self) -> int:
        found = re.search(r"version 1\.0\.(\d+)", self.run("adb", "version")[1])
        return int(found[1]) if found else 0

    def adb(self, phone: Phone, *arguments: object) -> tuple[int, str]:
        """For what only the adb program does."""
        server = phone.server
        with phone.doing(f"adb {arguments[0]}"):
            theirs = server.server_version()
        if theirs != self._adb_version:
            raise DeviceError(
                f"The adb server on port {server.port} is version {theirs}, and the SDK's adb, version "
                f"{self._adb_version}, would kill it. Use the same platform-tools for both."
            )
        return self.run("adb", "-H", server.host, "-P", server.port, "-s", phone.serial, *arguments)
