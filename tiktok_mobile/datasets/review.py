"""Checks a study's feeds, and compares two of its accounts."""

from collections.abc import Sequence

from tiktok_mobile.analysis.integrity import Finding, find_flaws
from tiktok_mobile.analysis.metrics.history import History, histories, persona_of
from tiktok_mobile.analysis.metrics.results import Comparison
from tiktok_mobile.analysis.metrics.single import export_match
from tiktok_mobile.analysis.metrics.summary import Matches, compare
from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import Experiment
from tiktok_mobile.store import Store, listing


def check_study(store: Store, experiments: Sequence[Experiment] = (), *, text: bool = True) -> list[Finding]:
    """The flaws of the given experiments, or of all. `text` includes the search for garbled captions."""
    with store.db.transaction():
        experiments = experiments or [store.experiment(each.id) for each in store.experiments()]
        return find_flaws(
            experiments, store.accounts(), listing.responses(store.db), listing.exports(store.db), text=text
        )


def compare_accounts(store: Store, a: str, b: str, persona: Sequence[str] = ()) -> Comparison:
    """Each account's feed in its latest experiment. The controls there give the noise, and the design the persona."""
    with store.db.transaction():
        names = [store.account(name).name for name in (a, b)]
        latest = "SELECT max(experiment) FROM feeds WHERE account = ? AND id IN (SELECT feed FROM shown)"
        keys = [store.db.value(latest, name) for name in names]
        experiments = [store.experiment(key) for key in dict.fromkeys(keys) if key]
        accounts = {each.id: histories(each) for each in experiments}
        first, second = (
            next(each for each in accounts[key] if each.account == name) if key else _served(store, name)
            for name, key in zip(names, keys, strict=True)
        )
        return compare(
            first,
            second,
            next(iter(accounts.values()), []),
            persona=persona or next(filter(None, map(persona_of, experiments)), ()),
            matches=export_matches(store),
            simulated=store.simulated,
        )


def export_matches(store: Store) -> Matches:
    return {
        account: {
            kind: export_match(logged.keys(), exported.keys()) for kind, (logged, exported) in ledgers.items()
        }
        for account, ledgers in listing.exports(store.db).items()
    }


def _served(store: Store, account: str) -> History:
    """For an account outside any experiment, such as a clone whose feed was fetched."""
    items = [each.item for each in listing.servings(store.db, account) if each.source in ("feed", "fetch")]
    if not items:
        raise StudyError(
            f"{account} has no feed yet. Run an experiment, `tmobile fetch-feed` or `tmobile import`."
        )
    return History.of(items, account)
