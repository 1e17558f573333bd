"""A researcher's capture on disk, decoded or redacted."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from tiktok_mobile.errors import DecodeError, InputError
from tiktok_mobile.files import open_private, read_bytes
from tiktok_mobile.profile import Profile
from tiktok_mobile.records import Page, Signal, Video
from tiktok_mobile.store.captures import CutOff, FlowFile, is_capture, read_capture, read_start
from tiktok_mobile.traffic import web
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
        self._is_body = not is_capture(path, read_start(path))
        first = None if self._is_body else next(read_capture(path), None)
        self.simulated = bool(first and first.request.simulated)

    def videos(self, profile: Profile, warn: Warn) -> Iterator[Video]:
        """In the order served, ads included. A live card is no video."""
        bad = 0
        for page in self._pages(Codec(profile)):
            bad += page.bad_items
            yield from (item.video for item in page.items if item.kind != "live")
        if bad:
            warn(f"Left out {bad} entries that can't be read.")

    def _pages(self, codec: Codec) -> Iterator[Page]:
        """The app's, and the website's."""
        if self._is_body:
            yield from filter(None, [self._body(codec).page])
            return
        problems: list[str] = []
        known = False
        for exchange in read_capture(self.path):
            endpoint, page, found = codec.endpoint(exchange.request.path), None, list[str]()
            if endpoint in ("feed", "search"):
                page, _, problem = codec.answer(exchange.request, exchange.response, endpoint, exchange.at_ms)
                found += filter(None, [problem])
            elif not endpoint:
                page = web.read_page(exchange, found)
            known = known or bool(endpoint or page or found)
            if page:
                yield page
            else:
                problems += found
        if not known:
            raise InputError(self._no_endpoint("Nor does any hold the website's feed."))
        _raise_for(problems)

    def signals(self, profile: Profile, warn: Warn) -> Iterator[Signal]:
        """What the app reported, in requests that the platform didn't refuse."""
        codec = Codec(profile)
        if self._is_body:
            yield from self._body(codec).signals
            return
        problems, known, refused = [], False, 0
        for decoded in filter(None, map(codec.decode, read_capture(self.path))):
            known = True
            if decoded.problem and not decoded.signals:
                problems.append(decoded.problem)
            if decoded.refusal and decoded.refusal.certain:
                refused += 1
            else:
                yield from decoded.signals
        if not known:
            raise InputError(self._no_endpoint("Only the app's reports are decoded, not the website's."))
        if refused:
            warn(f"Left out {refused} requests that the platform refused.")
        _raise_for(problems)

    def redact(self, profile: Profile, out: Path, warn: Warn) -> Redaction:
        if out.exists():
            raise InputError(f"{out} already exists. Remove it, or name another file with --out.")
        redactor = Redactor(Codec(profile), whole_flows(self.path, warn))
        kept = dropped = 0
        file = open_private(out, "xb")
        try:
            with closing(FlowFile(file)) as flows:
                for exchange in whole_flows(self.path, lambda _: None):
                    if redacted := redactor.redact(exchange):
                        flows.add(redacted)
                        kept += 1
                    else:
                        dropped += 1
            if not kept:
                raise InputError(self._no_endpoint("Only the app's can be redacted, not the website's."))
        except BaseException:
            out.unlink()
            raise
        return Redaction(str(out), self.simulated, kept, dropped, redactor.emptied, redactor.replaced)

    def _body(self, codec: Codec) -> Decoded:
        decoded = codec.decode_body(read_bytes(self.path, MAX_BODY_BYTES))
        if decoded.refusal:
            raise DecodeError(f"{self.path} holds a refusal, not a feed: {decoded.refusal.reason}.")
        return decoded

    def _no_endpoint(self, limit: str) -> str:
        return (
            f"No flow in {self.path} goes to an endpoint of the app profile. {limit} "
            "If it is the app's, see `tmobile profile check`."
        )


def _raise_for(problems: list[str]) -> None:
    """All that can be read comes first, and then the error about what couldn't."""
    if problems:
        counted = Counter(problems).items()
        raise DecodeError("\n".join(f"{count} of the flows can't be read. {why}" for why, count in counted))
