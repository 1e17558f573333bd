import gzip
import io
import json
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from openpyxl import Workbook

from tiktok_mobile import tables
from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Video
from tiktok_mobile.tables import read_rows, read_videos, safe_cell, write_csv

ID = "7441845498747316697"
VIDEO = Video(ID, "Crêpes, twice", ("food", "easy"), ("thin crêpes",), play_count=358200, is_ad=True)
HEADER = "id,description,hashtags,suggested_words,play_count,is_ad"
RECORD = {**structs.asdict(VIDEO), "category": "cooking"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "videos"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORD),
        "\ufeff\r\n"
        + json.dumps(RECORD | {"id": int(ID), "nickname": None, "signature": float("nan")})
        + "\r\n\r\n",
        json.dumps([RECORD], indent=2).replace("description", "caption"),
        gzip.compress(json.dumps(RECORD).encode(), mtime=0),
        f'{HEADER}\n{ID},"Crêpes, twice","food, easy",thin crêpes,358200,true\n',
        f'{HEADER},like_count\n{ID},"Crêpes, twice",food easy,thin crêpes,3.582e+05,TRUE,NA\n',
        f"""{HEADER}\n{ID},"Crêpes, twice","['food', 'easy']",['thin crêpes'],358200.0,True\n""",
        f'{HEADER}\r{ID},"Crêpes, twice","[""food"",""easy""]",thin crêpes,"358,200",1\r',
        f"\ufeffsep=;\r\nMy videos\r\n{HEADER.replace(',', ';').replace('_', ' ').title()};;\r\n;;\r\n"
        f"'{ID};Crêpes, twice;#food #easy;thin crêpes;358.200;WAHR;;\r\n",
        f"{HEADER}\n".replace(",", "\t") + f"{ID}\tCrêpes, twice\tfood|easy\tthin crêpes\t358 200\tyes",
    ],
    ids=range(10),
)
def test_a_record_reads_the_same_however_it_was_saved(saved, content):
    assert read_videos(saved(content)) == [VIDEO]


def test_a_workbook_is_read_from_the_sheet_that_has_the_header(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    sheet.append(HEADER.split(","))
    sheet.append([ID, "Crêpes, twice", "food easy", "thin crêpes", 358200, True])
    book.save(tmp_path / "videos.xlsx")
    assert read_videos(str(tmp_path / "videos.xlsx")) == [VIDEO]


def test_a_dash_is_standard_input_and_rows_keep_other_columns(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(RECORD).encode())))
    assert [row.cells["category"] for row in read_rows(tables.STDIN)] == ["cooking"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,description\n7.44185E+18,x", "line 2: id .* rounded"),
        ('{"id": 7.4e18}', "rounded"),
        ('{"id": "1"}\n\n{"id": "2", ', "line 3: not valid JSON"),
        ('{"id": "1"}\n3', "line 2: a record is an object"),
        ('{"id": ' + "[" * 100_000, "too deep"),
        ('{"description": "x"}', "no id"),
        ('{"id": "1", "description": {}}', "should be text"),
        ("video,description\n1,x", "no column named id"),
        ("id,description,Description\n1,x,y", "two columns"),
        ('id,description\n1,"a\nb"\n2,soup, hot', "line 4: more cells"),
        ('id,description\n1,"soup\n2,stew\n', "line 2: .* quotation marks"),
        ("id,play_count\n1,1.2M", "whole number"),
        ("id,description\n1,crêpe".encode("cp1252"), "not UTF-8"),
        (gzip.compress(b"id\n1")[:-5], "damaged gzip"),
        (b"PK\x03\x04 and no more", "no Excel workbook"),
    ],
    ids=range(15),
)
def test_a_mistake_is_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_videos(saved(content))


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(tables.rows, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read_videos(saved(gzip.compress(b" " * 2000)))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", ID])
def test_a_spreadsheet_can_neither_run_nor_round_a_cell(text):
    assert safe_cell(text) == f"'{text}"


texts = st.text("=+-@'\",;|[]#\n\r\t aé1😀", max_size=14).filter(str.strip)


@given(texts, st.lists(texts, max_size=3))
def test_what_is_written_is_read_back(saved, description, suggested):
    video = Video(ID, description, suggested_words=tuple(suggested))
    write_csv(path := saved(""), Video.__struct_fields__, [structs.astuple(video)])
    assert read_videos(path) == [video]


@given(
    st.sampled_from(["", "id,hashtags,like_count\n", '{"id":1,"hashtags":', "PK\x03\x04"]),
    st.text('{}[]",;:\n\r\0\\ 1e.id', max_size=30),
)
def test_any_file_gives_videos_or_our_error(saved, start, rest):
    with suppress(InputError):
        assert all(video.id for video in read_videos(saved(start + rest)))


@pytest.mark.parametrize("last", ["Total,3", "2 videos,", "7008453804796720000.0,", f"3,{10**19}"])
def test_a_row_that_is_no_video_is_refused(saved, last):
    with pytest.raises(InputError, match="line 4"):
        read_videos(saved(f"id,play_count\n1,1\n2,2\n{last}\n"))


def test_a_fence_is_no_video_and_half_an_emoji_loses_none(saved):
    assert read_videos(saved("```csv\nid,description\n1,soup\n```\n")) == [Video("1", "soup")]
    assert read_videos(saved(r'{"id": "1", "description": "soup \ud83c"}')) == [Video("1", "soup ?")]


def test_captions_under_an_unknown_name_are_not_taken_as_empty(saved):
    with pytest.raises(InputError, match=r"\['titel'\], rename"):
        read_videos(saved("id,Titel\n1,Suppe\n"))
