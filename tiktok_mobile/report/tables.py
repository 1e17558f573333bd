"""The table that the terminal and the page share."""

from tiktok_mobile.report.result import Report
from tiktok_mobile.report.words import NOTHING, percent


def role_table(report: Report) -> list[list[str]]:
    """A header, then a row for each phase and role."""
    labelled = any(row.on_topic is not None for row in report.roles)
    header = ["Phase", "Role", "Feeds", "Videos", *["On topic", "Share"] * labelled]
    header += ["Corrected"] * bool(report.classifier_error)
    rows = [
        [
            str(row.phase),
            row.role,
            str(row.feeds) if row.finished == row.feeds else f"{row.finished} of {row.feeds}",
            f"{row.videos:,}",
            NOTHING if row.on_topic is None else f"{row.on_topic:,}",
            percent(row.share),
            percent(row.corrected_share),
        ][: len(header)]
        for row in report.roles
    ]
    return [header, *rows]
