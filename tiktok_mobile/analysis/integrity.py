"""Flaws in collected feeds that would bend a result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby
from statistics import median_high
from typing import NamedTuple

from msgspec import Struct

from tiktok_mobile.records import Account, Experiment, Feed

STRETCH = 3
"""This many videos in the same order are a copy: a feed repeats single videos, but not their order."""

COPIED_SHARE = 0.5
KINIT_VIDEOS = 250
SHORT_SHARE = 0.8
"""Responses hold more or fewer videos than were scrolled, so only a clear shortfall counts in an import."""

WATCHED_SHARE = 0.9
"""An export lacks a few watched videos as a rule, since an imported feed lists some that never played."""

EXAMPLES = 20


class Response(NamedTuple):
    videos: tuple[str, ...]
    account: str
    feed: int | None
    region: str = ""
    bad_items: int = 0
    file: str = ""
    owner: str = ""
    mended: int = 0


class Ledger(NamedTuple):
    """One kind of act in our log and in an export: each video or creator, with its time."""

    logged: dict[str, int]
    exported: dict[str, int]


Exports = dict[str, dict[str, Ledger]]
"""By account, then watch, like or follow."""


class Finding(Struct):
    kind: str
    account: str
    summary: str
    count: int
    experiment: int | None = None
    phase: int | None = None
    """For an import, the visit: KInIT's run."""
    examples: list[str] = []


class _Place(NamedTuple):
    experiment: Experiment
    feed: Feed
    responses: list[Response]

    @property
    def videos(self) -> list[str]:
        return [video for response in self.responses for video in response.videos]

    @property
    def name(self) -> str:
        word = {"kinit": "run", "feeds": "visit"}.get(self.experiment.design.get("imported", ""), "phase")
        return f"{word} {self.feed.phase}"

    def finding(self, kind: str, summary: str, count: int, examples: Iterable[str] = ()) -> Finding:
        named = [each for each in examples if each][:EXAMPLES]
        feed, summary = self.feed, f"{self.name.capitalize()} {summary}"
        return Finding(kind, feed.account, summary, count, self.experiment.id, feed.phase, named)


def find_flaws(
    experiments: Sequence[Experiment],
    accounts: Sequence[Account],
    responses: Sequence[Response],
    exports: Exports,
    *,
    text: bool = True,
) -> list[Finding]:
    """`text` includes the search for garbled captions, which is the slowest."""
    by_feed = defaultdict(list)
    for response in responses:
        by_feed[response.feed].append(response)
    places = [_Place(each, feed, by_feed[feed.id]) for each in experiments for feed in each.feeds]
    regions = {each.name: each.region for each in accounts}
    return [
        *_duplicated_runs(places),
        *(finding for place in places for finding in _repeats(place)),
        *_other_accounts(places),
        *_shared_identities(accounts),
        *(
            finding
            for _, own in groupby(places, lambda it: it.experiment.id)
            for finding in _early_stops([*own])
        ),
        *_wrong_regions(places, regions),
        *_missing_from_exports(exports),
        *(_text(places) if text else ()),
    ]


def _stretches(place: _Place) -> list[tuple[str, ...]]:
    videos = place.videos
    return list(zip(*(videos[start:] for start in range(STRETCH)), strict=False))


def _duplicated_runs(places: Sequence[_Place]) -> Iterator[Finding]:
    stretches = [set(_stretches(place)) for place in places]
    holders = defaultdict(list)
    for index, own in enumerate(stretches):
        for stretch in own:
            holders[stretch].append(index)
    shared = Counter(pair for indices in holders.values() for pair in combinations(indices, 2))
    for (first, second), count in sorted(shared.items()):
        share = count / min(len(stretches[first]), len(stretches[second]))
        if share >= COPIED_SHARE:
            original, copy = places[first], places[second]
            whose = "" if original.feed.account == copy.feed.account else f" of {original.feed.account}"
            summary = f"duplicates {original.name}{whose}: {share:.0%} of the shorter is the same, in the same order."
            yield copy.finding("duplicated_run", summary, count + STRETCH - 1)


def _repeats(place: _Place) -> Iterator[Finding]:
    seen, repeated = set(), []
    for response in place.responses:
        if len(response.videos) > 1 and response.videos in seen:
            repeated.append(response)
        seen.add(response.videos)
    videos = place.videos
    sizes = f"{len(videos):,} items, {len(set(videos)):,} distinct"
    stretches = _stretches(place)
    if repeated:
        summary = f"holds responses that it held before: {len(repeated):,} ({sizes})."
        yield place.finding("repeated_responses", summary, len(repeated), (each.file for each in repeated))
    elif count := len(stretches) - len(set(stretches)):
        yield place.finding("repeated_responses", f"repeats stretches of its own feed ({sizes}).", count)


def _other_accounts(places: Sequence[_Place]) -> Iterator[Finding]:
    runs: dict[str, Counter[str]] = defaultdict(Counter)
    files: dict[str, Counter[str]] = defaultdict(Counter)
    for place in places:
        owners = [each.owner for each in place.responses if each.owner]
        runs[place.feed.account].update(dict.fromkeys(owners, 1))
        files[place.feed.account].update(owners)
    users = Counter(owner for owners in runs.values() for owner in owners)
    # An account's own id is in most of its runs. At a tie, it is the one that no other account has.
    own = {
        account: max(owners, key=lambda owner: (owners[owner], -users[owner], files[account][owner]))
        for account, owners in runs.items()
        if owners
    }
    first_holder = {owner: account for account, owner in reversed(own.items())}
    for place in places:
        account = place.feed.account
        for owner, count in Counter(each.owner for each in place.responses if each.owner).items():
            holder = first_holder.get(owner)
            if owner != own[account] or holder != account:
                whose = f"the id of {holder}" if holder else "another id than the rest of this account's"
                files_named = (each.file for each in place.responses if each.owner == owner)
                summary = f"has {count:,} of {len(place.responses):,} responses under {whose}."
                yield place.finding("other_account", summary, count, files_named)


