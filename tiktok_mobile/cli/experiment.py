"""`tmobile experiment ...`."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tiktok_mobile.cli.common import (
    DEFAULT_STUDY,
    JsonOption,
    KeywordsOption,
    StudyOption,
    TopicOption,
    note,
    print_rows,
)
from tiktok_mobile.cli.results import show_result

if TYPE_CHECKING:
    from tiktok_mobile.experiment.design import Design

app = typer.Typer()
experiments = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(experiments, name="experiment", help="Run an experiment, or resume one that was interrupted.")

Runs = Annotated[int | None, typer.Option(min=1, help="Independent repeats. [default: the design's]")]
Videos = Annotated[
    int | None, typer.Option("--n", min=1, help="Videos for each account and phase. [default: the design's]")
]
Seed = Annotated[int, typer.Option(help="Assigns roles at random; in the sandbox it fixes every count.")]
World = Annotated[
    str | None, typer.Option(help="The sandbox's truth, such as paper, deaf or sticky. [default: paper]")
]
Catalogue = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Video records for the sandbox to serve.")
]
Backend = Annotated[
    str | None, typer.Option(metavar="BACKEND", help="local, keywords or openai. [default: the study's]")
]
Again = Annotated[bool, typer.Option("--again", help="Repeat a finished experiment with new accounts.")]


@experiments.command()
def run(
    design: Annotated[str, typer.Argument(help="A design's file, or a name from `tmobile experiment list`.")],
    topic: TopicOption = None,
    keywords: KeywordsOption = None,
    runs: Runs = None,
    n: Videos = None,
    seed: Seed = 1,
    world: World = None,
    catalogue: Catalogue = None,
    classifier: Backend = None,
    again: Again = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Run a design of your own."""
    from tiktok_mobile.experiment.design import load_design
    from tiktok_mobile.topics import load_topic

    if keywords and not topic:
        raise typer.BadParameter("--keywords needs a --topic to name them")
    chosen = load_topic(topic, keywords) if topic else None
    options = {
        "topic": chosen,
        "seed": seed,
        "world": world,
        "catalogue": catalogue,
        "classifier": classifier,
        "again": again,
    }
    carry_out(load_design(design, runs=runs, n=n), study, as_json, **options)


def carry_out(design: "Design", folder: Path, as_json: bool, **options: Any) -> None:
    """`options` are those of `Study.run`."""
    from tiktok_mobile.cli.progress import bars
    from tiktok_mobile.study.study import Study

    try:
        with Study.open(folder) as study, bars(design) as progress:
            study.tell = progress.tell
            experiment = study.run(design, progress=progress, **options)
    except KeyboardInterrupt:
        note("Interrupted. Nothing is lost: repeat the command to resume.")
        raise typer.Exit(130) from None
    show_result(folder, experiment, as_json)


def _add_shipped(name: str, summary: str, default_topic: str | None = None) -> None:
    """A command that is `run` with its design filled in."""

    def command(**options: Any) -> None:
        options["topic"] = options["topic"] or default_topic
        run(name, **options)

    signature = inspect.signature(run)
    command.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    command.__annotations__ = run.__annotations__
    experiments.command(name, help=summary)(command)


_add_shipped("relapse", "Does Not interested work, and does a topic come back?")
_add_shipped(
    "signals", "Watching, skipping and Not interested compared. The default topic is cooking.", "cooking"
)
_add_shipped("clone-check", "Do clones get their original's feed? The default topic is cooking.", "cooking")


@experiments.command("list")
def list_designs(as_json: JsonOption = False) -> None:
    """Show the designs that ship with tmobile."""
    from tiktok_mobile.experiment.casting import seats
    from tiktok_mobile.experiment.design import DESIGNS, load_design

    designs = [load_design(path.stem) for path in sorted(DESIGNS.glob("*.toml"))]
    rows = [
        {"name": it.name, "runs": it.runs, "accounts": len(seats(it)), "title": it.title} for it in designs
    ]
    print_rows(rows, as_json)
