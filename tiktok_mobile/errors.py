"""Every failure that a user can mend. A message names the cause, then the fix."""


class TmobileError(Exception):
    """The root of our errors. The command prints its message and no traceback."""


class InputError(TmobileError):
    """A file, setting or argument is wrong."""


class DecodeError(InputError):
    """Bytes are not what their endpoint should carry."""


class StudyError(TmobileError):
    """The study's folder or state doesn't allow what was asked."""


class DeviceError(TmobileError):
    """An SDK tool, a device, the app or the browser failed."""


class CaptureError(TmobileError):
    """The proxy failed, so traffic would pass unrecorded."""


class SigningError(TmobileError):
    """The app could not sign a request."""


class PlatformError(TmobileError):
    """The platform refused a request or could not be reached."""


class NeedsPerson(PlatformError):
    """A challenge, ban, rate limit, logout or app update. The account stays paused until a person acts."""

    def __init__(self, account: str, reason: str) -> None:
        super().__init__(
            f"Account {account} is paused: {reason}. Settle that yourself with `tmobile account open {account}`, "
            f"then run `tmobile account resume {account}` and repeat your command."
        )
        self.account = account
        self.reason = reason
