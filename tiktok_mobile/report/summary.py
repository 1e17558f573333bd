"""Builds the result of the experiments that share a report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from tiktok_mobile.analysis.inference import judge
from tiktok_mobile.report.answers import put_in_words
from tiktok_mobile.report.conduct import deviations, routine_events, watch_times
from tiktok_mobile.report.contrasts import contrast_result, count_arms
from tiktok_mobile.report.correction import correct
from tiktok_mobile.report.evidence import Evidence, load_evidence
from tiktok_mobile.report.measures import add_measures
from tiktok_mobile.report.result import FeedRow, Report, RoleRow
from tiktok_mobile.report.words import date
from tiktok_mobile.store import Store


class Analysis(NamedTuple):
    report: Report
    evidence: list[Evidence]

    def parts(self) -> Iterator[tuple[Report, Evidence]]:
        return zip(self.report.parts, self.evidence, strict=True)


def analyse(store: Store, experiment: int | Sequence[int] | None) -> Analysis:
    """The result of one experiment, by default the latest, or of several that share a report."""
    analysis = judge_experiments(store, experiment)
    for part, evidence in analysis.parts():
        correct(part, evidence)
        add_measures(part, evidence.experiment, store)
    return analysis


def judge_experiments(store: Store, experiment: int | Sequence[int] | None) -> Analysis:
    """The counts and the verdicts alone."""
    keys = [experiment] if isinstance(experiment, int) else sorted(set(experiment or ()))
    with store.db.transaction():
        evidence = [load_evidence(store, key) for key in keys] or [load_evidence(store, None)]
    alpha = min(each.plan.alpha for each in evidence)
    *others, report = (_report(each, alpha) for each in evidence)
    report.others = others
    analysis = Analysis(report, evidence)

    family = [
        (part, each, question, *count_arms(each, question))
        for part, each in analysis.parts()
        for question in each.plan.contrasts
    ]
    judgements = judge([counts for *_, counts in family], alpha)
    for (part, each, question, runs, counts), judgement in zip(family, judgements, strict=True):
        result = contrast_result(each, question, runs, counts, judgement)
        put_in_words(result, question, each.topic or "the topic", alpha)
        part.contrasts.append(result)
    return analysis


def _report(evidence: Evidence, alpha: float) -> Report:
    experiment = evidence.experiment
    provenance = {
        "started": date(experiment.started_ms) if experiment.started_ms else "",
        "seed": str(experiment.seed) if evidence.plan.phases else "",
        "keywords": ", ".join((experiment.topic or {}).get("keywords", ())),
        "classifier": evidence.classifier or "",
    }
    return Report(
        simulated=experiment.simulated,
        experiment=experiment.id,
        name=experiment.name,
        title=evidence.plan.title or experiment.name,
        topic=evidence.topic,
        finished=experiment.state == "done",
        alpha=alpha,
        contrasts=[],
        roles=_roles(evidence),
        feeds=evidence.rows,
        watch_times=watch_times(evidence),
        classifier_error=None,
        deviations=deviations(evidence),
        routine_events=routine_events(evidence),
        plan_hash=experiment.plan_hash,
        provenance={key: value for key, value in provenance.items() if value} | experiment.provenance,
    )


def _roles(evidence: Evidence) -> list[RoleRow]:
    # The runner deals roles at random, so their order comes from the design.
    groups: dict[tuple[int, str], list[FeedRow]] = defaultdict(list)
    for number, phase in enumerate(evidence.plan.phases, 1):
        groups.update({(number, role): [] for role in phase.roles})
    for row in evidence.rows:
        groups[row.phase, row.role].append(row)
    roles = []
    for (number, role), rows in sorted(groups.items(), key=lambda group: group[0][0]):
        finished = [row for row in rows if row.finished]
        used = finished or rows
        shares = [row.share for row in used if row.share is not None]
        roles.append(
            RoleRow(
                phase=number,
                role=role,
                feeds=evidence.plan.runs_of(number) if evidence.plan.phases else len(rows),
                finished=len(finished),
                videos=sum(row.videos for row in used),
                on_topic=sum(row.on_topic or 0 for row in used) if evidence.has_labels else None,
                share=fmean(shares) if shares else None,
                corrected_share=None,
            )
        )
    return roles
