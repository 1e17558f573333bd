"""mitmproxy flows and HAR, of the app or of the website."""

import hashlib
from collections.abc import Iterator, Sequence

from tiktok_mobile.datasets.members import Member
from tiktok_mobile.datasets.model import Dataset, Outcome, Profiles, Visit
from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Profile, load_profile
from tiktok_mobile.records import Page
from tiktok_mobile.store.captures import CutOff, read_capture
from tiktok_mobile.store.imports import ImportedPage, Interaction
from tiktok_mobile.traffic import web
from tiktok_mobile.traffic.body import pairs
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Exchange


def read_recording(files: Sequence[Member], profile: Profiles | None, outcome: Outcome) -> Dataset:
    """One account's recording, which may span several files."""
    dataset, visit = Dataset("recording", []), Visit()
    codec, simulated = None, set()
    for label, number, exchange in _exchanges(files, outcome):
        request, where = exchange.request, f"request {number}"
        codec = codec or Codec((profile or _shipped_profile)(request.simulated))
        problems: list[str] = []
        # A HAR gives its entries no ids, and a later export of the same session may start elsewhere.
        key = hashlib.sha256(
            f"{exchange.at_ms} {request.url}".encode(errors="replace") + request.body
        ).hexdigest()[:24]
        if decoded := codec.decode(exchange):
            dataset.client = "app"
            page = None if decoded.origin == "clone" else decoded.page  # no app got a replay's answer
            owner = pairs(request.query).get("device_id", "")
            problems += filter(None, [decoded.problem])
            problems += ["an item can't be read"] * (page.bad_items if page else 0)
            if decoded.signals and not decoded.refusal:
                visit.signals[key] = decoded.signals
        else:
            page, owner = _web_page(exchange, problems, outcome), web.viewer_of(request.url).user
        for problem in problems:
            outcome.add_bad(f"{label}, {where}", problem)
        if page and page.items:
            ids = hashlib.sha256(" ".join(item.video.id for item in page.items).encode()).hexdigest()[:8]
            visit.pages.append(ImportedPage(key + ids, page, exchange.at_ms, where, owner))
        if (page and page.items) or key in visit.signals:
            simulated.add(request.simulated)
    if len(simulated) > 1:
        raise InputError(
            f"{files[0].label} mixes the sandbox's traffic with real traffic. Import them apart."
        )
    dataset.simulated = True in simulated
    visit.interactions = _interactions(visit)
    dataset.visits = [visit]
    return dataset


def _shipped_profile(simulated: bool) -> Profile:
    return load_profile("sandbox" if simulated else "tiktok")


def _exchanges(files: Sequence[Member], outcome: Outcome) -> Iterator[tuple[str, int, Exchange]]:
    for file in files:
        if not file.path:
            raise InputError(f"{file.label} is a packed recording. Unpack it, and import it then.")
        try:
            yield from ((file.label, *each) for each in enumerate(read_capture(file.path), 1))
        except CutOff as error:
            outcome.add_bad(file.label, error)


def _web_page(exchange: Exchange, problems: list[str], outcome: Outcome) -> Page | None:
    path, source = exchange.request.path, web.source_of(exchange.request.url)
    if source == "feed":
        return web.read_page(exchange, problems)
    if web.is_site(exchange) and path.startswith("/api/") and (source == "search" or "item_list" in path):
        outcome.left_out["responses of other pages than For You"] += 1
    return None


def _interactions(visit: Visit) -> list[Interaction]:
    """The likes, follows and Not interested that stood at the end. One act goes out on several channels."""
    by_creator = {item.video.author_id: item.video.id for each in visit.pages for item in each.page.items}
    standing: dict[tuple[str, str], Interaction] = {}
    signals = [signal for each in visit.signals.values() for signal in each]
    for signal in sorted(signals, key=lambda signal: signal.at_ms):
        video = signal.video_id or by_creator.get(signal.author_id, "")
        target = (signal.author_id or video) if signal.kind.endswith("follow") else video
        if signal.kind in ("like", "follow", "not_interested") and video:
            standing.setdefault((signal.kind, target), Interaction(signal.kind, video, signal.at_ms))
        elif signal.kind in ("unlike", "unfollow"):
            standing.pop((signal.kind.removeprefix("un"), target), None)
    return list(standing.values())
