import json

from tests.web_items import items, video_id, write_visit


def test_import_check_compare_export(tmp_path, tmobile):
    write_visit(tmp_path, "9-control", 1, [*items(0, 4), {}])
    for visit in (1, 2):
        write_visit(tmp_path, "9-experiment", visit, items(2, 6), user=2)
    assert "item 5: the item has no id" in tmobile("import", "9").stdout
    assert "9-experiment: Run 2 duplicates run 1" in tmobile("check", "--strict", status=3).stdout
    result = json.loads(
        tmobile("compare", "9-control", "9-experiment", "--tags", "#soup, x", "--json").stdout
    )
    assert (result["video_jaccard"], result["persona"], result["noise"]) == (1 / 3, ["soup", "x"], None)
    first = json.loads(tmobile("export").stdout.splitlines()[0])
    assert (first["account"], first["id"]) == ("9-control", video_id(0))
    assert "no file or folder" in tmobile("import", "nowhere", status=1).stderr
