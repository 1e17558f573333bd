"""The researcher's copy of the app: one APK, a folder of splits or a bundle, and installing it."""

import hashlib
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.android.sdk import Sdk, tail
from tiktok_mobile.errors import DeviceError, InputError
from tiktok_mobile.files import sha256

MAX_BUNDLE_BYTES = 4 * 2**30
MANIFEST = "AndroidManifest.xml"
ABI_FIX = (
    "Use a phone, an emulator on an arm64 machine, or a build for the device's ABI; "
    'on x86_64, avd = "android-11" translates ARM code.'
)
INSTALL_FIXES = {
    "MISSING_SPLIT": "This is only the base of a split app. Point android.apk at a folder or bundle of all its APKs.",
    "NO_MATCHING_ABIS": ABI_FIX,
    "UPDATE_INCOMPATIBLE": "The installed copy has another signature. Uninstall it, which signs its account out.",
    "VERSION_DOWNGRADE": "A newer version is installed. Uninstall it, which signs its account out.",
    "NO_CERTIFICATES": "A patched APK has to be signed again, with apksigner; splits all with one key.",
    "INSUFFICIENT_STORAGE": "Free some space on the device, or raise disk.dataPartition.size in the AVD profile.",
    "OLDER_SDK": "The app needs a newer Android than the device's.",
}


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise InputError(
            f"{path.name} is not a readable APK or bundle. Check android.apk, or download it again."
        ) from None


def _abis(apk: Path) -> set[str]:
    with _archive(apk) as archive:
        return {found[1] for name in archive.namelist() if (found := re.match(r"lib/([\w-]+)/.", name))}


class Apk:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = sorted(path.glob("*.apk")) if path.is_dir() else [path]
        if not self._files:
            raise InputError(
                f"{path} holds no .apk file. Point android.apk at the app's APK, or at its splits."
            )
        for file in self._files:
            self._bundled(file)

    @cached_property
    def digest(self) -> str:
        """The file's SHA-256, or that of the splits' hashes."""
        digests = sorted(map(sha256, self._files))
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    @staticmethod
    def _bundled(file: Path) -> list[zipfile.ZipInfo]:
        """The APKs inside a bundle, and none for a plain APK."""
        with _archive(file) as archive:
            if MANIFEST in archive.namelist():
                return []
            # bundletool adds whole APKs for old devices beside the splits.
            inside = [
                it
                for it in archive.infolist()
                if it.filename.endswith(".apk") and not it.filename.startswith(("standalones/", "__MACOSX/"))
            ]
        if not inside:
            raise InputError(
                f"{file.name} is neither an APK nor a bundle of APKs. Turn an .aab into one with "
                "`bundletool build-apks --mode=universal`."
            )
        if sum(it.file_size for it in inside) > MAX_BUNDLE_BYTES:
            raise InputError(
                f"{file.name} unpacks to over {MAX_BUNDLE_BYTES // 2**30} GiB. Check android.apk."
            )
        return inside

    @contextmanager
    def parts(self, abis: Sequence[str]) -> Iterator[list[Path]]:
        """The APKs for a device with these ABIs, its own first."""
        with tempfile.TemporaryDirectory() as folder:
            files = [part for file in self._files for part in self._unpack(file, Path(folder)) or [file]]
            held = {file: _abis(file) for file in files}
            offered = set().union(*held.values())
            best = next((abi for abi in abis if abi in offered), None)
            if offered and not best:
                raise DeviceError(
                    f"The app is built for {', '.join(sorted(offered))}, and the device runs {', '.join(abis)}. "
                    + ABI_FIX
                )
            yield [file for file in files if best in held[file] or not held[file]]

    def _unpack(self, file: Path, folder: Path) -> list[Path]:
        parts = {folder / f"{file.stem}-{at}.apk": member for at, member in enumerate(self._bundled(file))}
        with _archive(file) as archive:
            for path, member in parts.items():
                with archive.open(member) as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)
        return list(parts)

    def install(self, sdk: Sdk, phone: Phone) -> None:
        """It keeps the data of a copy that is there."""
        with self.parts(phone.abis()) as parts:
            status, output = sdk.adb(phone, "install-multiple", "-r", *parts)
        if status or "Success" not in output:
            fix = next((fix for code, fix in INSTALL_FIXES.items() if code in output), "Check android.apk.")
            raise DeviceError(f"The app didn't install on {phone.serial}. {fix}{tail(output, 3)}")
