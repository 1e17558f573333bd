"""The commands with which a handset is set up. None of them touches the host."""

import hashlib
import shlex

from tiktok_mobile.sandbox import shell
from tiktok_mobile.sandbox.phone import CA_FOLDER
from tiktok_mobile.sandbox.sdk.handset import APEX_FOLDER, BASE_APK, ZYGOTE, Handset
from tiktok_mobile.sandbox.shell import Outcome

DONE = 0, ""
FOR_ROOT = (
    "chcon",
    "chown",
    "ip6tables",
    "iptables",
    "mount",
    "nsenter",
    "setprop",
    "start",
    "stop",
    "umount",
)
ALWAYS_INSTALLED = ("android", "com.google.android.gms")
CRASH = "F libc    : Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0"


def execute(phone: Handset, words: list[str], su: bool = False) -> Outcome:
    match words:
        case ["su", "-c", line] if "su" in phone.quirks:
            return execute(phone, shlex.split(line), su=True)
        case ["sh", "-c", line]:
            return [execute(phone, shlex.split(part), su) for part in line.split(";")][-1]
        case ["id", "-u"]:
            return 0, "0" if su or phone.is_root else "2000"
        case [name, *rest] if not (su or phone.is_root) and (
            name in FOR_ROOT or "/data/data/" in "".join(rest)
        ):
            return 1, f"{name}: Permission denied"
    for group in (_settings, _files, _mounts, _packages, _frida):
        if outcome := group(phone, words):
            return outcome
    return shell.execute(phone, words)


def _settings(phone: Handset, words: list[str]) -> Outcome | None:
    match words:
        case ["getprop", "sys.boot_completed"]:
            phone.boot_polls -= "never_boots" not in phone.quirks
            return 0, "1" if phone.boot_polls < 0 else ""
        case ["getprop", name]:
            return 0, phone.properties.get(name, "")
        case ["setprop", name, value]:
            phone.properties[name] = value
        case ["stop"]:
            phone.stop_app()
        case ["start"]:
            phone.start_framework()
        case ["am", "get-config"]:
            return (
                0,
                f"config: mcc310-mnc260-{phone.locale.replace('-', '-r')}-ldltr-sw392dp-v{phone.model.api}",
            )
        case ["cmd", "alarm", "set-timezone", zone]:
            phone.properties["persist.sys.timezone"] = zone
        case ["settings", "get", table, name]:
            return 0, phone.settings.get(f"{table} {name}", "null")
        case ["settings", "put", table, name, value]:
            phone.settings[f"{table} {name}"] = value
        case ["settings", "delete", table, name]:
            return 0, f"Deleted {int(phone.settings.pop(f'{table} {name}', None) is not None)} rows"
        case ["iptables" | "ip6tables" as program, "-w", "-I", *rule]:
            phone.rules.append(" ".join([program, *rule]))
        case ["iptables" | "ip6tables" as program, "-w", "-C" | "-D" as action, *rule]:
            if (text := " ".join([program, *rule])) not in phone.rules:
                return 1, "iptables: Bad rule (does a matching rule exist in that chain?)."
            if action == "-D":
                phone.rules.remove(text)
        case ["sync"]:
            phone.save()
        case ["input", "keyevent", _] | ["wm", "dismiss-keyguard"]:
            pass
        case _:
            return None
    return DONE


def _files(phone: Handset, words: list[str]) -> Outcome | None:
    files = phone.files
    match words:
        case ["cat" | "sha256sum" | "mv" as name, path, *_] if path not in files:
            return 1, f"{name}: {path}: No such file or directory"
        case ["cat", path]:
            return 0, files[path].decode(errors="replace")
        case ["sha256sum", path]:
            return 0, f"{hashlib.sha256(files[path]).hexdigest()}  {path}"
        case ["test", "-d", folder]:
            return int(not phone.under(folder)), ""
        case ["mv", source, target]:
            files[target] = files.pop(source)
        case ["cp", "-r", _, target] if target == CA_FOLDER and not phone.covered:
            return 1, f"cp: {target}: Read-only file system"
        case ["cp", "-r", source, target]:
            source = source.removesuffix("/.")
            files |= {target + path.removeprefix(source): data for path, data in phone.under(source).items()}
        case ["rm", "-f" | "-rf", target]:
            for path in phone.under(target):
                del files[path]
        case ["chown" | "chmod", "-R", _, _]:
            pass
        case _:
            return None
    return DONE


def _mounts(phone: Handset, words: list[str]) -> Outcome | None:
    match words:
        case ["mount", "-t", "tmpfs", "tmpfs", folder] if folder == CA_FOLDER:
            phone.covered.append({path: phone.files.pop(path) for path in phone.under(folder)})
            phone.labelled = False
        case ["chcon", "-R", "u:object_r:system_file:s0", folder] if folder == CA_FOLDER:
            phone.labelled = True
        case ["umount", "-l", folder]:
            if folder != CA_FOLDER or not phone.covered:
                return 1, f"umount: {folder}: Invalid argument"
            _files(phone, ["rm", "-rf", folder])
            phone.files |= phone.covered.pop()
            phone.labelled = True
        case ["pidof", "zygote", "zygote64"]:
            return 0, ZYGOTE
        case ["nsenter", namespace, "--", *command] if namespace == f"--mount=/proc/{ZYGOTE}/ns/mnt":
            if command[0] == "cat":
                return _files(phone, ["cat", phone.seen_by_apps(command[1])])
            phone.bound = command == ["mount", "--bind", CA_FOLDER, APEX_FOLDER]
        case _:
            return None
    return DONE


def _packages(phone: Handset, words: list[str]) -> Outcome | None:
    app = phone.storage
    match words:
        case ["pm", "path", package]:
            return (0, f"package:{BASE_APK}") if package in (app.package, *ALWAYS_INSTALLED) else (1, "")
        case ["pm", "clear", package]:
            if package != app.package:
                return 1, "Failed"
            phone.clear_app()
            return 0, "Success"
        case ["dumpsys", "package", package] if package == app.package:
            code = app.version.replace(".", "0")
            return (
                0,
                f"    primaryCpuAbi={app.abi}\n    versionCode={code} minSdk=21\n    versionName={app.version}",
            )
        case ["am", "start", "-a", "com.google.android.gms.settings.ADS_PRIVACY" as action]:
            phone.ask_ad_id()
            return 0, f"Starting: Intent {{ act={action} }}"
        case ["monkey", *_] if not app.package:
            return shell.execute(phone, ["monkey"])
        case ["logcat", "-d", "-b", "crash", *_]:
            return 0, CRASH if "crashes" in phone.quirks else ""
    return None


def _frida(phone: Handset, words: list[str]) -> Outcome | None:
    """No real phone has `frida`. It stands for what Frida's client would ask of frida-server."""
    match words:
        case [program, "--version"] if program in phone.files:
            release, _, abi = phone.files[program].decode(errors="replace").partition(" ")
            runs = abi in ("any", phone.model.abis[0])
            return (
                (0, release) if runs else (126, f"/system/bin/sh: {program}: not executable: 64-bit ELF file")
            )
        case ["killall", program] if "frida-server" in program:
            phone.frida_running = False
        case ["frida", "spawn", _] if phone.frida_running:
            phone.spawned = True
            return 0, str(shell.APP_PID)
        case ["frida", "resume"]:
            phone.start_app("feed")
        case ["frida", "kill"]:
            phone.stop_app()
        case _:
            return None
    return DONE
