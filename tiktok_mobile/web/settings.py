"""The `[web]` table of a study's tmobile.toml."""

from pathlib import Path

from tiktok_mobile.profile import Section


class WebSettings(Section):
    real: bool = False
    """Use TikTok's website. A study that names real devices does so without this."""
    browser: str | None = None
    """Chrome or Chromium, if it isn't on PATH."""
    profile: Path | None = None
    """A file of changes to the shipped web profile."""
    headless: bool | None = None
    """By default a real study's windows are visible, and the sandbox's are not."""
