"""`profile check`: a capture's coverage, and its text for the terminal."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import fill

from tiktok_mobile.capture.files import Warn, whole_flows
from tiktok_mobile.profile import Profile
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.coverage import Coverage, survey

LISTED = 12


def check_capture(path: Path, profile: Profile, warn: Warn) -> Coverage:
    return survey(Codec(profile), whole_flows(path, warn))


def _listed(words: Iterable[object]) -> str:
    every = [str(word) for word in words]
    more = f"; and {len(every) - LISTED} more (see --json)" if len(every) > LISTED else ""
    return ("; ".join(every[:LISTED]) or "none") + more


def _counted(counts: Mapping[str, int]) -> str:
    return _listed(f"{name} ({count})" for name, count in counts.items() if count)


def _absent(counts: Mapping[str, int]) -> str:
    return _listed(name for name, count in counts.items() if not count)


def describe(found: Coverage) -> str:
    unknown = (f"{name} {', '.join(map(str, numbers))}" for name, numbers in found.unknown_fields.items())
    sections = {
        f"Covered, in {found.flows} flows with {found.videos} videos": [
            f"Endpoints: {_counted(found.endpoints)}",
            f"Encodings: {_counted(found.encodings)}",
            f"Video fields: {_counted(found.video_fields)}",
            f"Signals: {_counted(found.signals)}",
            f"Identifiers: {_listed(found.identifiers)}",
        ],
        "In the profile, and not in the capture": [
            f"Endpoints: {_absent(found.endpoints)}",
            f"Video fields: {_absent(found.video_fields)}",
            f"Identifiers: {_listed(found.unseen_identifiers)}",
        ],
        "In the capture, and not in the profile": [
            f"Paths, which a study neither keeps nor clones: {_counted(found.other_paths)}",
            f"Events: {_counted(found.other_events)}",
            f"Protobuf fields, which a clone keeps: {_listed(unknown)}",
        ],
        "To mend": found.gaps or ["Nothing that this capture shows."],
    }

    def wrapped(line: str) -> str:
        return fill(
            "".join(filter(str.isprintable, line)), 110, initial_indent="  ", subsequent_indent="    "
        )

    return "\n\n".join("\n".join([title, *map(wrapped, lines)]) for title, lines in sections.items())
