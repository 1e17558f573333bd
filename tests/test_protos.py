import re

import pytest

from tiktok_mobile.errors import InputError
from tiktok_mobile.protos import compile_protos

FEED = 'syntax = "proto2"; import "parts/item.proto"; message Feed { repeated Item items = 1; }'
ITEM = """syntax = "proto2"; import "google/protobuf/duration.proto";
message Item { optional google.protobuf.Duration length = 1; }"""


@pytest.mark.parametrize("target", [".", "feed.proto"])
def test_imports_come_before_the_files_that_need_them(tmp_path, target):
    folder = tmp_path / "my schéma 14:00"
    (folder / "parts").mkdir(parents=True)
    (folder / "feed.proto").write_text(FEED, encoding="utf-8-sig")
    (folder / "parts/item.proto").write_text(ITEM)
    names = [file.name for file in compile_protos(folder / target).file]
    assert names == ["google/protobuf/duration.proto", "parts/item.proto", "feed.proto"]


def test_a_mistake_is_reported_in_protocs_words(tmp_path, capfd):
    (tmp_path / "bad.proto").write_text('syntax = "proto2";\nmessage A { optional B b = 1; }')
    with pytest.raises(InputError, match=re.escape('bad.proto:2:22: "B" is not defined')):
        compile_protos(tmp_path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("target", [".", "missing.proto"])
def test_no_proto_file(tmp_path, target):
    with pytest.raises(InputError, match=r"There is no \.proto file"):
        compile_protos(tmp_path / target)
