"""Changes to a rooted device's system. How to take each one back is noted before it is made."""

import hashlib
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from cryptography import x509

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.android.notes import Notebook, Undo
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError

SCRATCH = "/data/local/tmp"
SYSTEM_STORE = "/system/etc/security/cacerts"
APEX_STORE = "/apex/com.android.conscrypt/cacerts"
NO_PROXY = ":0"
"""Deleting the setting would leave the old proxy in force until the next boot."""
RESTART = ["sh", "-c", "stop; setprop sys.boot_completed 0; start"]
"""As one command, so that no interruption leaves Android stopped."""
QUIC_RULE = ("OUTPUT", "-p", "udp", "--dport", "443", "-j", "REJECT")


def certificate_name(pem: bytes) -> str:
    """Android looks a certificate up by OpenSSL's old hash of its subject."""
    subject = x509.load_pem_x509_certificate(pem).subject.public_bytes()
    return f"{int.from_bytes(hashlib.md5(subject).digest()[:4], 'little'):08x}.0"


def _as_seen_by(pid: str, *command: str) -> list[str]:
    return ["nsenter", f"--mount=/proc/{pid}/ns/mnt", "--", *command]


class System:
    def __init__(self, phone: Phone, name: str, notebook: Notebook, borrowed: bool, seconds: float) -> None:
        """`seconds` is how long the device may take to come back from a restart."""
        self.phone, self.name, self.borrowed, self.seconds = phone, name, borrowed, seconds
        self.notebook, self.notes = notebook, notebook[name]
        self._through_su = False

    def save(self) -> None:
        self.notebook[self.name] = self.notes

    # Root

    def become_root(self) -> str:
        if self.phone.shell("id", "-u") == "0":
            return "adbd runs as root"
        if self.phone.run("su", "-c", "id -u") == (0, "0"):
            self._through_su = True
            return "through su"
        self.notes.rooted = True
        self.save()
        answer = self.phone.service("root")
        for _ in polls(0 if "cannot" in answer else self.seconds):
            with suppress(DeviceError):  # it drops off adb meanwhile
                if self.phone.shell("id", "-u") == "0":
                    return "through adb root"
        self.notes.rooted = False
        self.save()
        raise DeviceError(
            f"{self.name} doesn't give root ({answer or 'no answer'}). Use a google_apis image, not a Google Play "
            "one; on a rooted phone, allow the shell in its su manager."
        )

    def as_root(self, *command: str) -> Sequence[str]:
        return ("su", "-c", shlex.join(command)) if self._through_su else command

    def run(self, *command: str) -> tuple[int, str]:
        return self.phone.run(*self.as_root(*command))

    def shell(self, *command: str) -> str:
        return self.phone.shell(*self.as_root(*command))

    # Taking changes back

    @cached_property
    def _boot(self) -> str:
        return self.phone.shell("cat", "/proc/sys/kernel/random/boot_id")

    def will_undo(self, *commands: Sequence[str], this_boot: bool = False) -> None:
        self.notes.undo.append(Undo([list(it) for it in commands], self._boot if this_boot else ""))
        self.save()

    def undo(self) -> None:
        """Take back our changes, and those that an interrupted command left."""
        while self.notes.undo:
            change = self.notes.undo[-1]
            for command in change.commands if change.boot in ("", self._boot) else ():
                self.run(*command)
            if RESTART in change.commands:
                self._await_restart()
            self.notes.undo.pop()
            self.save()

    def give_back(self) -> None:
        self.undo()
        if self.notes.rooted:
            if self.borrowed:
                self.phone.service("unroot")
            self.notes.rooted = False
            self.save()

    def _await_restart(self) -> None:
        if not any(self.phone.booted() for _ in polls(self.seconds)):
            raise DeviceError(f"{self.name} didn't come back after its language changed. Restart it.")

    # Changes

    def _put(self, setting: str, value: str, unset: str | None = None) -> None:
        old: str | None = self.shell("settings", "get", "global", setting)
        old = unset if old == "null" else old
        self.will_undo(
            ["settings", "delete", "global", setting]
            if old is None
            else ["settings", "put", "global", setting, old]
        )
        self.shell("settings", "put", "global", setting, value)
        self._expect(setting, self.shell("settings", "get", "global", setting), value)

    def _expect(self, what: str, found: str, wanted: str) -> None:
        if found != wanted:
            raise DeviceError(
                f"{self.name} keeps {found!r} as its {what}, not {wanted!r}. Set it in the device's Settings."
            )

    def _speaks(self, language: str) -> bool:
        """By the configuration in force, in which de-AT reads de-rAT or b+de+AT, and a comma precedes the next."""
        words = re.sub(r"[+\s]|$", "-", self.shell("am", "get-config").lower().partition(",")[0])
        first, *rest = language.lower().split("-")
        return any("-".join(["", first, *(mark + it for it in rest), ""]) in words for mark in ("r", ""))

    def set_language(self, language: str) -> None:
        """It restarts Android's framework, so it comes before every other change."""
        if self._speaks(language):
            return
        if self.borrowed:
            self.will_undo(
                ["setprop", "persist.sys.locale", self.phone.getprop("persist.sys.locale")], RESTART
            )
        self.shell("setprop", "persist.sys.locale", language)
        self.shell(*RESTART)
        self._await_restart()
        if not self._speaks(language):
            raise DeviceError(
                f"{self.name} didn't take the language {language}. Set it in the device's Settings."
            )

    def set_time_zone(self, zone: str) -> None:
        self._put("auto_time_zone", "0")
        self.will_undo(["cmd", "alarm", "set-timezone", self.phone.getprop("persist.sys.timezone")])
        self.shell("cmd", "alarm", "set-timezone", zone)
        self._expect("time zone", self.phone.getprop("persist.sys.timezone"), zone)

    def stay_awake(self) -> None:
        self._put("stay_on_while_plugged_in", "7")
        self.shell("input", "keyevent", "KEYCODE_WAKEUP")
        self.run("wm", "dismiss-keyguard")

    def set_proxy(self, address: str) -> None:
        self._put("http_proxy", address, NO_PROXY)

    def block_quic(self) -> None:
        """HTTP/3 would go round the proxy. The rule is in the device's own firewall."""
        for program in ("iptables", "ip6tables"):
            self.will_undo([program, "-w", "-D", *QUIC_RULE], this_boot=True)
            status, output = self.run(program, "-w", "-I", *QUIC_RULE)
            if status:
                raise DeviceError(
                    f"{self.name} can't reject HTTP/3 ({output[-200:]}). Set block_quic = false under [android] to go "
                    "on without that."
                )

    def trust(self, pem: bytes) -> str:
        """Lay a copy of the system's certificates, with ours, over the real ones. It is held in memory only."""
        # Android 14 reads the APEX, and so does an Android 13 with later system updates.
        store = APEX_STORE if self.run("test", "-d", APEX_STORE)[0] == 0 else SYSTEM_STORE
        name, copy = certificate_name(pem), f"{SCRATCH}/tmobile-cacerts"
        self.phone.push(pem, f"{copy}.pem")
        self.shell("rm", "-rf", copy)
        self.shell("cp", "-r", store, copy)
        self.shell("mv", f"{copy}.pem", f"{copy}/{name}")
        self.shell("mount", "-t", "tmpfs", "tmpfs", SYSTEM_STORE)
        self.will_undo(["umount", "-l", SYSTEM_STORE], this_boot=True)  # after, lest it unmount another's
        self.shell("cp", "-r", f"{copy}/.", SYSTEM_STORE)
        self.shell("rm", "-rf", copy)
        self.shell("chown", "-R", "root:root", SYSTEM_STORE)
        self.shell("chmod", "-R", "u=rwX,go=rX", SYSTEM_STORE)
        self.shell("chcon", "-R", "u:object_r:system_file:s0", SYSTEM_STORE)
        # An app inherits its mounts from a zygote, and mounts under /apex don't spread to one by themselves.
        for zygote in self.run("pidof", "zygote", "zygote64")[1].split():
            if store == APEX_STORE:
                self.shell(*_as_seen_by(zygote, "mount", "--bind", SYSTEM_STORE, store))
                self.will_undo(_as_seen_by(zygote, "umount", "-l", store), this_boot=True)
            if self.run(*_as_seen_by(zygote, "cat", f"{store}/{name}"))[1].split() != pem.decode().split():
                raise DeviceError(
                    f"Apps on {self.name} don't see the proxy's certificate in {store}. Restart the device, or use "
                    "an Android 13 image."
                )
        return f"{name} in {store}"
