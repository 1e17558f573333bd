"""What a study remembers of each device. It is saved before the device changes, so a crash loses nothing."""

from pathlib import Path
from urllib.parse import quote

import msgspec
from msgspec import Struct

from tiktok_mobile.errors import StudyError
from tiktok_mobile.files import open_private


class Undo(Struct):
    commands: list[list[str]]
    boot: str = ""
    """Set for a change that a restart takes back by itself: the boot in which it was made."""


class Notes(Struct):
    account: str = ""
    mark: str = ""
    """Also written on the device, since a serial can pass to another one."""
    apk: str = ""
    """The hash of the APK that we last installed."""
    accepted: dict[str, str] = {}
    """The app as its account knows it. Any change pauses the account."""
    facts: dict[str, str] = {}
    ad_ids: list[str] = []
    """Hashes of every advertising ID that it has had."""
    undo: list[Undo] = []
    rooted: bool = False
    """We restarted its adbd as root."""


class Notebook:
    def __init__(self, study: Path) -> None:
        self._folder = study / "devices"

    def _path(self, device: str) -> Path:
        return self._folder / f"{quote(device, safe='')}.json"

    @staticmethod
    def _read(path: Path) -> Notes:
        try:
            return msgspec.json.decode(path.read_bytes(), type=Notes) if path.exists() else Notes()
        except msgspec.DecodeError:
            raise StudyError(f"{path} is damaged. Restore it from a backup.") from None

    def __getitem__(self, device: str) -> Notes:
        return self._read(self._path(device))

    def __setitem__(self, device: str, notes: Notes) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._path(device)
        with open_private(draft := path.with_suffix(".new")) as file:
            file.write(msgspec.json.encode(notes))
        draft.replace(path)

    def all(self) -> list[Notes]:
        return [self._read(path) for path in sorted(self._folder.glob("*.json"))]
