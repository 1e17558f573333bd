"""Work on several accounts at once, such that one account's trouble doesn't spoil the others' data."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from tiktok_mobile.clock import Stopped
from tiktok_mobile.errors import DeviceError, PlatformError, SigningError

Each = TypeVar("Each")

ONE_ACCOUNTS = (DeviceError, PlatformError, SigningError)
"""Errors that leave the other accounts free to finish."""


def together(
    work: Callable[[Each], None], items: Sequence[Each], stop: threading.Event, at_once: int
) -> None:
    """Raise the first error, once every thread has ended. Ctrl-C and the study's own errors set `stop`."""

    def guarded(item: Each) -> None:
        try:
            if not stop.is_set():
                work(item)
        except ONE_ACCOUNTS:
            raise
        except BaseException:
            stop.set()
            raise

    with ThreadPoolExecutor(max(at_once, 1), thread_name_prefix="account") as pool:
        try:
            futures = [pool.submit(guarded, item) for item in items]
            wait(futures)
        except BaseException:
            stop.set()
            raise
    errors = [error for future in futures if (error := future.exception())]
    errors.sort(key=lambda error: (isinstance(error, Stopped), isinstance(error, ONE_ACCOUNTS)))
    if errors:
        raise errors[0]
