import csv
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.web_items import video_id, web_item, write_visit
from tiktok_mobile import Results
from tiktok_mobile.datasets.columns import dictionary
from tiktok_mobile.datasets.export import NAMES, export_items, rows
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Video
from tiktok_mobile.store import Store
from tiktok_mobile.tables import read_videos

CAPTIONS = ['=HYPERLINK("http://a.example")', "+1", "-1", "@a", 'two\r\nlines, "quoted" 🍜']


@pytest.fixture
def store(tmp_path, study):
    write_visit(
        tmp_path,
        "1-control",
        1,
        [web_item(n, ["=a", "b"], desc=text) for n, text in enumerate(CAPTIONS)],
        day=2,
    )
    write_visit(tmp_path, "1-experiment", 1, [web_item(9, [])], day=1)
    import_data(tmp_path / "1", study)
    with Store(study) as opened:
        yield opened


def test_the_formats_agree(tmp_path, store):
    assert [export_items(store, tmp_path / f"out.{kind}") for kind in ("jsonl", "csv", "parquet")] == [6] * 3
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert [(row["account"], row["position"], row["description"]) for row in lines] == [
        ("1-experiment", 1, "Clip 9"),
        *(("1-control", place, text) for place, text in enumerate(CAPTIONS, 1)),
    ]
    assert (lines[0]["served_at"], lines[0]["id"]) == ("2025-06-16T15:06:40.000Z", video_id(9))
    assert set(Video.__struct_fields__) < set(lines[0])
    table = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert [row | {"served_at": row["served_at"].strftime("%FT%T.000Z")} for row in table] == lines
    assert read_videos(tmp_path / "out.csv") == read_videos(tmp_path / "out.jsonl")


def test_a_spreadsheet_gets_no_formula_and_no_long_number(tmp_path, store):
    export_items(store, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert f"'{video_id(9)}" in cells
    assert not [
        cell for cell in cells if cell.startswith(tuple("=+-@")) or (cell.isdigit() and len(cell) > 11)
    ]


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.csv", "jsonl"), ("a.xlsx", None), ("a.tsv", None), ("a", "xml")]
    + [
        (f"study/{name}", None)
        for name in ("study.db", "writer.lock", "app.toml", "captures/ann/00001.flows")
    ],
)
def test_refusals(tmp_path, store, name, format):
    with pytest.raises(InputError):
        export_items(store, tmp_path / name, format)


def test_a_run_exports_what_its_report_counts(relapse_folder):
    with Store(relapse_folder) as store:
        table = [dict(zip(NAMES, row, strict=True)) for row in rows(store)]
        feeds = Results(store).report().feeds
    assert [row["served_at"] for row in table] == sorted(row["served_at"] for row in table)
    assert {row["shown"] for row in table} == {True, False}
    for feed in feeds:
        own = [row for row in table if (row["account"], row["phase"]) == (feed.account, feed.phase)]
        counted = [row for row in own if row["counted"]]
        assert (len(counted), sum(bool(row["on_topic"]) for row in counted)) == (
            feed.videos - feed.gaps,
            feed.on_topic,
        )


def test_the_manual_has_the_data_dictionary():
    assert dictionary() in (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")
