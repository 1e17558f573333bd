"""The study's database and captures."""

from tiktok_mobile.store.store import Store

__all__ = ["Store"]
