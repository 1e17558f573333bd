import json
from pathlib import Path


def test_classify_prints_a_line_for_each_video_by_the_studys_classifier(tmobile, tmp_path):
    (tmp_path / "videos.csv").write_text("id,description\n1,#speedchess\n2,soup\n")
    (tmp_path / "tmobile.toml").write_text('[classifier]\nbackend = "keywords"')
    done = tmobile("classify", "videos.csv", "--topic", "chess", "--keywords", "chess", "--study", ".")
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"id": "1", "on_topic": True, "score": 1},
        {"id": "2", "on_topic": False, "score": 0},
    ]


def test_label_draws_scores_and_relabels(tmobile, relapse_copy):
    study = ("--study", relapse_copy)
    drawn = json.loads(tmobile("label", "--raters", "2", "--n", "10", "--json", *study).stdout)
    for sheet in map(Path, drawn["sheets"]):
        sheet.write_bytes(sheet.read_bytes().replace(b",fitness,,", b",fitness,yes,"))
    heading, *_, sample, _ = tmobile("label", "--score", *study).stdout.splitlines()
    assert heading.startswith("SIMULATED")
    assert sample.split()[-4:] == ["0.500", "1.000", "0.500", "0.667"]
    assert "0 differ" in tmobile("label", "--relabel", "--classifier", "keywords", *study).stdout
    assert "--relabel" in tmobile("label", "--classifier", "keywords", *study, status=1).stderr


def test_the_original_labels_come_back_without_their_classifier(tmobile, relapse_copy):
    def counts():
        return json.loads(tmobile("report", "--json", "--study", relapse_copy).stdout)["feeds"]

    before = counts()
    tmobile("label", "--relabel", "--classifier", "local", "--study", relapse_copy)
    assert counts() != before
    tmobile("label", "--original", "--study", relapse_copy)
    assert counts() == before
