"""Two accounts, or a whole experiment, beside the noise between controls."""

from collections.abc import Mapping, Sequence

import msgspec

from tiktok_mobile.analysis.metrics import pairs
from tiktok_mobile.analysis.metrics.corpus import Corpus
from tiktok_mobile.analysis.metrics.history import History, Pair, control_of, noise_pairs
from tiktok_mobile.analysis.metrics.results import (
    Comparison,
    HeatMaps,
    Measures,
    Noise,
    Pairing,
    Profile,
    spreads,
)
from tiktok_mobile.analysis.metrics.single import ExportMatch, reappearance
from tiktok_mobile.analysis.metrics.tags import FACETS, Facet

MAX_MAPPED = 48
"""A heat map shows this many accounts at most."""

Matches = Mapping[str, dict[str, ExportMatch]]
"""By account, then watch, like or follow."""
_NO_MATCHES: Matches = {}


def compare(
    a: History,
    b: History,
    others: Sequence[History] = (),
    *,
    persona: Sequence[str] = (),
    matches: Matches = _NO_MATCHES,
    simulated: bool = False,
) -> Comparison:
    """Every measure for two feeds. The controls among `others` give the noise."""
    twins = noise_pairs(others)
    controls = _members(twins) or [each for each in others if each.is_control][:1]
    corpus = Corpus(_members([(a, b), *twins]) + controls, persona)
    noise = _noise(corpus, twins)
    profiles = _profile(corpus, a, b, matches), _profile(corpus, b, a, matches)
    known = dict(zip((a, b), profiles, strict=True))
    return Comparison(
        **msgspec.structs.asdict(_beside(corpus.between(a, b), noise)),
        simulated=simulated,
        bucket=corpus.bucket,
        persona=tuple(persona),
        accounts=profiles,
        controls=spreads(
            (known.get(each) or _profile(corpus, each, None, {})).figures() for each in controls
        ),
        noise=noise,
    )


def measure_accounts(corpus: Corpus, accounts: Sequence[History], matches: Matches = _NO_MATCHES) -> Measures:
    """Each account against its run's control or, where no account is a control, against the first."""
    if any(each.is_control for each in accounts):
        partners = {each: control_of(each, accounts) for each in accounts if not each.is_control}
    else:
        partners = dict.fromkeys(accounts[1:], accounts[0])
    noise = _noise(corpus, noise_pairs(accounts))
    profiles = [_profile(corpus, each, partners.get(each), matches) for each in accounts]
    return Measures(
        bucket=corpus.bucket,
        persona=tuple(corpus.persona),
        accounts=profiles,
        pairs=[_beside(corpus.between(a, b), noise) for a, b in partners.items() if b],
        controls=spreads(each.figures() for each in profiles if each.is_control),
        noise=noise,
        heat_maps=_heat_maps(accounts[:MAX_MAPPED]),
    )


def _members(twins: Sequence[Pair]) -> list[History]:
    return list(dict.fromkeys(each for pair in twins for each in pair))


def _noise(corpus: Corpus, twins: Sequence[Pair]) -> Noise | None:
    if not twins:
        return None
    measured = [corpus.between(a, b) for a, b in twins]
    return Noise(
        all(a.run == b.run for a, b in twins), spreads(each.figures() for each in measured), measured
    )


def _beside(pairing: Pairing, noise: Noise | None) -> Pairing:
    for facet, dice in pairing.dice.items():
        if noise and dice.mean is not None and (usual := noise.figures.get(f"{facet}_dice")):
            dice.above_noise = dice.mean - usual.mean
    return pairing


def _profile(corpus: Corpus, feed: History, partner: History | None, matches: Matches) -> Profile:
    facets = [facet for facet in FACETS if facet != "video"]
    return Profile(
        account=feed.account,
        role=feed.role,
        run=feed.run,
        is_control=feed.is_control,
        videos=len(feed.items),
        series=corpus.within(feed),
        reappearance={facet: reappearance(feed, feed, facet) for facet in facets},
        reappearance_in_partner={f: reappearance(feed, partner, f) if partner else None for f in facets},
        export_match=matches.get(feed.account, {}),
    )


def _heat_maps(accounts: Sequence[History]) -> HeatMaps:
    def cell(a: History, b: History, name: str) -> float | None:
        if a is b:
            return None
        if name == "feed_coverage":
            return pairs.feed_coverage(a.tags, b.sets["hashtag"])
        facet: Facet = "video" if name == "video_jaccard" else "hashtag"
        return pairs.jaccard(a.sets[facet], b.sets[facet])

    names = ("video_jaccard", "hashtag_jaccard", "feed_coverage")
    cells = {name: [[cell(a, b, name) for b in accounts] for a in accounts] for name in names}
    return HeatMaps([each.account for each in accounts], cells)
