"""Commands that act for one account: `account`, `clone`, `fetch-feed` and `undo`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tiktok_mobile.cli.common import (
    DEFAULT_STUDY,
    ClientChoice,
    JsonOption,
    StudyOption,
    flag_if_simulated,
    note,
    note_if_simulated,
    print_lines,
    print_result,
    print_rows,
)

app = typer.Typer()
accounts = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(accounts, name="account", help="Add, list, resume and retire the study's accounts.")

READER = "reader"

AccountName = Annotated[str, typer.Argument(help="An account's name, or a role that only one account had.")]


@app.command("fetch-feed")
def fetch_feed(
    n: Annotated[int, typer.Option("--n", min=1, max=100_000, help="How many videos.")] = 200,
    account: Annotated[
        str | None, typer.Option(help=f"Whose feed. [default: {READER}, made on first use]")
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: Annotated[bool, typer.Option("--json", help="It always prints JSON Lines.")] = False,
) -> None:
    """Print an account's next videos without watching them. It prints JSON Lines."""
    from tiktok_mobile.study.study import Study

    with Study.open(study, create=account is None) as opened:
        if account is None and not any(it.name == READER and it.created_ms for it in opened.store.accounts()):
            opened.new_account(READER)
        videos = opened.account(account or READER).fetch_feed(n)
    note_if_simulated(opened.simulated)
    print_lines(flag_if_simulated(video, opened.simulated) for video in videos)


@app.command()
def clone(
    source: AccountName,
    destination: Annotated[str, typer.Argument(help="A fresh account, from `tmobile account add`.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Rewrite and check every request; send none.")
    ] = False,
    recorded_pace: Annotated[
        bool, typer.Option("--recorded-pace", help="Take as long as the recording did.")
    ] = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Replay one account's For You history into a fresh one."""
    from tiktok_mobile.cloning.clone import Clone
    from tiktok_mobile.study.study import Study

    def progress(done: int, total: int) -> None:
        if done % 100 == 0:
            note(f"Sent {done} of {total} requests")

    with Study.open(study, create=False) as opened:
        receiver = opened.account(destination)
        receipt = Clone(opened.account(source)).replay(
            receiver, dry_run=dry_run, recorded_pace=recorded_pace, progress=progress
        )
    print_result(receipt, as_json)
    if not (dry_run or receipt.complete):
        raise typer.Exit(1)


@app.command()
def undo(
    account: Annotated[str | None, typer.Option(help="Only this account's.")] = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Take back the study's likes and follows."""
    from tiktok_mobile.study.study import Study

    with Study.open(study, create=False) as opened:
        rows, left = [], []
        for each in [opened.account(account)] if account else opened.accounts():
            if not each.record.device or not opened.store.standing_actions(each.name):
                continue
            if each.record.paused or each.record.retired:
                left.append(each.name)
                continue
            kinds = [target.kind for target in each.undo()]
            each.release()
            rows.append(
                {"account": each.name, "likes": kinds.count("like"), "follows": kinds.count("follow")}
            )
    note_if_simulated(opened.simulated)
    print_rows([row | {"simulated": opened.simulated} for row in rows], as_json)
    if left:
        note(
            f"error: paused or retired, so not undone: {', '.join(left)}. `tmobile account resume` them first."
        )
        raise typer.Exit(1)
    if not rows:
        note("No like or follow is standing.")


@accounts.command()
def add(
    name: Annotated[str, typer.Argument(help="What the study calls it.")],
    client: Annotated[ClientChoice, typer.Option(help="Where it watches.")] = ClientChoice.app,
    language: Annotated[str, typer.Option(help="Its device's language, such as de.")] = "",
    region: Annotated[str, typer.Option(help="A country code that [proxies] has a proxy for.")] = "",
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Add an account. It prepares a clean device, and waits while you sign up or log in on it."""
    from tiktok_mobile.study.study import Study

    with Study.open(study) as opened:
        opened.new_account(name, client=client.value, language=language, region=region)
    _print_accounts(study, as_json, name)


@accounts.command("list")
def list_accounts(study: StudyOption = DEFAULT_STUDY, as_json: JsonOption = False) -> None:
    """Show each account's role, device and state."""
    _print_accounts(study, as_json)


@accounts.command()
def resume(name: AccountName, study: StudyOption = DEFAULT_STUDY, as_json: JsonOption = False) -> None:
    """Let a paused account go on. First settle the challenge, logout or rate limit that paused it."""
    from tiktok_mobile.study.study import Study

    with Study.open(study, create=False) as opened:
        (account := opened.account(name)).resume()
    _print_accounts(study, as_json, account.name)


@accounts.command()
def retire(name: AccountName, study: StudyOption = DEFAULT_STUDY, as_json: JsonOption = False) -> None:
    """Give an account up. After a ban, this lets its experiment finish without it."""
    from tiktok_mobile.study.study import Study

    with Study.open(study, create=False) as opened:
        (account := opened.account(name)).retire()
    _print_accounts(study, as_json, account.name)


@accounts.command("open")
def open_account(name: AccountName, study: StudyOption = DEFAULT_STUDY) -> None:
    """Show an account's app or browser. Solve its challenge there, or log in again. Ctrl-C ends it."""
    from tiktok_mobile.study.study import Study

    with Study.open(study, create=False) as opened, suppress(KeyboardInterrupt):
        opened.account(name).attend()


@accounts.command("request-data")
def request_data(
    name: AccountName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to write.")],
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Get the sandbox's data export for an account. It is for `tmobile import` and `tmobile check`."""
    from tiktok_mobile.study.data_request import request_data

    account = request_data(study, name, out)
    note(f"Wrote a SIMULATED export. Attach it with `tmobile import {out} --account {account}`.")


def _print_accounts(folder: Path, as_json: bool, only: str | None = None) -> None:
    from tiktok_mobile.store import Store

    with Store(folder) as store:
        roles = store.roles()
        rows = [
            {
                "name": it.name,
                "role": roles.get(it.name),
                "client": it.client,
                "device": it.device,
                "shown": store.count_plays(it.name),
                "state": it.state,
                "simulated": store.simulated,
            }
            for it in store.accounts()
            if only in (None, it.name)
        ]
    print_rows(rows, as_json)
