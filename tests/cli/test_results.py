import json
from pathlib import Path

from typer.testing import CliRunner

from tests.report.studies import fill
from tiktok_mobile.cli import app
from tiktok_mobile.store import Store


def report(folder, *options):
    result = CliRunner().invoke(app, ["report", "--study", str(folder), *options], catch_exceptions=False)
    assert result.exit_code == 0
    assert Path(result.stderr.removeprefix("Report: ").strip()).is_file()
    return result.stdout


def test_the_table_and_the_json_agree_while_a_writer_holds_the_study(tmp_path):
    with Store.open_or_create(tmp_path, simulated=True) as store:
        fill(store, "aa", topic="fitness", runs=1, n=10)
        fill(store, "aa", {(1, "a-1"): 9}, topic="[red]\x1b[2Jtea", runs=1, n=10)
        text, result = report(tmp_path), json.loads(report(tmp_path, "--json", "--all-topics"))
    assert (result["simulated"], result["experiment"]) == (True, 2)
    assert [other["topic"] for other in result["others"]] == ["fitness"]
    row = {"run": 1, "phase": 1, "role": "a-1", "account": "e2-1-a-1", "videos": 10, "on_topic": 10}
    assert result["feeds"][0].items() >= row.items()

    assert text.startswith("SIMULATED")
    assert ["1", "a-1", "1", "10", "10", "100.0%"] in [line.split()[:6] for line in text.splitlines()]
    assert "[red]" in text and "\x1b" not in text
