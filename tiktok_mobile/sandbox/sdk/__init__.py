"""A stand-in Android SDK. Its programs print what the real ones print, and its emulators are sandbox phones."""

from typing import Literal

Quirk = Literal[
    "licence",  # sdkmanager's licence hasn't been accepted
    "no_java",
    "no_kvm",  # the emulator exits at once
    "never_boots",
    "ignores_kill",  # the emulator's console doesn't end it
    "unauthorized",
    "production",  # adbd refuses root
    "su",  # ...but the phone has su
    "pinned",  # the app trusts no added certificate, unless Frida started it
    "quic",  # the app goes round the proxy, unless UDP is rejected
    "crashes",
    "stubborn_ad_id",  # removing its file brings the same one back
    "zero_ad_id",
    "stuck_frida",  # frida-server runs and never listens
]
"""Troubles that real tools and devices have. Name some, one to a line, in the file `quirks` of a stand-in SDK."""

ADB_VERSION = 41
