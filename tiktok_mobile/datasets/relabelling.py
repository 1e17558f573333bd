"""Running a classifier over many videos: a file's, or those of a finished experiment."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from tiktok_mobile.datasets.labelling import shown_videos
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Experiment, Label, Video
from tiktok_mobile.store import Store
from tiktok_mobile.topics import Classifier
from tiktok_mobile.topics.topic import digest

BATCH = 64


class Relabelling(Struct):
    simulated: bool
    classifier: str
    videos: int
    on_topic: int
    unknown: int
    changed: int
    """Videos whose new label differs from the one that drove actions."""


def relabel(store: Store, experiment: Experiment, classifier: Classifier) -> Relabelling:
    """Make the classifier's labels the ones that analysis uses. Those that drove actions stay as they are."""
    if experiment.state != "done":
        raise StudyError(f"Experiment {experiment.id} isn't finished. Repeat its command to finish it first.")
    videos = shown_videos(experiment)
    labels = dict(zip(videos, _remembered(store, classifier, list(videos.items())), strict=True))
    answers = Counter(label.on_topic for label in labels.values())
    if answers[None] == len(labels):
        raise InputError(
            "The classifier gave no usable answer, so the labels stay. Check its model and time-out."
        )
    store.set_analysis_classifier(experiment.id, classifier.key)
    before = store.labels(experiment.classifier or "")
    changed = sum(labels[key].on_topic not in (None, before[key].on_topic) for key in labels.keys() & before)
    return Relabelling(store.simulated, classifier.key, len(videos), answers[True], answers[None], changed)


def classify(classifier: Classifier, videos: Sequence[Video], store: Store | None = None) -> Iterator[Label]:
    """Labels as they come. A store keeps them by content, since a file's ids needn't be the platform's."""
    if store:
        return _remembered(
            store, classifier, [(f"{it.id}@{digest(structs.astuple(it))}", it) for it in videos]
        )
    batches = (videos[at : at + BATCH] for at in range(0, len(videos), BATCH))
    return (label for batch in batches for label in classifier.classify(batch))


def _remembered(store: Store, classifier: Classifier, videos: Sequence[tuple[str, Video]]) -> Iterator[Label]:
    """Each batch is stored as it ends, so an interruption loses few answers that were paid for."""
    known = store.labels(classifier.key)
    for at in range(0, len(videos), BATCH):
        batch = videos[at : at + BATCH]
        asked = {key: video for key, video in batch if key not in known}
        answers = dict(zip(asked, classifier.classify(list(asked.values())), strict=True))
        store.add_labels(classifier.key, answers)
        known |= answers
        yield from (known[key] for key, _ in batch)
