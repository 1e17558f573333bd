"""Keeps one account's exchanges with the site, as flows and in its inbox."""

from collections.abc import Iterable

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.records import Signal, Target
from tiktok_mobile.store.captures import FlowFile
from tiktok_mobile.traffic.exchange import Exchange
from tiktok_mobile.traffic.web import viewer_of
from tiktok_mobile.web.codec import WebCodec


class Recorder:
    def __init__(self, codec: WebCodec, flows: FlowFile, inbox: Inbox, earlier: Iterable[Signal]) -> None:
        self._codec, self._flows, self.inbox = codec, flows, inbox
        self.latest: dict[Target, Signal] = {}
        """The last that the site was told of each like and follow."""
        self.user_id = ""
        self._remember(earlier)

    def record(self, exchange: Exchange) -> None:
        if not (decoded := self._codec.decode(exchange)):
            return
        self._flows.add(exchange)
        self.inbox.receive(decoded)
        self.user_id = viewer_of(exchange.request.url).user or self.user_id
        if not decoded.refusal:
            self._remember(decoded.signals)

    def _remember(self, signals: Iterable[Signal]) -> None:
        for signal in signals:
            if signal.kind in ("like", "unlike"):
                self.latest[Target("like", signal.video_id)] = signal
            elif signal.kind in ("follow", "unfollow"):
                self.latest[Target("follow", signal.author_id)] = signal

    def stands(self, target: Target) -> bool:
        return target in self.latest and self.latest[target].kind == target.kind
