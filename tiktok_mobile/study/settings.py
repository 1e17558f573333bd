"""A study's tmobile.toml, checked before anything starts."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from tiktok_mobile.files import read_toml, validate
from tiktok_mobile.profile import Profile, Section, load_profile
from tiktok_mobile.sandbox.faults import Fault
from tiktok_mobile.topics import ClassifierSettings
from tiktok_mobile.web.settings import WebSettings

FILE_NAME = "tmobile.toml"
MAX_REQUESTS_PER_SECOND = 2.0


def _proxy_address(value: str) -> str:
    address = urlsplit(value)
    if address.scheme not in ("http", "https") or not address.hostname or not address.port:
        raise ValueError("give http://HOST:PORT or http://USER:PASSWORD@HOST:PORT")
    return value


class SandboxSettings(Section):
    signer: Literal["frida", "direct"] = "frida"
    """`direct` is for a host that forbids attaching to a process."""
    clock: Literal["virtual", "real"] = "virtual"
    faults: dict[Fault, Annotated[float, Field(ge=0, le=1)]] = Field({})


class Settings(Section):
    profile: str | None = None
    pace: float = Field(MAX_REQUESTS_PER_SECOND, gt=0, le=MAX_REQUESTS_PER_SECOND)
    """Requests a second, for each account, of those that we send."""
    proxies: dict[str, Annotated[str, AfterValidator(_proxy_address)]] = Field({}, repr=False)
    """A fixed upstream proxy for a region code, an account's name, or `default`."""
    classifier: ClassifierSettings = ClassifierSettings()
    web: WebSettings = WebSettings()
    sandbox: SandboxSettings = SandboxSettings()

    @property
    def simulated(self) -> bool:
        return True

    def load_profile(self, folder: Path) -> Profile:
        name = self.profile or ("sandbox" if self.simulated else "tiktok")
        return load_profile(folder / Path(name).expanduser() if name.endswith(".toml") else name)


def load_settings(folder: Path) -> Settings:
    path = folder / FILE_NAME
    return validate(Settings, read_toml(path), path) if path.exists() else Settings()


def profile_for(folder: Path, named: str | None, simulated: bool) -> Profile:
    """The profile by which to read a capture: the one named, else the study's, else the shipped one that fits."""
    if named:
        return load_profile(named)
    settings = load_settings(folder)
    if settings.profile and settings.simulated == simulated:
        return settings.load_profile(folder)
    return load_profile("sandbox" if simulated else "tiktok")
