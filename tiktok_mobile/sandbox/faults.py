"""Seeded faults. Each has a chance at every opportunity, and none has by default."""

import random
from collections.abc import Mapping
from typing import Literal

Fault = Literal[
    "lost_reply",  # a swipe happens and its reply is lost, so uiautomator2 sends it again
    "offline",  # the device drops off adb for a few calls
    "crash",  # the app dies
    "server_error",  # HTTP 503, before or after the platform has taken the request
    "empty_page",
    "rate_limit",  # HTTP 429
    "challenge",
    "ban",
    "logout",
]


class Faults:
    def __init__(self, chances: Mapping[Fault, float], seed: str) -> None:
        self._chances = chances
        self._draws = {fault: random.Random(f"{seed}/{fault}") for fault in chances}

    def strikes(self, fault: Fault) -> bool:
        return fault in self._chances and self._draws[fault].random() < self._chances[fault]
