"""Recovers .proto files from the classes that Square Wire generated for an Android app."""

from tiktok_mobile.wire.comparison import Comparison, compare
from tiktok_mobile.wire.recovery import Recovery, recover

__all__ = ["Comparison", "Recovery", "compare", "recover"]
