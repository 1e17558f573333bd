"""One seeded trial: the real command meets faults and an interruption, and is repeated until it finishes.

The study is then compared with the sandbox platform's own record.
"""

import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from tiktok_mobile import Study
from tiktok_mobile.cloning.recording import read_history
from tiktok_mobile.errors import StudyError
from tiktok_mobile.sandbox.accounts import Disk, Registration
from tiktok_mobile.store import Store
from tiktok_mobile.store.replays import Ledger

VIDEOS = 12
DESIGN = f"""
runs = 1
n = {VIDEOS}
policies.mark = [{{ random = 0.3, watch = 1, then = ["not_interested"] }}]
[[phases]]
roles.donor = {{ policy = "mark" }}
[[phases]]
roles.marks = {{ clone = "donor", policy = "mark" }}
roles.skips = {{ clone = "donor" }}
"""
STEPS = 85
"""Roughly how many videos and replayed requests the design has."""

MAX_COMMANDS = 15

CHANCES = {
    "lost_reply": 0.1,
    "offline": 0.08,
    "crash": 0.08,
    "server_error": 0.06,
    "empty_page": 0.25,
    "rate_limit": 0.006,
    "challenge": 0.006,
    "logout": 0.006,
    "ban": 0.006,
}
UNCERTAINTIES = {"resumed", "interrupted", "restart", "refused"}


def _kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _named(family, module):
    return [process for process in family if process.cmdline()[-1:] == [f"tiktok_mobile.{module}"]]


def _fill_disk(family):
    """From now on no write of the study's own processes succeeds."""
    for process in [family[0], *_named(family, "capture.process")]:
        process.rlimit(psutil.RLIMIT_FSIZE, (0, 0))


INTERRUPTIONS = {
    "ctrl_c": lambda family: family[0].send_signal(signal.SIGINT),
    "kill": lambda family: _kill(family[:1]),
    "kill_all": _kill,
    "dead_proxy": lambda family: _kill(_named(family, "capture.process")),
    "dead_signer": lambda family: _kill(_named(family, "sandbox.signer")),
    "full_disk": _fill_disk,
}


@dataclass
class Trial:
    interruption: str
    faults: list[str]
    commands: int = 0
    landed: bool = False
    """The interruption came before the command had ended."""
    output: str = ""
    events: Counter = field(default_factory=Counter)


def run_trial(seed, folder, faults=None):
    rng = random.Random(seed)
    trial = Trial(list(INTERRUPTIONS)[seed % len(INTERRUPTIONS)], faults or rng.sample(list(CHANCES), 2))
    folder.mkdir(exist_ok=True)
    (folder / "design.toml").write_text(DESIGN)
    (folder / "tmobile.toml").write_text(
        "[sandbox.faults]\n" + "".join(f"{it} = {CHANCES[it]}\n" for it in trial.faults)
    )
    at_step = rng.randrange(18, 45) if trial.interruption == "dead_signer" else rng.randrange(STEPS)
    while _command(trial, seed, folder, at_step):
        assert trial.commands < MAX_COMMANDS, f"it doesn't finish:\n{trial.output}"
        with Study.open(folder) as study:  # the person's part
            for account in study.accounts():
                if account.record.paused and not account.record.retired:
                    account.retire() if "ban" in account.record.paused else account.resume()
    with Study.open(folder) as study:
        _compare(study, trial)
        trial.events.update(event.kind for event in study.store.events())
    return trial


def _steps(folder):
    with suppress(StudyError), Store(folder) as store:
        return store.db.value("SELECT (SELECT count(*) FROM shown) + (SELECT count(*) FROM replays)")
    return -1


