"""`tmobile classify` and `tmobile label`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiktok_mobile.cli.common import (
    DEFAULT_STUDY,
    BackendOption,
    JsonOption,
    KeywordsOption,
    StudyOption,
    TopicOption,
    note,
    print_json,
    print_lines,
)
from tiktok_mobile.errors import InputError

if TYPE_CHECKING:
    from tiktok_mobile.datasets.labelling import Score
    from tiktok_mobile.topics import ClassifierSettings

app = typer.Typer()

Url = Annotated[str | None, typer.Option(help="For openai: the endpoint, as http://127.0.0.1:8080/v1.")]
Model = Annotated[str | None, typer.Option(help="For openai: the model's name.")]


@app.command()
def classify(
    file: Annotated[
        Path, typer.Argument(help="Video records as JSON Lines, CSV or Excel; - is standard input.")
    ],
    topic: TopicOption,
    keywords: KeywordsOption = None,
    classifier: BackendOption = None,
    url: Url = None,
    model: Model = None,
    study: StudyOption = DEFAULT_STUDY,
    _: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Say whether each video is on a topic. It prints JSON Lines: id, on_topic, score."""
    from tiktok_mobile.datasets import relabelling
    from tiktok_mobile.store import Store
    from tiktok_mobile.store.database import FILE_NAME
    from tiktok_mobile.tables import read_videos
    from tiktok_mobile.topics import load_topic, open_classifier

    wanted, settings = load_topic(topic or "", keywords), _settings(study, classifier, url, model)
    videos = read_videos(file)
    with ExitStack() as held:
        judge = held.enter_context(closing(open_classifier(wanted, settings)))
        remember = settings.backend == "openai" and (study / FILE_NAME).exists()
        store = held.enter_context(Store(study, write=True)) if remember else None
        answers = []
        for video, label in zip(videos, relabelling.classify(judge, videos, store), strict=True):
            print_lines([{"id": video.id, "on_topic": label.on_topic, "score": label.score}])
            answers.append(label.on_topic)
    note(
        f"{answers.count(True)} of {len(videos)} videos on topic, {answers.count(None)} unknown ({judge.key})."
    )


@app.command()
def label(
    sheets: Annotated[
        list[Path] | None, typer.Argument(help="Filled-in sheets, or folders of them, to score.")
    ] = None,
    raters: Annotated[str, typer.Option(help='How many raters, or their names as "ana, ben".')] = "4",
    n: Annotated[int, typer.Option("--n", min=1, help="Videos in the sample.")] = 300,
    seed: Annotated[int, typer.Option(help="Fixes the sample.")] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The sheets' folder, if not in the study.")
    ] = None,
    score: Annotated[
        bool, typer.Option("--score", help="Read the sheets back and score the classifier.")
    ] = False,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="Label the videos again with --classifier.")
    ] = False,
    original: Annotated[
        bool, typer.Option("--original", help="Undo --relabel: count with the labels that drove actions.")
    ] = False,
    classifier: BackendOption = None,
    url: Url = None,
    model: Model = None,
    experiment: Annotated[
        int | None, typer.Option(metavar="ID", help="Not the latest experiment but this one.")
    ] = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Check the classifier against people. It draws a blind sheet for each rater, then scores their answers."""
    from tiktok_mobile.datasets import labelling, relabelling
    from tiktok_mobile.store import Store
    from tiktok_mobile.topics import open_classifier

    score = score or bool(sheets)
    if relabel + original + score > 1:
        raise InputError("Give --relabel or --original first, then --score in a second command.")
    if (classifier or url or model) and not relabel:
        raise InputError("Add --relabel to label the study again with that classifier.")
    result: object
    with Store(study, write=score or relabel or original) as store:
        chosen = store.experiment(experiment)
        folder = out or labelling.sheet_folder(store, chosen)
        if relabel:
            settings = _settings(study, classifier, url, model)
            with closing(open_classifier(labelling.topic_of(chosen), settings)) as judge:
                note(f"Labelling experiment {chosen.id} with {judge.key}.")
                result = done = relabelling.relabel(store, chosen, judge)
            text = (
                f"{done.on_topic} of {done.videos} videos on topic, {done.unknown} unknown; {done.changed} differ "
                "from the labels that drove actions.\n`tmobile report` now uses the new labels."
            )
        elif original:
            labelling.topic_of(chosen)  # raises if it has no labels
            store.set_analysis_classifier(chosen.id, None)
            result = {"simulated": store.simulated, "classifier": chosen.classifier}
            text = f"`tmobile report` now uses the labels that drove actions ({chosen.classifier})."
        elif score:
            result = scored = labelling.score_sheets(store, chosen, sheets or [folder] * folder.exists())
            text = _describe(scored)
        else:
            paths = labelling.draw_sheets(chosen, folder, labelling.rater_names(raters), n, seed)
            result = {"simulated": store.simulated, "sheets": [str(path) for path in paths]}
            text = "\n".join(map(str, paths))
            note("Have each rater fill in on_topic with yes or no, alone. Then add --score to this command.")
    if as_json:
        print_json(result)
    else:
        print("SIMULATED: sandbox videos, not TikTok's.\n" * store.simulated + text)


def _settings(study: Path, backend: str | None, url: str | None, model: str | None) -> "ClassifierSettings":
    from tiktok_mobile.study.settings import load_settings

    settings = load_settings(study).classifier.changed(backend=backend, url=url, model=model)
    if (url or model) and settings.backend != "openai":
        raise InputError("--url and --model are for a chat model. Add --classifier openai.")
    return settings


def _describe(score: "Score") -> str:
    def figure(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.3f}"

    lines = [
        f"Topic {score.topic}, classifier {score.classifier}",
        "Answers: " + ", ".join(f"{rater} {count}" for rater, count in score.raters.items()),
        f"{score.videos} videos; left out: {score.ties} tied, {score.unknown} with an unknown label",
        f"Fleiss' kappa: {figure(score.kappa)}",
        "",
        "Against the majority  Accuracy  Precision  Recall     F1",
    ]
    for name, it in (("In the sample", score.sample), ("Weighted to feeds", score.feeds)):
        if it:
            accuracy, precision, recall, f1 = map(figure, (it.accuracy, it.precision, it.recall, it.f1))
            lines.append(f"{name:20}{accuracy:>10}{precision:>11}{recall:>8}{f1:>7}")
    return "\n".join(lines)
