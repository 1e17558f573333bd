"""The page's sections on what was found."""

from tiktok_mobile.report import contrast_figures
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.feed_figures import FeedFigures
from tiktok_mobile.report.result import ContrastResult, Report
from tiktok_mobile.report.sections import Block, Facts, Fold, Heading, Section, Table
from tiktok_mobile.report.tables import role_table
from tiktok_mobile.report.words import NOTHING, corrected, count, p_is, p_value, percent, phases, points, span


def feeds(report: Report, evidence: Evidence) -> Section:
    blocks: list[Block] = [*FeedFigures(evidence).charts()] if evidence.has_labels else []
    header, *rows = role_table(report)
    note = "A share is the mean over finished feeds. Gaps and unlabelled videos are left out of it."
    blocks += [Heading("By role"), Table(header, rows, 2, note if evidence.has_labels else "")]
    if error := report.classifier_error:
        blocks.append(
            f"Against {count(error.rated, 'rated video')}, the classifier finds {percent(error.recall)} of "
            f"on-topic videos, and accepts {percent(error.false_positive_rate)} of the others. Corrected "
            "figures allow for that (Rogan-Gladen), assuming that it errs alike in every feed."
        )
    return Section("What each account saw", blocks)


def evidence_for_answers(report: Report) -> Section | None:
    named = [
        (f"{part.topic}: {each.name}" if report.others else each.name, each)
        for part in report.parts
        for each in part.contrasts
        if each.effect is not None
    ]
    if not named:
        return None
    contrasts = [each for _, each in named]
    tested = sum(each.p_holm is not None for each in contrasts)
    header = ["Contrast", "Verdict", "Points", "95% interval", "p, Holm", "Paper's z-test p"]
    rows = [
        [
            name,
            each.verdict,
            points(each.effect),
            span(each.account_level.interval if each.account_level else None),
            p_value(each.p_holm),
            p_value(each.pooled_z.p if each.pooled_z else None),
        ]
        for name, each in named
    ]
    note = (
        f"A verdict needs p ≤ {report.alpha:g} after Holm's correction over {count(tested, 'test')}, "
        "so a 95% interval can leave out zero without one."
    )
    return Section(
        "How sure the answers are",
        [
            "Videos in one feed depend on each other, so the account is the unit: each verdict comes from a "
            "t-test on accounts' shares, blocked by run. The z-test of Kaplan et al. (“the paper”) takes "
            "every video as independent. It is shown for comparison.",
            contrast_figures.effects(contrasts),
            Table(header, rows, 2, note),
            *(Fold(f"Every test of {name}", [_tests(each)]) for name, each in named),
            contrast_figures.pooled(contrasts, report.alpha),
            contrast_figures.tally(contrasts, report.alpha),
        ],
    )


def _tests(contrast: ContrastResult) -> Facts:
    facts = {
        f"{order} side": f"{', '.join(side.roles)} in {phases(contrast)}: {side.on_topic:,} of "
        f"{count(side.labelled, 'video')}, {count(side.accounts, 'account')}"
        for order, side in (("First", contrast.a), ("Second", contrast.b))
    }
    facts["Points in each run"] = ", ".join(points(run.effect) for run in contrast.runs) or NOTHING
    tests = {
        "The t-test on accounts": contrast.account_level,
        "The t-test between runs": contrast.between_runs,
    }
    for name, test in tests.items():
        if test:
            facts[name] = (
                f"{p_is(test.p)}; 95% interval {span(test.interval)}; "
                f"standard error {test.se * 100:.2f} points on {test.df:.1f} degrees of freedom"
            )
    if contrast.p_equivalence is not None:
        facts["Two one-sided tests"] = (
            f"{p_is(contrast.p_equivalence)}; margin ±{points(contrast.margin)[1:]}"
        )
    if permutation := contrast.permutation:
        least = p_value(permutation.floor)
        facts["Permutation within runs"] = f"{p_is(permutation.p)}; the least possible is {least}"
    if z_test := contrast.pooled_z:
        facts["The paper's z-test"] = f"{p_is(z_test.p)}; z={z_test.z:z.2f}"
    if contrast.corrected_effect is not None:
        facts["Corrected for classifier error"] = corrected(contrast)
    return Facts(facts)
