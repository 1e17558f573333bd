"""Replays one account's For You history into a fresh one."""

import threading
from collections import Counter
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from tiktok_mobile.cloning.client import Member, SignedClient
from tiktok_mobile.cloning.readdress import Readdresser
from tiktok_mobile.cloning.recording import learn_identity, read_history
from tiktok_mobile.cloning.timeline import Timeline
from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import Event
from tiktok_mobile.store.replays import Ledger, Started
from tiktok_mobile.traffic.exchange import Request

MAX_UNKNOWN_IN_A_ROW = 3


class Receipt(Struct, frozen=True):
    source: str
    destination: str
    simulated: bool
    dry_run: bool
    videos: int
    requests: dict[str, int]
    """What the history consists of, by endpoint."""
    accepted: int
    unknown: list[int]
    """Requests, numbered from 1, that may or may not have arrived. They are never sent again."""
    left_out: dict[str, int]
    seconds: float
    """How long the replay takes at its pace."""

    @property
    def complete(self) -> bool:
        return self.accepted == sum(self.requests.values())

    def __str__(self) -> str:
        parts = ", ".join(f"{count} {endpoint}" for endpoint, count in self.requests.items())
        lines = [
            f"{'Would clone' if self.dry_run else 'Cloned'} {self.source} into {self.destination}: "
            f"{self.videos} videos in "
            f"{sum(self.requests.values())} requests ({parts}), which take {self.seconds:.0f} s.",
            "Nothing was sent." if self.dry_run else f"The platform accepted {self.accepted}.",
            *(f"Left out: {count} {what}." for what, count in self.left_out.items()),
        ]
        if self.unknown:
            lines.append(
                f"These may not have arrived, and won't be sent again: {', '.join(map(str, self.unknown))}."
            )
        return "\n".join(["SIMULATED (sandbox)", *lines] if self.simulated else lines)


class Clone:
    """The For You history that `source` has recorded so far. It can be replayed into several accounts."""

    def __init__(self, source: Member) -> None:
        _require_app(source)
        self._source = source
        self._history = read_history(source.codec, source.recording())
        if not self._history.steps:
            raise StudyError(
                f"{source.record.name} has recorded no For You history, so there is nothing to clone."
            )

    def replay(
        self,
        destination: Member,
        *,
        dry_run: bool = False,
        recorded_pace: bool = False,
        stop: threading.Event | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Receipt:
        """Send the history as `destination`. A replay that was interrupted goes on where it stopped."""
        ledger = Ledger(destination.store.db, destination.record.name)
        self._check(destination, ledger)
        begun = ledger.started() if ledger.fates() else None

        def plan() -> Started:
            now_ms = destination.pace.clock.now_ms()
            return begun or Started(self._source.record.name, len(self._history.steps), now_ms, recorded_pace)

        started = plan()
        if dry_run:
            self._rewrite(destination, started)
        elif self._to_send(ledger, started):
            ledger.start(started)  # before the app starts, since starting it may add to the account's history
            with destination.client() as client:
                ledger.start(started := plan())
                requests = self._rewrite(destination, started)
                self._send(client, ledger, started, requests, destination, stop, progress)
        return self._receipt(destination, ledger, started, dry_run)

    def _check(self, destination: Member, ledger: Ledger) -> None:
        source, record = self._source.record, destination.record
        if destination.store is not self._source.store:
            raise StudyError(f"{record.name} belongs to another study. A clone stays within its own.")
        _require_app(destination)
        if record.name == source.name:
            raise StudyError(
                "An account can't be cloned into itself. `tmobile account add` makes a fresh one."
            )
        if shared := [name for name, value in record.identity.items() if source.identity.get(name) == value]:
            raise StudyError(
                f"{source.name} and {record.name} have the same {', '.join(shared)}, so the platform can link them. "
                "Give each account a clean device of its own."
            )
        started = ledger.started()
        if started and started.source == source.name:  # starting the app to sign may have played a video
            used = destination.store.has_browsed(record.name)
        else:
            used = destination.store.count_plays(record.name) > record.preamble
        if used or (started and started.source != source.name and ledger.fates()):
            raise StudyError(
                f"{record.name} has more history than its first launch left, so it wouldn't be a clone. "
                "`tmobile account add` makes a fresh account."
            )

    @staticmethod
    def _to_send(ledger: Ledger, started: Started) -> list[int]:
        fates = ledger.fates()
        return [
            position for position in range(started.requests) if fates.get(position, "refused") == "refused"
        ]

    def _timeline(self, destination: Member, started: Started) -> Timeline:
        recorded = [step.at_ms for step in self._history.steps[: started.requests]]
        return Timeline(recorded, started.started_ms, destination.pace.interval_ms, started.recorded_pace)

    def _rewrite(self, destination: Member, started: Started) -> list[Request]:
        """All of them before any is sent, so that a leak stops the clone while the account is still fresh."""
        codec, timeline = destination.codec, self._timeline(destination, started)
        readdresser = Readdresser(
            codec, self._history.identity, learn_identity(codec, destination.recording())
        )
        return [
            readdresser.rewrite(step.request, step.endpoint, partial(timeline.move, position))
            for position, step in enumerate(self._history.steps[: started.requests])
        ]

    def _send(
        self,
        client: SignedClient,
        ledger: Ledger,
        started: Started,
        requests: list[Request],
        destination: Member,
        stop: threading.Event | None,
        progress: Callable[[int, int], None],
    ) -> None:
        due_ms, to_send = self._timeline(destination, started).due_ms, self._to_send(ledger, started)
        # A resumed replay keeps its spacing.
        delay_ms = max(client.pace.clock.now_ms() - due_ms[to_send[0]], 0)
        unknown_in_a_row = 0
        for position in to_send:
            signed = client.sign(requests[position], due_ms[position] + delay_ms, stop)
            ledger.set_fate(position, "unknown")
            _, refusal = client.send(signed, "clone")
            unknown_in_a_row = unknown_in_a_row + 1 if refusal and not refusal.certain else 0
            if not unknown_in_a_row:
                ledger.set_fate(position, "refused" if refusal else "accepted")
            if refusal and (refusal.certain or unknown_in_a_row >= MAX_UNKNOWN_IN_A_ROW):
                raise client.refused(refusal, f"request {position + 1} of {len(requests)} of the clone")
            progress(position + 1, len(requests))

    def _receipt(self, destination: Member, ledger: Ledger, started: Started, dry_run: bool) -> Receipt:
        store, name, fates = destination.store, destination.record.name, ledger.fates()
        unknown = sorted(position + 1 for position, fate in fates.items() if fate == "unknown")
        if not dry_run:
            noted = {event.detail for event in store.events(name) if event.kind == "clone_unknown"}
            for number in unknown:
                detail = f"request {number} of {started.requests} may not have arrived"
                if detail not in noted:
                    store.add_event(Event(name, destination.pace.clock.now_ms(), "clone_unknown", detail))
        return Receipt(
            source=started.source,
            destination=name,
            simulated=store.simulated,
            dry_run=dry_run,
            videos=len(self._history.videos),
            requests=dict(Counter(step.endpoint for step in self._history.steps[: started.requests])),
            accepted=sum(fate == "accepted" for fate in fates.values()),
            unknown=unknown,
            left_out=dict(self._history.left_out),
            seconds=(self._timeline(destination, started).due_ms[-1] - started.started_ms) / 1000,
        )


def _require_app(member: Member) -> None:
    if member.record.device is None or member.record.client != "app":
        raise StudyError(
            f"{member.record.name} is not one of the study's app accounts, and cloning needs the app on both sides."
        )
