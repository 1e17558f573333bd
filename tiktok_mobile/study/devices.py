"""Chooses the phones that a study's settings name."""

from typing import TYPE_CHECKING

from tiktok_mobile.android.fleet import Fleet
from tiktok_mobile.study.sandbox import SandboxFleet

if TYPE_CHECKING:
    from tiktok_mobile.study.study import Study


def open_fleet(study: "Study") -> Fleet:
    return SandboxFleet(study.sandbox, study.codec.profile)