def _command(trial, seed, folder, at_step):
    arguments = ["experiment", "run", folder / "design.toml", "--seed", str(seed), "--study", folder]
    trial.commands += 1
    # A shell's background job would pass on that it ignores Ctrl-C.
    command = psutil.Popen(
        [sys.executable, "-m", "tiktok_mobile", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    children, deadline = set(), time.monotonic() + 240
    while command.poll() is None:
        assert time.monotonic() < deadline or _kill([command]), f"it hangs:\n{command.stdout.read()}"
        with suppress(psutil.Error):
            if not trial.landed and _steps(folder) >= at_step:
                children.update(family := command.children(recursive=True))
                INTERRUPTIONS[trial.interruption]([command, *family])
                trial.landed = True
            elif trial.landed:
                children.update(command.children(recursive=True))
        time.sleep(0.1 if trial.landed else 0.02)
    trial.output += (output := command.communicate()[0])
    assert "Traceback" not in output, output
    # A port can't outlast its process.
    left = [it for it in psutil.wait_procs(children, timeout=0)[1] if not _ends(it)]
    assert not left, f"left behind: {left}"
    return command.returncode


def _ends(process):
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


def _tally(signals, videos=None):
    return Counter(
        (it.kind, it.channel, it.video_id, it.duration_ms)
        for it in signals
        if videos is None or it.video_id in videos
    )


def _compare(study, trial):
    store, disk, experiment = study.store, Disk(study.folder / "sandbox"), study.store.experiment()
    assert experiment.state == "done" and store.db.value("PRAGMA integrity_check") == "ok"
    assert not store.db.rows("SELECT served FROM shown WHERE served GROUP BY served HAVING count(*) > 1"), (
        "doubled"
    )
    retired = any(account.record.retired for account in study.accounts())
    for feed in experiment.feeds:
        assert (feed.state == "done" and sum(it.counted for it in feed.shown) == VIDEOS) or retired, feed.role
        account = study.account(feed.account)
        record = disk.history(account.record.device)
        _compare_viewing(study, account, feed, record)
        if started := Ledger(store.db, account.name).started():
            _compare_clone(study, account, started, record)
    shared = [path for name in ("logs", "reports") for path in (study.folder / name).rglob("*.*")]
    public = b"".join(
        [trial.output.encode(), (study.folder / "study.db").read_bytes(), *(it.read_bytes() for it in shared)]
    )
    for known in disk.load(Registration):
        assert not any(token.encode() in public for token in (known.session, known.token, known.key)), (
            "a token leaked"
        )


def _compare_viewing(study, account, feed, record):
    store = study.store
    heard = [
        it for it in map(study.codec.decode, account.recording()) if it.origin == "app" and not it.refusal
    ]
    confirmed = _tally(store.signals(account.name))
    assert confirmed == _tally(signal for it in heard for signal in it.signals), "a confirmed step was lost"
    assert not confirmed - _tally(record), "confirmed, and the platform doesn't have it"

    noted = {event.kind for event in store.events(account.name)}
    rows = store.db.rows(
        "SELECT video_id FROM shown JOIN served ON served.id = served WHERE account = ?", account.name
    )
    shown = {video for (video,) in rows}
    assert {video for kind, _, video, _ in confirmed if kind == "play"} <= shown, (
        "played, and not recorded as shown"
    )
    watched = _tally(record)
    for it in feed.shown:
        exact = it.item and any(
            watched["watch", channel, it.item.video.id, it.intended_ms] for channel in ("stats", "app_log")
        )
        assert exact or noted & (UNCERTAINTIES | {"stall", "paused"}), f"an unexplained watch time: {it}"
        for action in it.actions:
            assert action.confirmed or noted & (UNCERTAINTIES | {"paused"}), f"an unexplained action: {it}"


def _compare_clone(study, account, started, record):
    codec, fates = study.codec, Ledger(study.store.db, account.name).fates()
    steps = read_history(codec, study.account(started.source).recording()).steps[: started.requests]
    said = [codec.signals(it.request, it.endpoint, codec.open(it.request, it.endpoint), 0) for it in steps]
    # By these the replay can be told from the account's own viewing.
    videos = {it.video_id for signals in said for it in signals} - {
        item.video.id for item in study.store.served(account.name)
    }

    def sent(*states):
        return _tally(
            (it for position, fate in fates.items() if fate in states for it in said[position]), videos
        )

    assert not _tally(record, videos) - sent("accepted", "unknown"), "a replayed signal was doubled"
    assert not sent("accepted") - _tally(record, videos), "a replayed signal was lost"
    if not account.record.retired:
        assert len(fates) == len(steps) and "refused" not in fates.values(), "the clone is unfinished"
        reported = sum(event.kind == "clone_unknown" for event in study.store.events(account.name))
        assert reported == list(fates.values()).count("unknown"), "an unknown fate wasn't recorded"
