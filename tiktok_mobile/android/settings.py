"""The `[android]` table of a study's tmobile.toml, and the AVD profile that it names."""

import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tiktok_mobile.errors import InputError
from tiktok_mobile.files import read_toml, shipped, validate
from tiktok_mobile.profile import Section
from tiktok_mobile.records import Account

MAX_DEVICES = 16
"""How many run at once. adb looks for emulators on 16 pairs of ports."""

DEFAULT_AVD = "android-13"
FILES = ("apk", "frida_server", "pinning_script")

Port = Annotated[int, Field(ge=1024, le=65535)]


def for_account(table: Mapping[str, str], account: Account) -> str | None:
    """The entry for an account's name, or else its region, or else the default."""
    return table.get(account.name) or table.get(account.region) or table.get("default")


def _time_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError("give a time zone such as Europe/Berlin")
    return name


class Borrowed(Section):
    """A phone or emulator that someone else runs."""

    serial: str = Field(pattern=r"^\S+$")
    adb: str | None = Field(None, pattern=r"^[\w.-]+:\d{1,5}$")
    """HOST:PORT of another machine's adb server."""
    proxy_port: Port | None = None
    """The port that a tunnel leads from that machine's loopback to ours."""

    @model_validator(mode="after")
    def _tunnelled(self) -> Self:
        if self.adb and not self.proxy_port:
            raise ValueError(
                "a device on another machine needs a proxy_port, such as 8101, and a tunnel back to this one: "
                "ssh -N -L 5038:127.0.0.1:5037 -R 8101:127.0.0.1:8101 HOST"
            )
        return self

    @property
    def name(self) -> str:
        return f"{self.serial}@{self.adb}" if self.adb else self.serial


class AndroidSettings(Section):
    sdk: Path | None = None
    apk: Path | None = None
    frida_server: Path | None = None
    pinning_script: Path | None = None
    avd: str | None = None
    devices: tuple[
        Annotated[Borrowed, BeforeValidator(lambda it: {"serial": it} if isinstance(it, str) else it)], ...
    ] = ()
    max_running: int = Field(MAX_DEVICES, ge=1, le=MAX_DEVICES)
    boot_seconds: float = Field(300, gt=0, le=3600)
    window: bool = True
    block_quic: bool = True
    time_zones: dict[str, Annotated[str, AfterValidator(_time_zone)]] = Field({})
    adb_port: Port = 5037
    first_port: int = Field(5554, ge=1024, le=65500, multiple_of=2)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        ports = [it.proxy_port for it in self.devices if it.proxy_port]
        if len({it.name for it in self.devices}) < len(self.devices) or len(set(ports)) < len(ports):
            raise ValueError("devices: list each once, and give each a proxy_port of its own")
        return self

    @property
    def makes_avds(self) -> bool:
        return bool(self.avd) or not self.devices

    def require_files(self) -> None:
        for key in FILES:
            if (path := getattr(self, key)) and not path.exists():
                raise InputError(
                    f"android.{key} in tmobile.toml names {path}, which is missing. Mend the path."
                )


class AvdProfile(Section):
    image: str = Field(pattern=r"^system-images(;[\w{}][\w.{}-]*){3}$")
    device: str
    config: dict[str, str | int]


def load_avd_profile(name: str | None) -> AvdProfile:
    """A shipped profile by name, or a researcher's file. It takes what it leaves out from the default."""
    built_in = {path.stem: path for path in sorted((shipped("emulators") / "avds").glob("*.toml"))}
    name = name or DEFAULT_AVD
    if name not in built_in and not name.endswith(".toml"):
        raise InputError(
            f"There is no AVD profile {name!r}. Give a TOML file, or one of: {', '.join(built_in)}."
        )
    base, own = read_toml(built_in[DEFAULT_AVD]), read_toml(built_in.get(name, Path(name)))
    profile = validate(AvdProfile, base | own, f"the AVD profile {name}")
    abi = "arm64-v8a" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"
    return profile.model_copy(
        update={"image": profile.image.replace("{abi}", abi), "config": base["config"] | profile.config}
    )
