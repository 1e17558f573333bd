"""Adds the feed measures to a result, and with them the flaws that would bend them."""

from collections import defaultdict

from tiktok_mobile.analysis.integrity import EXAMPLES
from tiktok_mobile.analysis.metrics.corpus import Corpus
from tiktok_mobile.analysis.metrics.history import control_kind, histories, persona_of
from tiktok_mobile.analysis.metrics.summary import measure_accounts
from tiktok_mobile.datasets.review import check_study, export_matches
from tiktok_mobile.records import Experiment
from tiktok_mobile.report.result import Deviation, Report
from tiktok_mobile.report.words import count
from tiktok_mobile.store import Store

_FLAWS = {
    "duplicated_run": ("feed", "copied from another"),
    "repeated_responses": ("feed", "with repeated responses"),
    "other_account": ("feed", "under another account's id"),
    "early_stop": ("early stop", "among the imported feeds"),
    "wrong_region": ("feed", "in a region that doesn't fit"),
    "missing_from_export": ("shortfall", "in the accounts' GDPR exports"),
}


def add_measures(report: Report, experiment: Experiment, store: Store) -> None:
    accounts, imported = histories(experiment), "imported" in experiment.design
    if not any(imported or control_kind(each.role) == "control" for each in accounts):
        return
    report.measures = measure_accounts(
        Corpus(accounts, persona_of(experiment)), accounts, export_matches(store)
    )
    names, by_kind = {each.account for each in accounts}, defaultdict(list)
    for finding in check_study(store, [experiment], text=False):
        listed_already = finding.kind == "early_stop" and not imported  # as `short` or `unfinished`
        if finding.account in names and not listed_already:
            by_kind[finding.kind].append(f"{finding.account}: {finding.summary}")
    for kind, (noun, what) in _FLAWS.items():
        if found := by_kind[kind]:
            report.deviations.append(
                Deviation(kind, len(found), f"{count(len(found), noun)} {what}.", found[:EXAMPLES])
            )
