"""The result of `tmobile power` as text."""

from tiktok_mobile.analysis.power import RUN_COUNTS, ContrastPower, PowerReport
from tiktok_mobile.report import words
from tiktok_mobile.report.terminal import align, as_text, wrap
from tiktok_mobile.report.words import count, percent

HEADER = ["Contrast", "Shares", "Power", "Runs needed", "Rejects, t", "z", "False alarms, t", "z"]


def render(report: PowerReport) -> str:
    source = f"in the world {report.world}" if report.world else "with the pilot's shares and dispersion"
    heading = (
        f"{'SIMULATED: ' if report.simulated else ''}{count(report.trials, 'experiment')} of {report.design} "
        f"({report.topic}), each of {count(report.runs, 'run')}, {source}"
    )
    notes = [
        "Power is how often the report's verdict fits the two shares, and the runs needed bring it to "
        f"{report.target:.0%}. The other columns are at the {report.alpha * 100:g}% level, before Holm's "
        "correction: t is the test on accounts, and z the paper's test on pooled videos. False alarms are "
        "for two arms that are both like the second.",
    ]
    if report.dispersion:
        spreads = ", ".join(f"{name} {spread:.2g}" for name, spread in report.dispersion.items())
        notes.append(f"Variance between accounts, where independent videos give 1: {spreads}.")
    table = "\n".join(align([HEADER, *map(_row, report.contrasts)]))
    paragraphs = (wrap(heading), table, *map(wrap, notes))
    return as_text((line for each in paragraphs for line in (each, "")), report.simulated).rstrip()


def _row(contrast: ContrastPower) -> list[str]:
    shared = contrast.power is None and contrast.runs_needed is None
    rates = (contrast.rejection_rate, contrast.false_alarm_rate)
    return [
        contrast.name,
        f"{percent(contrast.share_a)} v {percent(contrast.share_b)}",
        percent(contrast.power),
        words.NOTHING if shared else str(contrast.runs_needed or f"over {RUN_COUNTS[-1]}"),
        *(percent(rate) for each in rates for rate in (each.account_level, each.pooled_z)),
    ]
