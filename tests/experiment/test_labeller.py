import threading
from contextlib import closing

import pytest

from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.labeller import Labeller
from tiktok_mobile.records import Label, Video
from tiktok_mobile.store import Store


class Slow:
    """Answers once it is let go. A video's description is its answer."""

    key = "slow"

    def __init__(self):
        self.go, self.asked = threading.Event(), []

    def classify(self, videos):
        self.go.wait()
        self.asked += [video.id for video in videos]
        if any(video.description == "fail" for video in videos):
            raise InputError("the model is gone")
        return [Label({"yes": True, "no": False}.get(video.description)) for video in videos]


@pytest.fixture
def store(tmp_path):
    with Store.open_or_create(tmp_path, simulated=True) as opened:
        yield opened


def test_a_late_label_is_unknown_and_each_video_is_asked_once(store):
    classifier, videos = Slow(), [Video("1", "yes"), Video("2", "no")]
    with closing(Labeller(store, classifier)) as labeller:
        labeller.submit(videos * 2)
        assert labeller.label(videos[0], 0.01) is None
        classifier.go.set()
        assert [labeller.label(video, None) for video in videos] == [True, False]
    with closing(Labeller(store, classifier)) as resumed:
        resumed.submit(videos)
        assert resumed.label(videos[1], None) is False
    assert classifier.asked == ["1", "2"]


def test_a_classifiers_failure_reaches_whoever_waits(store):
    (classifier := Slow()).go.set()
    with closing(Labeller(store, classifier)) as labeller, pytest.raises(InputError, match="model is gone"):
        labeller.label(Video("1", "fail"), None)
