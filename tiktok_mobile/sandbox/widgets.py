"""A sandbox screen, and its dump in uiautomator's XML."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import quoteattr

WIDTH, HEIGHT = 1080, 2400
ROW = 120

# Android's dump writes a dot for each 16-bit unit that XML can't hold, so two for most emoji.
_UNWRITABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff\U00010000-\U0010ffff]"
)

TRANSLATIONS = {
    "Tap to watch LIVE": ("LIVE ansehen", "Ver LIVE", "Regarder le LIVE"),
    "Sponsored": ("Gesponsert", "Patrocinado", "Sponsorisé"),
    "For You": ("Für dich", "Para ti", "Pour toi"),
    "Profile": ("Profil", "Perfil", "Profil"),
    "Not interested": ("Nicht interessiert", "No me interesa", "Pas intéressé"),
    "Like video": ("Video liken", "Dar me gusta", "Aimer la vidéo"),
    "Video liked": ("Video gelikt", "Te gusta", "Vidéo aimée"),
    "Search": ("Suchen", "Buscar", "Rechercher"),
    "Videos": ("Videos", "Vídeos", "Vidéos"),
    "Skip": ("Überspringen", "Omitir", "Ignorer"),
    "Don't allow": ("Nicht zulassen", "No permitir", "Refuser"),
    "Not now": ("Jetzt nicht", "Ahora no", "Plus tard"),
}
LANGUAGES = ("de", "es", "fr")


def translate(english: str, language: str) -> str:
    known = language in LANGUAGES and english in TRANSLATIONS
    return TRANSLATIONS[english][LANGUAGES.index(language)] if known else english


@dataclass(frozen=True)
class Widget:
    """Widgets lie in rows from the top, one to a row."""

    text: str = ""
    desc: str = ""
    id: str = "irz"
    kind: str = "TextView"
    tap: Callable[[], None] | None = None


def widget_at(widgets: Sequence[Widget], y: int) -> Widget | None:
    return widgets[y // ROW] if 0 <= y // ROW < len(widgets) else None


def _quoted(text: str) -> str:
    return (
        quoteattr(_UNWRITABLE.sub(lambda found: ".." if found[0] > "\uffff" else ".", text)) if text else '""'
    )


def dump(package: str, widgets: Sequence[Widget]) -> str:
    nodes = "".join(
        f'<node index="{row}" text={_quoted(it.text)} resource-id="{package}:id/{it.id}"'
        f' class="android.widget.{it.kind}"'
        f' content-desc={_quoted(it.desc)} visible-to-user="{str(it.id != "long_press_layout").lower()}"'
        f' bounds="[0,{row * ROW}][{WIDTH},{(row + 1) * ROW}]" />'
        for row, it in enumerate(widgets)
    )
    return (
        "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\r\n<hierarchy rotation=\"0\">"
        f'<node index="0" class="android.widget.FrameLayout" package="{package}" bounds="[0,0][{WIDTH},{HEIGHT}]">'
        f"{nodes}</node></hierarchy>"
    )
