"""A researcher's capture on disk, decoded or redacted."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from tiktok_mobile.errors import DecodeError, InputError
from tiktok_mobile.files import open_private, read_bytes
from tiktok_mobile.profile import Profile
from tiktok_mobile.records import Signal, Video
from tiktok_mobile.store.captures import CutOff, FlowFile, capture_reader, read_capture
from tiktok_mobile.traffic.codec import Codec, Decoded
from tiktok_mobile.traffic.exchange import Exchange
from tiktok_mobile.traffic.packing import MAX_BODY_BYTES
from tiktok_mobile.traffic.redaction import Redactor

Warn = Callable[[str], None]


class Redaction(Struct):
    out: str
    simulated: bool
    flows: int
    dropped: int
    """Flows to endpoints that the profile doesn't name."""
    emptied: int
    """Bodies that couldn't be read."""
    values_replaced: int

    def __str__(self) -> str:
        return (
            f"Wrote {self.flows} {'simulated ' if self.simulated else ''}flows to {self.out}, with "
            f"{self.values_replaced} tokens and identifiers replaced. Dropped {self.dropped} flows to other "
            f"endpoints, and emptied {self.emptied} bodies that couldn't be read."
        )


def whole_flows(path: Path, warn: Warn) -> Iterator[Exchange]:
    try:
        yield from read_capture(path)
    except CutOff as cut:
        warn(str(cut))


class CaptureFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a pipe. Name one saved file.")
        if not path.stat().st_size:
            raise DecodeError(f"{path} is empty. Record or export it again.")
        self._is_body = capture_reader(path) is None
        first = None if self._is_body else next(read_capture(path), None)
        self.simulated = bool(first and first.request.simulated)

    def _decoded(self, profile: Profile, responses: bool, warn: Warn) -> Iterator[Decoded]:
        """All that can be read comes first, and then the error about what couldn't."""
        codec = Codec(profile)
        if self._is_body:
            body = codec.decode_body(read_bytes(self.path, MAX_BODY_BYTES))
            if body.refusal:
                raise DecodeError(f"{self.path} holds a refusal, not a feed: {body.refusal.reason}.")
            yield body
            return
        problems: Counter[str] = Counter()
        known = 0
        for exchange in read_capture(self.path):
            endpoint = codec.endpoint(exchange.request.path)
            known += bool(endpoint)
            if (endpoint in ("feed", "search") or not responses) and (decoded := codec.decode(exchange)):
                if decoded.problem and not (decoded.page if responses else decoded.signals):
                    problems[decoded.problem] += 1
                yield decoded
        if not known:
            warn(
                f"No flow in {self.path} goes to an endpoint of the app profile. Try `tmobile profile check`, "
                "or for the website's traffic `tmobile import`."
            )
        if problems:
            raise DecodeError(
                "\n".join(f"{count} of the flows can't be read. {why}" for why, count in problems.items())
            )

    def videos(self, profile: Profile, warn: Warn) -> Iterator[Video]:
        """In the order served, ads included. A live card is no video."""
        bad = 0
        for page in (decoded.page for decoded in self._decoded(profile, True, warn) if decoded.page):
            bad += page.bad_items
            yield from (item.video for item in page.items if item.kind != "live")
        if bad:
            warn(f"Left out {bad} entries that have no id.")

    def signals(self, profile: Profile, warn: Warn) -> Iterator[Signal]:
        """What the app reported, in requests that the platform didn't refuse."""
        refused = 0
        for decoded in self._decoded(profile, False, warn):
            if decoded.refusal and decoded.refusal.certain:
                refused += 1
            else:
                yield from decoded.signals
        if refused:
            warn(f"Left out {refused} requests that the platform refused.")

    def redact(self, profile: Profile, out: Path, warn: Warn) -> Redaction:
        if out.exists():
            raise InputError(f"{out} already exists. Remove it, or name another file with --out.")
        redactor = Redactor(Codec(profile), whole_flows(self.path, warn))
        kept = dropped = 0
        with closing(FlowFile(open_private(out, "xb"))) as file:
            for exchange in whole_flows(self.path, lambda _: None):
                if redacted := redactor.redact(exchange):
                    file.add(redacted)
                kept, dropped = kept + bool(redacted), dropped + (not redacted)
        return Redaction(str(out), self.simulated, kept, dropped, redactor.emptied, redactor.replaced)
