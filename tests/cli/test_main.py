"""What every command shares: its streams, its paths and its failures."""

import json
import os
import subprocess
import sys

import pytest

from tests.report.studies import fill
from tiktok_mobile import Study
from tiktok_mobile.cli import main
from tiktok_mobile.errors import InputError
from tiktok_mobile.store import Store


@pytest.fixture
def study(tmp_path):
    with Store.open_or_create(tmp_path / "study", simulated=True) as store:
        fill(store, "aa", runs=1, n=3)
    return tmp_path / "study"


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_closed_streams_lose_nothing(study):
    def shell(line):
        command = ["sh", "-c", f'"$0" -u -m tiktok_mobile {line}', sys.executable]
        return subprocess.run(command, cwd=study.parent, capture_output=True, encoding="utf-8")

    assert shell("--version >&-").returncode == 0
    assert json.loads(shell("export --out a.csv --json 2>&-").stdout)["items"] == 12
    assert shell("report | true").stderr.startswith("Report: ")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("fetch-feed --study study/study.db", "where a folder is needed"),
        ("export --out study", "is a folder"),
        ("export --bundle --out items.csv", "*.zip"),
        ("export --out items.xlsx", "a spreadsheet opens csv"),
        ("--study study report", "after the command"),
        ("export --account caf\udce9", "not UTF-8"),
        ("decode study", "a folder or a pipe"),
        ("account add ann --region Germany", "two-letter"),
    ],
)
def test_a_mistake_is_named(study, monkeypatch, capsys, args, message):
    monkeypatch.chdir(study.parent)
    monkeypatch.setattr(sys, "argv", ["tmobile", *args.split()])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit, match="1"):
        main()
    assert message in capsys.readouterr().err


def test_a_refused_command_leaves_no_new_study_and_takes_no_old_one(tmp_path, study):
    for folder in (tmp_path / "new", study):
        with pytest.raises(InputError, match="no world"), Study.open(folder) as opened:
            opened.run("aa", topic="cooking", world="moon")
    assert list(tmp_path.iterdir()) == [study]
    assert (study / "study.db").exists()


def test_the_command_imports_nothing_heavy_to_start():
    code = "import sys, tiktok_mobile.cli; print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "typer" in loaded and not loaded & {"numpy", "pydantic", "msgspec", "rich", "mitmproxy", "sqlite3"}
