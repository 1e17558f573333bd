"""Classifies each video once, as it is served, so that its label is waiting when it is shown."""

import threading
from collections.abc import Iterable

from tiktok_mobile.records import Video
from tiktok_mobile.store import Store
from tiktok_mobile.topics import Classifier

BATCH = 16
"""Few enough that one account's page doesn't wait long behind the others'."""


class Labeller:
    """Without a classifier, every label is unknown at once."""

    def __init__(self, store: Store, classifier: Classifier | None) -> None:
        self._store, self._classifier = store, classifier
        known = store.labels(classifier.key) if classifier else {}
        self._labels = {video: label.on_topic for video, label in known.items()}
        self._pending: dict[str, Video] = {}
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._closed = False
        self._worker = threading.Thread(target=self._work, name="labeller", daemon=True)
        self._worker.start()

    def submit(self, videos: Iterable[Video]) -> None:
        with self._changed:
            unknown = {video.id: video for video in videos if self._labels.get(video.id) is None}
            if unknown and self._classifier:
                self._pending |= unknown
                self._changed.notify_all()

    def label(self, video: Video, seconds: float | None) -> bool | None:
        """None if the classifier doesn't know, or doesn't answer in that time."""
        with self._changed:
            if video.id not in self._labels:
                self.submit([video])
            self._changed.wait_for(lambda: video.id not in self._pending or self._failure, seconds)
            self._check()
            return self._labels.get(video.id)

    def catch_up(self, seconds: float | None = None) -> None:
        """Wait for all that has been submitted so far."""
        with self._changed:
            wanted = set(self._pending)
            self._changed.wait_for(lambda: wanted.isdisjoint(self._pending) or self._failure, seconds)
            self._check()

    def _check(self) -> None:
        if self._failure:
            raise self._failure

    def _work(self) -> None:
        while self._classifier:
            with self._changed:
                self._changed.wait_for(lambda: self._pending or self._closed)
                if self._closed:
                    return
                batch = list(self._pending.values())[:BATCH]
            try:
                answers = self._classifier.classify(batch)
                labels = {video.id: label for video, label in zip(batch, answers, strict=True)}
                self._store.add_labels(self._classifier.key, labels)
            except Exception as error:  # raised again in whichever account waits for a label
                labels, self._failure, self._closed = {}, error, True
            with self._changed:
                for video, label in labels.items():
                    self._labels[video] = label.on_topic
                    del self._pending[video]
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._worker.join()
