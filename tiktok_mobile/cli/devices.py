"""Setting a study up: `init`, `doctor`, `emulator` and `profile`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiktok_mobile.cli.common import (
    DEFAULT_STUDY,
    ClientChoice,
    JsonOption,
    StudyOption,
    note,
    note_if_simulated,
    print_json,
    print_result,
    print_rows,
)
from tiktok_mobile.cli.traffic import ProfileOption

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tiktok_mobile.study.devices import Device, Devices

app = typer.Typer()
emulators = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
profiles = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(emulators, name="emulator", help="Create, start, stop, list and reset the study's devices.")
app.add_typer(profiles, name="profile", help="Fit the app profile to your build of the app.")

Names = Annotated[list[str] | None, typer.Argument(help="From `tmobile emulator list`. [default: all]")]
OnAccount = Annotated[
    str | None, typer.Option(help="Use this account's device. What plays there joins its history.")
]


@app.command()
def init(
    purpose: Annotated[str, typer.Option(help="Why you audit.")] = "",
    accounts: Annotated[int | None, typer.Option(min=1, help="The most accounts that it may have.")] = None,
    apk: Annotated[Path | None, typer.Option(exists=True, help="Your copy of the app.")] = None,
    device: Annotated[
        list[str] | None,
        typer.Option(metavar="SERIAL", help="A phone or emulator of yours; repeat for more."),
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Audit only the website, with no SDK.")] = False,
    rehearse: Annotated[
        bool, typer.Option("--rehearse", help="Take the real path on a stand-in SDK, with simulated results.")
    ] = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Write the tmobile.toml of a real study."""
    from tiktok_mobile.study.init import initialise

    done = initialise(
        study, purpose=purpose, accounts=accounts, apk=apk, devices=device or (), web=web, rehearse=rehearse
    )
    print_result(done, as_json)


@app.command()
def doctor(
    client: Annotated[ClientChoice | None, typer.Option(help="Whose chain. [default: the study's]")] = None,
    account: OnAccount = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Name the first broken link from the SDK to a signed request."""
    from tiktok_mobile.study.doctor import examine

    checkup = examine(
        study,
        client.value if client else None,
        account,
        lambda link: None if as_json else print(link, flush=True),
    )
    if as_json:
        print_json(checkup)
    note_if_simulated(checkup.simulated)
    if not checkup.ok:
        note(
            f"error: the first broken link is {checkup.links[-1].name}. Mend it, then run `tmobile doctor` again."
        )
        raise typer.Exit(1)


def _devices(study: Path) -> "Devices":
    from tiktok_mobile.study.devices import Devices

    return Devices(study, note)


def _print(devices: "Sequence[Device]", as_json: bool) -> None:
    import msgspec

    print_rows(msgspec.to_builtins(devices), as_json)
    if not devices:
        note("The study has no devices yet. An experiment makes them, and so does `tmobile emulator create`.")


@emulators.command()
def create(
    names: Annotated[list[str] | None, typer.Argument(help="[default: phone-1, phone-2...]")] = None,
    count: Annotated[int, typer.Option(min=1, max=1000, help="How many, if you give no names.")] = 1,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Make AVDs for accounts to come. It downloads their image if need be."""
    _print(_devices(study).create(*names or (), count=count), as_json)


@emulators.command()
def start(names: Names = None, study: StudyOption = DEFAULT_STUDY, as_json: JsonOption = False) -> None:
    """Boot AVDs together, install the app, and leave them running."""
    _print(_devices(study).start(*names or ()), as_json)


@emulators.command()
def stop(names: Names = None, study: StudyOption = DEFAULT_STUDY, as_json: JsonOption = False) -> None:
    """Stop the emulators that the study started. Borrowed devices get their settings back."""
    _print(_devices(study).stop(*names or ()), as_json)


@emulators.command("list")
def list_devices(study: StudyOption = DEFAULT_STUDY, as_json: JsonOption = False) -> None:
    """Show each device's state and account."""
    _print(_devices(study).list(), as_json)


@emulators.command()
def reset(
    names: Annotated[list[str], typer.Argument(help="From `tmobile emulator list`.")],
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Wipe the app's data and reset the advertising ID. A new account can then have the device."""
    _print(_devices(study).reset(*names), as_json)


@profiles.command()
def check(
    capture: Annotated[Path, typer.Argument(help="A mitmproxy flow file or a HAR, of your own app.")],
    profile: ProfileOption = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Tell what the profile covers and misses in a capture."""
    from tiktok_mobile.capture.coverage import check_capture, describe
    from tiktok_mobile.capture.files import CaptureFile
    from tiktok_mobile.study.settings import profile_for

    coverage = check_capture(capture, profile_for(study, profile, CaptureFile(capture).simulated), note)
    note_if_simulated(coverage.simulated)
    print_result(coverage if as_json else describe(coverage), as_json)
    if coverage.gaps:
        raise typer.Exit(1)


@profiles.command()
def dictionary(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: app_log.dict in the study's folder]")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, help="How long to wait for the app to load it.")] = 120,
    account: OnAccount = None,
    pid: Annotated[
        int | None, typer.Option(min=1, help="Watch this process of this machine instead.")
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Save the zstd dictionary that your app loads, through Frida."""
    import msgspec

    from tiktok_mobile.study.dictionary import save_dictionaries

    saved = save_dictionaries(study, out or study / "app_log.dict", seconds, account, pid)
    print_rows(msgspec.to_builtins(saved), as_json)
    note(
        "Name it as `path` under [dictionary] in the app profile. `tmobile profile check` tells whether it fits."
    )
