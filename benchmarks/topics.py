"""Quality and speed of the classifiers, beside three baselines.

python -m benchmarks.topics [LABELLED]

LABELLED is JSON Lines of video records, each with `labels`: topic to true, false or null. Without it, only
speed is measured, on the sandbox's invented videos.
"""

import re
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.harness import print_table, time_call
from tiktok_mobile.analysis.agreement import confusion
from tiktok_mobile.records import Video
from tiktok_mobile.sandbox.catalogue import load_catalogue
from tiktok_mobile.tables import read_rows, to_video
from tiktok_mobile.topics import ClassifierSettings, Topic, load_topic, open_classifier
from tiktok_mobile.topics.local import LocalClassifier
from tiktok_mobile.topics.subjects import common_subjects

KEYWORDS = {
    "cooking": None,
    "fitness": None,
    "pets": "pets, dogs, cats",
    "gaming": "gaming, video games",
    "politics": "politics, elections, government",
    "cars": "cars, driving, automotive",
    "beauty": "makeup, skincare, beauty",
    "travel": "travel, tourism, vacation",
}
FOLDS = 5
PAGE = 8


class Cosine:
    """The usual recipe: all-MiniLM-L6-v2 in ONNX Runtime, on the whole text, in batches of similar length."""

    def __init__(self) -> None:
        repository = "Xenova/all-MiniLM-L6-v2"
        self.session = onnxruntime.InferenceSession(hf_hub_download(repository, "onnx/model.onnx"))
        self.tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
        self.tokenizer.enable_padding()

    def embed(self, texts: list[str]) -> np.ndarray:
        vectors, order = np.empty((len(texts), 384)), np.argsort([len(text) for text in texts])
        for batch in np.array_split(order, -(-len(texts) // 16)):
            encoded = self.tokenizer.encode_batch([texts[at] for at in batch])
            ids, mask = np.array([it.ids for it in encoded]), np.array([it.attention_mask for it in encoded])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            vectors[batch] = (self.session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def classify(self, videos: list[Video]) -> np.ndarray:
        return self.embed([whole_text(video) for video in videos])


def whole_text(video: Video) -> str:
    parts = (video.description, *video.hashtags, *video.suggested_words, video.nickname, video.signature)
    return " ".join(parts).lower()


def measure(truth: np.ndarray, found: np.ndarray):
    return confusion(dict(enumerate(truth.tolist())), dict(enumerate(found.tolist())))


def best_threshold(pairs: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """The one with the highest mean F1 over (truth, scores) pairs."""
    return max(np.arange(0.1, 0.95, 0.02), key=lambda at: sum(measure(y, s >= at).f1 for y, s in pairs))


def scores(classifier, videos: list[Video]) -> np.ndarray:
    return np.array([label.score for label in classifier.classify(videos)])


def without_subject(topic: Topic) -> LocalClassifier:
    """As if the list of common subjects had never heard of the topic."""
    named = {topic.name, *topic.keywords}
    return LocalClassifier(topic, [it for it in common_subjects() if not named & set(it.names)])


def quality(videos: list[Video], labels: list[dict], cosine: Cosine) -> None:
    topics = [load_topic(name, keywords) for name, keywords in KEYWORDS.items() if name in labels[0]]
    embedded, rows, local, plain = cosine.classify(videos), {}, {}, {}
    for topic in topics:
        known = np.array([it[topic.name] is not None for it in labels])
        truth = np.array([bool(it[topic.name]) for it in labels])[known]
        kept = [video for video, keep in zip(videos, known, strict=True) if keep]
        local[topic] = truth, scores(open_classifier(topic, ClassifierSettings()), kept)
        plain[topic] = truth, embedded[known] @ cosine.embed([", ".join(topic.keywords)])[0]
        tags = {keyword.replace(" ", "") for keyword in topic.keywords}
        rows[topic] = {
            "Exact hashtags": np.array([bool(tags & set(it.hashtags)) for it in kept]),
            "Keyword substrings": np.array(
                [bool(re.search("|".join(topic.keywords), whole_text(it))) for it in kept]
            ),
            "`keywords`": scores(open_classifier(topic, ClassifierSettings(backend="keywords")), kept) > 0,
            "`local`": local[topic][1] >= 0.5,
            "`local`, the topic's subjects removed": scores(without_subject(topic), kept) >= 0.5,
        }
    for topic in topics:
        for name, method in (("`local`", local), ("MiniLM cosine", plain)):
            others = [pair for other, pair in method.items() if other != topic]
            rows[topic][f"{name}, threshold from the other topics"] = method[topic][1] >= best_threshold(
                others
            )
        rows[topic][f"`local`, threshold from {FOLDS}-fold cross-validation"] = held_out(local, topic)
    names = [topic.name for topic in topics]
    table = [
        [name, *(f"{measure(local[it][0], rows[it][name]).f1:.2f}" for it in topics)] for name in rows[topic]
    ]
    print_table(f"F1 on {len(videos)} videos", ["Method", *names], table)
    header = [
        "Topic",
        "Positives",
        "Precision",
        "Recall",
        "F1, 95% bootstrap interval",
        "False alarms in 1,000",
    ]
    print_table("`local`", header, [[it.name, *detail(*local[it])] for it in topics])


def held_out(pairs: dict, topic: Topic) -> np.ndarray:
    found = np.empty(len(pairs[topic][0]), bool)
    for fold in range(FOLDS):
        rest = [tuple(np.delete(it, np.s_[fold::FOLDS]) for it in pair) for pair in pairs.values()]
        found[fold::FOLDS] = pairs[topic][1][fold::FOLDS] >= best_threshold(rest)
    return found


def detail(truth: np.ndarray, score: np.ndarray) -> list[object]:
    draws = np.random.default_rng(0).integers(len(truth), size=(1000, len(truth)))
    resampled = [measure(truth[it], score[it] >= 0.5).f1 for it in draws if truth[it].any()]
    low, high = np.quantile(resampled, [0.025, 0.975])
    table = measure(truth, score >= 0.5)
    interval, alarms = f"{low:.2f} to {high:.2f}", f"{1000 * np.mean(score[~truth] >= 0.5):.1f}"
    return [truth.sum(), f"{table.precision:.2f}", f"{table.recall:.2f}", interval, alarms]


def speed(videos: list[Video], cosine: Cosine) -> None:
    methods = {"MiniLM cosine": lambda: cosine}
    for backend in ("local", "keywords"):
        methods[f"`{backend}`"] = lambda it=backend: open_classifier(
            load_topic("cooking"), ClassifierSettings(backend=it)
        )
    rows = []
    for name, start in methods.items():
        bulk, paged = start(), start()  # each starts with no word remembered
        whole = time_call(lambda it=bulk: it.classify(videos))
        pages = [
            1000 * time_call(lambda it=paged, at=at: it.classify(videos[at : at + PAGE])).seconds
            for at in range(0, min(len(videos), 50 * PAGE), PAGE)
        ]
        per_video = 1000 * whole.cpu_seconds / len(videos)
        rows.append([name, len(videos) / whole.seconds, per_video, np.median(pages), max(pages)])
    header = ["Method", "Videos/s", "CPU ms a video", "Page of 8: median ms", "Slowest page, ms"]
    print_table(f"API, {len(videos)} videos", header, rows)


def main() -> None:
    cosine = Cosine()
    if len(sys.argv) > 1:
        rows = list(read_rows(Path(sys.argv[1])))
        videos = [to_video(row) for row in rows]
        quality(videos, [row.cells["labels"] for row in rows], cosine)
    else:
        videos = [item.video for item in load_catalogue().items[::3]]
    speed(videos, cosine)


if __name__ == "__main__":
    main()
