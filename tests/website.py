"""For tests that drive the sandbox's site in a real browser."""

import pytest

from tiktok_mobile.errors import InputError
from tiktok_mobile.sandbox.accounts import TEACHING_CHANNELS, Disk


def _missing():
    try:
        from tiktok_mobile.web.browser import find_browser

        find_browser(None)
    except InputError as error:
        return str(error)
    return ""


needs_browser = pytest.mark.skipif(bool(_missing()), reason=_missing())


def heard(account, *kinds):
    """What the platform's own record holds of an account."""
    history = Disk(account.store.folder / "sandbox").history(account.record.device)
    return [it for it in history if it.channel in TEACHING_CHANNELS and it.kind in kinds]
