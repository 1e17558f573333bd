import pytest

from tests.web_items import START, items, video_id, web_item, write_lines, zeeschuimer
from tiktok_mobile.datasets.importing import import_data


def inside_out(line):
    return line["data"] | {"__import_meta": {key: value for key, value in line.items() if key != "data"}}


@pytest.mark.parametrize(("format", "shape"), [("zeeschuimer", dict), ("4cat", inside_out)])
def test_only_for_you_in_time_order(tmp_path, study, exported, format, shape):
    lines = [
        zeeschuimer(web_item(3), START + 9),
        zeeschuimer(web_item(1, author="maker", nickname="Maker"), path="/foryou"),
        zeeschuimer(web_item(2)),
        zeeschuimer(web_item(2)),
        zeeschuimer(web_item(7), path="/api/search/item/full/", page="/search?q=soup"),
        zeeschuimer(web_item(8), path="/api/post/item_list/", page="/foryou"),
        zeeschuimer(web_item(9), path="/@maker/video/9", page="/@maker/video/9"),
        zeeschuimer(web_item(10), path="/") | {"source_platform": "instagram.com"},
    ]
    outcome = import_data(write_lines(tmp_path / "my feed.ndjson", map(shape, lines)), study)
    assert (outcome.formats, outcome.accounts, outcome.left_out.total()) == ([format], ["my-feed"], 4)
    assert exported("id") == [video_id(number) for number in (1, 2, 2, 3)]
    assert exported("nickname")[0] == "Maker"


def test_a_file_as_windows_saves_it_and_cut_off(tmp_path, study):
    path = write_lines(tmp_path / "a.json", map(zeeschuimer, items(0, 3)))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n")[:-40])
    outcome = import_data(path, study)
    assert (outcome.items, [bad.where for bad in outcome.bad]) == (2, ["a.json, line 5"])
