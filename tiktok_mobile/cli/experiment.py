"""`tmobile experiment ...`."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tiktok_mobile.cli.common import (
    DEFAULT_STUDY,
    BackendOption,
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

Runs = Annotated[
    int | None, typer.Option(min=1, help="Independent repeats. [default: see `experiment list`]")
]
Videos = Annotated[
    int | None,
    typer.Option("--n", min=1, help="Videos for each account and phase. [default: see `experiment list`]"),
]
Seed = Annotated[int, typer.Option(help="Assigns roles at random; in the sandbox it fixes every count.")]
World = Annotated[
    str | None, typer.Option(help="The sandbox's truth, such as paper, deaf or sticky. [default: paper]")
]
Catalogue = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Video records for the sandbox to serve.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm the plan of a real study.")]
Client = Annotated[
    str | None, typer.Option(metavar="app|web", help="The Android app, or the website. [default: app]")
]
Again = Annotated[bool, typer.Option("--again", help="Repeat a finished experiment with new accounts.")]


@experiments.command()
def run(
    design: Annotated[str, typer.Argument(help="A design's file, or a name from `tmobile experiment list`.")],
    topic: TopicOption = None,
    keywords: KeywordsOption = None,
    runs: Runs = None,
    n: Videos = None,
    client: Client = None,
    seed: Seed = 1,
    world: World = None,
    catalogue: Catalogue = None,
    classifier: BackendOption = None,
    again: Again = False,
    yes: Yes = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Run a design of your own."""
    from tiktok_mobile.experiment.design import load_design
    from tiktok_mobile.topics import load_topic

    if keywords and not topic:
        raise typer.BadParameter("--keywords needs a --topic to name them")
    carry_out(
        load_design(design, runs=runs, n=n, client=client),
        study,
        as_json,
        topic=load_topic(topic, keywords) if topic else None,
        seed=seed,
        world=world,
        catalogue=catalogue,
        classifier=classifier,
        again=again,
        yes=yes,
    )


@experiments.command()
def factors(
    scenario: Annotated[
        str, typer.Option(metavar="NAME", help="S0 to S16, or another from `tmobile experiment list`.")
    ],
    client: Client = None,
    pairs: Annotated[
        int,
        typer.Option(min=1, max=1000, help="Pairs of a control and a treated account. One gets no verdict."),
    ] = 6,
    visits: Annotated[int, typer.Option(min=1, max=1000, help="Visits of each account.")] = 4,
    n: Annotated[int, typer.Option("--n", min=1, help="Videos in each visit.")] = 250,
    wait_hours: Annotated[float, typer.Option(min=0, help="The pause between visits.")] = 24,
    listed: Annotated[
        Path | None,
        typer.Option(
            "--list", metavar="FILE", help="The hashtags, creators or sounds to pick, one on each line."
        ),
    ] = None,
    seed: Seed = 1,
    world: World = None,
    catalogue: Catalogue = None,
    again: Again = False,
    yes: Yes = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Test what personalises the feed. A scenario varies location, language, watch time, likes or follows."""
    from tiktok_mobile.experiment.scenarios import read_list, scenario_design
    from tiktok_mobile.study.scenarios import sandbox_list
    from tiktok_mobile.study.settings import load_settings

    entries = read_list(listed, scenario) if listed else None
    if entries is None and load_settings(study).simulated:
        entries = sandbox_list(scenario, catalogue)
    design = scenario_design(
        scenario,
        listed=entries,
        client=client or "app",
        pairs=pairs,
        visits=visits,
        n=n,
        wait_hours=wait_hours,
    )
    carry_out(design, study, as_json, seed=seed, world=world, catalogue=catalogue, again=again, yes=yes)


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


_add_shipped("relapse", "Test Not interested, and whether a topic comes back.")
_add_shipped(
    "signals", "Compare watching, skipping and Not interested. The default topic is cooking.", "cooking"
)
_add_shipped(
    "clone-check", "Test whether clones get their original's feed. The default topic is cooking.", "cooking"
)
_add_shipped("relapse-controls", "Run relapse with the controls that its paper lacks.")
_add_shipped("web-vs-app", "Test whether the website learns as the app does.")
_add_shipped("aa", "Two groups treated alike, to check a set-up. The default topic is cooking.", "cooking")


@experiments.command("list")
def list_designs(as_json: JsonOption = False) -> None:
    """Show the shipped designs and scenarios."""
    from tiktok_mobile.experiment.casting import seats
    from tiktok_mobile.experiment.design import DESIGNS, load_design
    from tiktok_mobile.experiment.scenarios import scenario_design, scenarios

    designs = [load_design(path.stem) for path in sorted(DESIGNS.glob("*.toml"))]
    # Which videos a list names doesn't change a scenario's size.
    designs += [scenario_design(name, listed=["0"] if it.by else None) for name, it in scenarios().items()]
    rows = [
        {
            "name": it.name,
            "kind": "scenario" if it.name in scenarios() else "design",
            "runs": it.runs,
            "n": it.n,
            "accounts": len(seats(it)),
            "title": it.title,
        }
        for it in designs
    ]
    print_rows(rows, as_json)
    note(
        "Run a design as `tmobile experiment NAME`, and a scenario as `tmobile experiment factors --scenario NAME`."
    )
