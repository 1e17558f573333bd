"""`tmobile import`, `check`, `compare` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiktok_mobile.cli.common import DEFAULT_STUDY, JsonOption, StudyOption, note, print_json, print_result

if TYPE_CHECKING:
    from tiktok_mobile.profile import Profile

app = typer.Typer()


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A file, a folder, a zip or a tar.")],
    account: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose data it is. By default the file's name.")
    ] = None,
    role: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The account's role. Those called control give the noise."),
    ] = None,
    visit: Annotated[
        int | None, typer.Option(metavar="N", help="Which of the account's visits it is.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="CODE", help="Where the account should be, for `check`.")
    ] = None,
    experiment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep it apart from other imports, under this name.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="FILE", help="The app profile that decodes flows or a HAR.")
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Add feeds that were recorded elsewhere. It reads KInIT's folders, Zeeschuimer or 4CAT ndjson, flows, a HAR,
    a GDPR export or a bundle.
    """
    from tiktok_mobile.datasets.importing import import_data
    from tiktok_mobile.report.data_text import outcome_lines
    from tiktok_mobile.report.terminal import as_text

    def app_profile(simulated: bool) -> "Profile":
        from tiktok_mobile.study.settings import profile_for

        return profile_for(study, profile, simulated)

    outcome = import_data(
        path,
        study,
        account=account,
        role=role,
        visit=visit,
        region=region,
        experiment=experiment,
        profile=app_profile,
    )
    print_result(outcome if as_json else as_text(outcome_lines(outcome), outcome.simulated), as_json)


@app.command()
def check(
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 3 if anything is found.")
    ] = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Look for duplicated runs, early stops and other flaws."""
    from tiktok_mobile.datasets.review import check_study
    from tiktok_mobile.report.data_text import finding_lines
    from tiktok_mobile.report.terminal import as_text
    from tiktok_mobile.store import Store

    with Store(study) as store:
        findings = check_study(store)
    if as_json:
        print_json({"simulated": store.simulated, "findings": findings})
    else:
        print(as_text(finding_lines(findings), store.simulated))
    if strict and findings:
        raise typer.Exit(3)


@app.command()
def compare(
    a: Annotated[
        str, typer.Argument(help="An account; or an experiment's number or name, DIR or DIR:NUMBER.")
    ],
    b: Annotated[str, typer.Argument(help="Another of the same kind.")],
    tags: Annotated[
        str,
        typer.Option(
            metavar="LIST", help="The interest share's hashtags, as \"a, b\". By default the design's."
        ),
    ] = "",
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Compare two accounts' feeds, or two experiments of one design."""
    from tiktok_mobile.analysis.metrics.results import Comparison
    from tiktok_mobile.report.comparing import compare_named
    from tiktok_mobile.report.data_text import change_lines, comparison_lines
    from tiktok_mobile.report.terminal import as_text

    result = compare_named(study, a, b, tags)
    lines = comparison_lines(result) if isinstance(result, Comparison) else change_lines(result)
    print_result(result if as_json else as_text(lines, result.simulated), as_json)


@app.command()
def export(
    format: Annotated[
        str | None,
        typer.Option(metavar="jsonl|csv|parquet", help="By default that of --out's name, or jsonl."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to stdout.")] = None,
    account: Annotated[str | None, typer.Option(metavar="NAME", help="Only this account's items.")] = None,
    bundle: Annotated[
        bool, typer.Option("--bundle", help="Make a replication package: a zip that `import` reads.")
    ] = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: Annotated[bool, typer.Option("--json", help="With --out, print the counts as JSON.")] = False,
) -> None:
    """Write one row for each served item, in time order."""
    from tiktok_mobile.datasets.bundle import export_bundle
    from tiktok_mobile.datasets.export import export_items
    from tiktok_mobile.report.words import count
    from tiktok_mobile.store import Store

    if bundle and (format or account):
        raise typer.BadParameter("a bundle is the whole study; leave out --format and --account.")
    to_file = out not in (None, Path("-"))
    if as_json and not to_file and (bundle or format not in (None, "jsonl")):
        raise typer.BadParameter("with --json, this format needs --out FILE.")
    with Store(study) as store:
        items, named = export_bundle(store, out) if bundle else (export_items(store, out, format, account), 0)
    note(f"Exported {count(items, 'SIMULATED ' * store.simulated + 'item')}{f' to {out}' if out else ''}.")
    if as_json and to_file:
        print_json({"simulated": store.simulated, "out": str(out), "items": items, "named_creators": named})
    if named:
        note(
            f"The {named:,} creators that the design lists keep their ids and @names, as part of the design."
        )
