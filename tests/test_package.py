import json
import re
from pathlib import Path

import msgspec

import tiktok_mobile
from tiktok_mobile import Results


def test_every_public_name_loads_is_typed_and_is_in_the_manual():
    source = Path(tiktok_mobile.__file__).read_text()
    manual = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    assert sorted(re.findall(r"import (\w+) as", source)) == tiktok_mobile.__all__
    for name in tiktok_mobile.__all__:
        assert getattr(tiktok_mobile, name).__name__ == name
        assert re.search(rf"`{name}\b", manual), name


def test_results_give_what_the_commands_do(relapse_copy, tmobile, tmp_path):
    with Results.open(relapse_copy) as results:
        compared = results.compare("watch-topic", "baseline")
        assert results.export(tmp_path / "items.csv") == results.export_bundle(tmp_path / "all.zip") > 780
        assert results.check() == []
    printed = tmobile("compare", "watch-topic", "baseline", "--json").stdout
    assert json.loads(printed) == json.loads(msgspec.json.encode(compared))
