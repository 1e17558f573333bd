"""`tmobile power`."""

from pathlib import Path
from typing import Annotated

import typer

from tiktok_mobile.cli.common import JsonOption, print_json

app = typer.Typer()


@app.command()
def power(
    design: Annotated[
        str | None,
        typer.Argument(metavar="[DESIGN]", help="A design's name or file, or a scenario. [default: relapse]"),
    ] = None,
    topic: Annotated[
        str | None, typer.Option(help="One of the catalogue's topics. [default: cooking]")
    ] = None,
    world: Annotated[str | None, typer.Option(help="What is true in the sandbox. [default: paper]")] = None,
    catalogue: Annotated[Path | None, typer.Option(metavar="FILE", help="Video records to serve.")] = None,
    runs: Annotated[
        int | None, typer.Option("--runs", "--pairs", min=1, max=1000, help="In place of the design's.")
    ] = None,
    n: Annotated[
        int | None, typer.Option("--n", min=1, help="Videos a phase, in place of the design's.")
    ] = None,
    pilot: Annotated[
        Path | None,
        typer.Option(
            "--pilot", "--study", metavar="DIR", help="Use this study's latest experiment, not the sandbox."
        ),
    ] = None,
    effect: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="With --pilot: the difference in shares to find, such as 0.05."),
    ] = None,
    target: Annotated[float, typer.Option(min=0.01, max=1, help="The power to reach.")] = 0.8,
    trials: Annotated[int, typer.Option(min=1, help="How many experiments to simulate.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: JsonOption = False,
) -> None:
    """Find how many runs a design needs. It also tells how often each test gives a false alarm."""
    from tiktok_mobile.errors import InputError
    from tiktok_mobile.report.power import render
    from tiktok_mobile.study.power import open_trial, pilot_power, simulated_power

    if pilot:
        given = {"DESIGN": design, "--topic": topic, "--world": world, "--catalogue": catalogue, "--n": n}
        if extra := [name for name, value in given.items() if value is not None]:
            raise InputError(f"A pilot brings its own design and feeds. Leave out {', '.join(extra)}.")
        report = pilot_power(pilot, runs=runs, effect=effect, trials=trials, target=target, seed=seed)
    elif effect is not None:
        raise InputError("In the sandbox the world sets the effect. Leave out --effect, or add --pilot DIR.")
    else:
        chosen = open_trial(
            design or "relapse", world or "paper", topic or "cooking", catalogue, runs=runs, n=n
        )
        report = simulated_power(*chosen, trials=trials, target=target, seed=seed)
    if as_json:
        print_json(report)
    else:
        print(render(report))
