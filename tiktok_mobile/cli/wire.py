"""`tmobile wire`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiktok_mobile.cli.common import JsonOption, print_json

if TYPE_CHECKING:
    from tiktok_mobile.wire import Comparison, Recovery

app = typer.Typer()

_EXAMPLES = 5


@app.command()
def wire(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="An APK, split APKs, a bundle, a dex or a folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the .proto files.")],
    root: Annotated[
        list[str] | None,
        typer.Option(metavar="MESSAGE", help="Keep only what this reaches. Can be repeated."),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Compare with a .proto file or folder; `proto` is the shipped schema."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Recover .proto files from an app's Square Wire classes."""
    from tiktok_mobile.files import shipped
    from tiktok_mobile.protos import compile_protos
    from tiktok_mobile.wire import compare, recover

    if against == Path("proto") and not against.exists():
        against = shipped("proto")
    older = compile_protos(against) if against else None  # first, since it may be the result in `out`
    recovery = recover(*paths, roots=root)
    recovery.write(out)
    comparison = compare(older, recovery.compile()) if older else None
    if as_json:
        print_json(vars(recovery) | {"files": list(recovery.files), "out": str(out), "against": comparison})
        return
    _print_recovery(recovery, out)
    if comparison:
        _print_comparison(comparison)


def _print_recovery(recovery: "Recovery", out: Path) -> None:
    print(f"Wrote {out}: {recovery.messages} messages, {recovery.fields} fields, {recovery.enums} enums.")
    places: dict[str, list[str]] = {}
    for unknown in recovery.unknown:
        places.setdefault(unknown.what, []).append(ascii(unknown.where)[1:-1])
    if places:
        print("\nNot determined (--json and the files' comments have the whole list):")
    for what, where in places.items():
        more = f" and {len(where) - _EXAMPLES} more" if len(where) > _EXAMPLES else ""
        print(f"  {what}: {', '.join(where[:_EXAMPLES])}{more}")


def _print_comparison(comparison: "Comparison") -> None:
    print(f"\nMatching messages (earlier = recovered): {len(comparison.matches)}")
    for old, new in comparison.matches:
        print(f"  {old} = {new}")
    for old, candidates in comparison.unmatched.items():
        print(
            f"  {old}: " + (f"could be {' or '.join(candidates[:_EXAMPLES])}" if candidates else "no match")
        )
    changes = [change for change in comparison.changes if change.kind != "added"]
    print(f"\nFields that moved, changed type or are missing: {len(changes)}")
    for change in changes:
        detail = f"was {change.was}" if change.now is None else f"{change.was} -> {change.now}"
        print(f"  {change.kind} {change.message}.{change.field}: {detail}")
    print(f"\nNew fields (--json names them): {len(comparison.changes) - len(changes)}")
