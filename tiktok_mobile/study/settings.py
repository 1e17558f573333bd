"""A study's tmobile.toml, checked before anything starts."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from tiktok_mobile.android.settings import AndroidSettings, for_account
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.files import read_toml, validate
from tiktok_mobile.profile import Profile, Section, load_profile
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.settings import SandboxSettings
from tiktok_mobile.topics import ClassifierSettings
from tiktok_mobile.web.settings import WebSettings

Table = TypeVar("Table", bound=Section)

FILE_NAME = "tmobile.toml"
MAX_REQUESTS_PER_SECOND = 2.0


def _proxy_address(value: str) -> str:
    with suppress(ValueError):  # its message would quote a piece of the password
        address = urlsplit(value)
        if (
            address.scheme in ("http", "https")
            and address.hostname
            and address.port
            and "@" not in address.path + address.query + address.fragment
        ):
            return value
    raise ValueError(
        "give http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with a password's / ? # as %2F %3F %23"
    )


class Settings(Section):
    purpose: str = ""
    accounts: int | None = Field(None, ge=1)
    """The most accounts that the study may ever have."""
    rehearsal: bool = False
    """It takes a real study's path, on the stand-in SDK, and its results are simulated."""
    profile: str | None = None
    pace: float = Field(MAX_REQUESTS_PER_SECOND, gt=0, le=MAX_REQUESTS_PER_SECOND)
    """Requests a second, for each account, of those that we send."""
    proxies: dict[str, Annotated[str, AfterValidator(_proxy_address)]] = Field({}, repr=False)
    """A fixed upstream proxy for a region code, an account's name, or `default`."""
    classifier: ClassifierSettings = ClassifierSettings()
    android: AndroidSettings | None = None
    web: WebSettings = WebSettings()
    sandbox: SandboxSettings = SandboxSettings()

    @property
    def sandboxed(self) -> bool:
        """Whether it names nothing real, so that the sandbox provides every device."""
        return self.android is None and not self.web.real

    @property
    def simulated(self) -> bool:
        return self.sandboxed or self.rehearsal

    def proxy_for(self, account: Account) -> str | None:
        if account.region and not {account.name, account.region} & self.proxies.keys():
            raise InputError(
                f'The region {account.region} has no proxy. Add {account.region} = "http://HOST:PORT" under '
                f"[proxies] in {FILE_NAME}."
            )
        return for_account(self.proxies, account)

    def require_mandate(self, accounts: Collection[Account], new: int) -> None:
        """Raise unless the study says why it makes accounts, and may make that many more."""
        if self.sandboxed:
            return
        if not self.purpose.strip() or self.accounts is None:
            raise InputError(
                f"A real study names its purpose and its account budget. Set `purpose` and `accounts` in {FILE_NAME}."
            )
        held = sum(account.device is not None for account in accounts)
        if new and held + new > self.accounts:
            raise StudyError(
                f"The study has {held} accounts and this needs {new} more, which is over its budget of "
                f"{self.accounts}. Use fewer --runs, or raise `accounts` in {FILE_NAME}."
            )

    def load_profile(self) -> Profile:
        return load_profile(self.profile or ("sandbox" if self.simulated else "tiktok"))


def _anchored(table: Table, folder: Path) -> Table:
    """With its paths taken from the study's folder. A profile is a path only if it is a TOML file."""
    changes: dict[str, object] = {}
    for key, value in table:
        if isinstance(value, Section):
            changes[key] = _anchored(value, folder)
        elif isinstance(value, Path):
            changes[key] = folder / os.path.expanduser(value)
        elif key in ("profile", "avd") and str(value).endswith(".toml"):
            changes[key] = str(folder / os.path.expanduser(value))
    return table.model_copy(update=changes)


def load_settings(folder: Path) -> Settings:
    path = folder / FILE_NAME
    # Notepad adds .txt and hides it. Passing such a file over would turn a real study into a simulated one.
    for other in () if path.exists() else folder.glob("*.*"):
        if other.name.lower().removesuffix(".txt") == FILE_NAME:
            raise InputError(f"{other} would be ignored. Rename it to {FILE_NAME}.")
    return (
        _anchored(validate(Settings, read_toml(path), path), folder.absolute())
        if path.exists()
        else Settings()
    )


def profile_for(folder: Path, named: str | None, simulated: bool) -> Profile:
    """The profile by which to read a capture: the one named, else the study's, else the shipped one that fits."""
    if named:
        return load_profile(named)
    settings = load_settings(folder)
    if settings.profile and settings.simulated == simulated:
        return settings.load_profile()
    return load_profile("sandbox" if simulated else "tiktok")
