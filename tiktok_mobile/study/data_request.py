"""Asks the sandbox for an account's data export."""

from pathlib import Path

import msgspec

from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.files import open_private
from tiktok_mobile.sandbox.export import data_export
from tiktok_mobile.store import Store


def request_data(folder: Path, name: str, out: Path) -> str:
    """Write the export of an account of the app or the site, and return the account's name."""
    with Store(folder) as store:
        account = store.account(name)
        if not store.simulated:
            raise StudyError("Only TikTok has a real account's data. Request it in the account's settings.")
    if out.exists():
        raise InputError(f"{out} already exists. Remove it, or name another file with --out.")
    if not (data := data_export(folder / "sandbox", account.device or "")):
        raise StudyError(f"{account.name} never signed in to this study's sandbox. Name an account that did.")
    export = msgspec.json.encode(data)
    with open_private(out, "xb") as file:
        file.write(export)
    return account.name
