"""The `[web]` table of a study's tmobile.toml."""

from tiktok_mobile.profile import Section


class WebSettings(Section):
    browser: str | None = None
    """Chrome or Chromium, if it isn't on PATH."""