def _shared_identities(accounts: Sequence[Account]) -> Iterator[Finding]:
    holders: dict[str, str] = {}
    for account in accounts:
        user = account.identity.get("user_id")
        if user and (first := holders.setdefault(user, account.name)) != account.name:
            yield Finding("other_account", account.name, f"It was signed in as the same user as {first}.", 1)


def _early_stops(places: Sequence[_Place]) -> Iterator[Finding]:
    if places[0].experiment.design.get("imported") == "kinit":
        yield from _short_imports(places)
    for place in places:
        count, feed = sum(shown.counted for shown in place.feed.shown), place.feed
        if count < feed.wanted and feed.state != "planned":
            verb = "stopped" if feed.state == "done" else "is unfinished"
            yield place.finding(
                "early_stop", f"{verb} at {count:,} of {feed.wanted:,} videos.", feed.wanted - count
            )


def _short_imports(places: Sequence[_Place]) -> Iterator[Finding]:
    usual = min(KINIT_VIDEOS, median_high(len(place.feed.shown) for place in places))
    visits: dict[int, dict[str, list[_Place]]] = defaultdict(lambda: defaultdict(list))
    for place in places:
        visits[place.feed.run][place.feed.account].append(place)
        if (count := len(place.feed.shown)) < SHORT_SHARE * usual:
            yield place.finding(
                "early_stop", f"stopped at {count:,} items, where {usual:,} are usual.", usual - count
            )
    for pair in visits.values():
        sizes = {account: sum(len(place.feed.shown) for place in own) for account, own in pair.items()}
        longest = max(pair, key=sizes.__getitem__)
        for account, own in pair.items():
            lacking = len(pair[longest]) - len(own)
            if lacking > 0 and sizes[longest] - sizes[account] >= SHORT_SHARE * usual:
                summary = f"was its last: it has {len(own)} runs, and {longest} has {len(pair[longest])}."
                yield own[-1].finding("early_stop", summary, lacking)


def _wrong_regions(places: Sequence[_Place], declared: dict[str, str]) -> Iterator[Finding]:
    reported: dict[str, Counter[str]] = defaultdict(Counter)
    for place in places:
        reported[place.feed.account].update(each.region for each in place.responses if each.region)
    for place in places:
        feed, phases = place.feed, place.experiment.design.get("phases", ())
        planned = [phase["roles"].get(feed.role, {}).get("region") for phase in phases]
        usual = reported[feed.account]
        if any(planned):  # it may move between phases
            expected, basis = planned[feed.phase - 1], "was planned"
        elif declared.get(feed.account):
            expected, basis = declared[feed.account], "is the account's region"
        else:
            expected, basis = max(usual, key=usual.__getitem__, default=""), "is usual for this account"
        wrong = [each for each in place.responses if each.region and each.region != expected]
        if expected and wrong:
            regions = ", ".join(sorted({each.region for each in wrong}))
            share = f"{len(wrong):,} of {len(place.responses):,} responses"
            summary = f"was placed in {regions} by {share}; {expected} {basis}."
            yield place.finding("wrong_region", summary, len(wrong), (each.file for each in wrong))


def _missing_from_exports(exports: Exports) -> Iterator[Finding]:
    nouns = {"watch": "watched videos", "like": "likes", "follow": "follows"}
    for account, ledgers in exports.items():
        end = max((at_ms for each in ledgers.values() for at_ms in each.exported.values()), default=0)
        for kind, (logged, exported) in ledgers.items():
            missing = [target for target in logged if target not in exported]
            if len(missing) > (len(logged) * (1 - WATCHED_SHARE) if kind == "watch" else 0):
                summary = f"Its GDPR export lacks {len(missing):,} of {len(logged):,} {nouns[kind]}."
                if later := sum(logged[target] > end for target in missing):
                    summary += f" The export's last entry is older than {later:,} of them."
                yield Finding(
                    "missing_from_export", account, summary, len(missing), examples=missing[:EXAMPLES]
                )


def _text(places: Sequence[_Place]) -> Iterator[Finding]:
    from ftfy.badness import is_bad

    mended, unreadable = Counter[str](), Counter[str]()
    garbled = defaultdict(list)
    for place in places:
        account = place.feed.account
        mended[account] += sum(each.mended for each in place.responses)
        unreadable[account] += sum(each.bad_items for each in place.responses)
        for video in (shown.item.video for shown in place.feed.shown if shown.item):
            text = "\n".join((video.description, video.nickname, *video.hashtags))
            if not text.isascii() and ("\ufffd" in text or is_bad(text)):
                garbled[account].append(video.id)
    for account, count in mended.items():
        if left := garbled[account]:
            summary = f"Items with garbled text: {count:,} mended on import, {len(left):,} still garbled."
            yield Finding("garbled_text", account, summary, count + len(left), examples=left[:EXAMPLES])
        elif count:
            yield Finding(
                "garbled_text", account, f"Items with garbled text: {count:,}, all mended on import.", count
            )
        if bad := unreadable[account]:
            yield Finding("unreadable_items", account, f"Items that could not be read: {bad:,}.", bad)
