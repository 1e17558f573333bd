"""A case for every command and public call. Names of the package load on first use, so a call bears only its own."""

from functools import partial
from importlib import import_module
from pathlib import Path

import tiktok_mobile as tm
from benchmarks import baselines, inputs
from benchmarks.cases import Baseline, Call, Command, Scene, Table

SMALL = "--topic fitness --runs 1 --n N --classifier keywords --study"


def replay(at: Scene):
    study = at.study()
    return partial(tm.Clone(study.account("donor")).replay, study.account("copy"))


def release(at: Scene):
    account = at.account("copy")
    account.fetch_feed(1)
    return account.release


def classify(at: Scene):
    classifier = tm.open_classifier(tm.load_topic("cooking"), tm.ClassifierSettings())
    at.callback(classifier.close)
    return partial(classifier.classify, tm.read_videos(Path("videos.jsonl")))


def feeds(at: Scene) -> list[list]:
    """The items of each account."""
    items = {}
    for feed in at.results().experiment().feeds:
        items.setdefault(feed.account, []).extend(shown.item for shown in feed.shown)
    return list(items.values())


def wire():
    return import_module("tiktok_mobile.wire")


def recovered():
    return wire().recover(Path("app.apk"))


TABLES = {
    "start": Table(
        "Without a size",
        "The first three are the best of five.",
        None,
        [
            Command("--help", Baseline("Importing typer", baselines.import_typer), repeat=5),
            Command("--version", repeat=5),
            Command("experiment list", repeat=5),
            Command("doctor"),
            Command("doctor --client web"),
            Command("init --rehearse --study rehearsal"),
            Command("doctor --study rehearsal"),
            Command("profile dictionary --pid PID", given=inputs.zstd_process),
            Call("load_design", lambda _: partial(tm.load_design, "relapse")),
            Call("scenario_design", lambda _: partial(tm.scenario_design, "S10")),
            Call("load_topic", lambda _: partial(tm.load_topic, "cooking")),
            Call(
                "open_classifier",
                lambda _: partial(tm.open_classifier, tm.load_topic("cooking"), tm.ClassifierSettings()),
            ),
            Call("open_trial", lambda _: partial(tm.open_trial, "relapse")),
        ],
    ),
    "relapse": Table(
        "A relapse experiment and its results",
        "videos in each of 14 feeds: one run, where the default is five. The other cases work on its study.",
        200,
        [
            Command("experiment relapse --topic fitness --runs 1 --n N"),
            Command("report", Baseline("pyplot, saving six line plots", baselines.plot)),
            Command("compare 1 1"),
            Command("power --pilot study"),
            Command("label --out sheets"),
            Command("label --out sheets --score", given=inputs.answers),
            Command("label --relabel --classifier keywords"),
            Command("label --original"),
            Call("Results.open", lambda _: partial(tm.Results.open, "study")),
            Call("Results.experiment", lambda at: at.results().experiment),
            Call("Results.report", lambda at: at.results().report),
            Call("Results.write_report", lambda at: at.results().write_report),
            Call("Results.compare_experiments", lambda at: partial(at.results().compare_experiments, 1, 1)),
        ],
    ),
    "designs": Table(
        "The other designs",
        "videos in a feed, so here the larger is the usual size. They use the same runner as `relapse`.",
        20,
        [
            Command(f"experiment signals {SMALL} a"),
            Command(f"experiment clone-check {SMALL} b"),
            Command(f"experiment relapse-controls {SMALL} c"),
            Command(f"experiment web-vs-app {SMALL} d"),
            Command(f"experiment aa {SMALL} e"),
            Command("experiment factors --scenario S10 --pairs 1 --visits 2 --n N"),
        ],
    ),
    "account": Table(
        "One account",
        "videos that an account scrolls, liking 4%. That first row is the baseline for cloning and fetching them. "
        "A sandbox phone has no screen to show, so `open` and `attend` return at once.",
        200,
        [
            Command("experiment run one.toml --n N"),
            Command("account add copy"),
            Command("clone donor copy"),
            Command("fetch-feed --account copy --n N"),
            Command("undo --account donor"),
            Command("account list"),
            Command("account open copy"),
            Command("account retire copy"),
            Command("account resume copy"),
            Command("account request-data donor --out export.json"),
            Call("Study.run", lambda at: partial(at.study().run, tm.load_design("one.toml", n=at.n))),
            Call("Study.open", lambda _: partial(tm.Study.open, "api")),
            Call("Study.new_account", lambda at: partial(at.study().new_account, "copy")),
            Call("Study.account", lambda at: partial(at.study().account, "donor")),
            Call("Study.accounts", lambda at: at.study().accounts),
            Call("Clone", lambda at: partial(tm.Clone, at.account("donor"))),
            Call("Clone.replay", replay),
            Call("StudyAccount.fetch_feed", lambda at: partial(at.account("copy").fetch_feed, at.n)),
            Call("StudyAccount.undo", lambda at: at.account("donor").undo),
            Call("StudyAccount.release", release),
            Call("StudyAccount.attend", lambda at: at.account("copy").attend),
            Call("StudyAccount.retire", lambda at: at.account("copy").retire),
            Call("StudyAccount.resume", lambda at: at.account("copy").resume),
        ],
        inputs.design,
    ),
    "devices": Table(
        "Devices",
        "AVDs of the stand-in SDK, where booting is quick. `reset` takes one. Memory leaves out what stays running.",
        1,
        [
            Command("emulator create --count N"),
            Command("emulator start"),
            Command("emulator list"),
            Command("emulator reset phone-1"),
            Command("emulator stop"),
            Call("Devices.start", lambda _: tm.Devices().start),
            Call("Devices.list", lambda _: tm.Devices().list),
            Call("Devices.reset", lambda _: partial(tm.Devices().reset, "phone-1")),
            Call("Devices.stop", lambda _: tm.Devices().stop),
            Call("Devices.create", lambda at: partial(tm.Devices().create, count=at.n)),
        ],
        inputs.rehearsal,
    ),
    "captures": Table(
        "Captures",
        "videos in a flow file, at 4.5 kB each. Dropping cookies leaves every other identifier in.",
        1000,
        [
            Command(
                "decode capture.flows", Baseline("mitmproxy and `MessageToDict`", baselines.decode_flows)
            ),
            Command("decode capture.flows --events"),
            Command("redact capture.flows", Baseline("mitmproxy, dropping cookies", baselines.drop_cookies)),
            Command("profile check capture.flows", Baseline("mitmproxy, only reading", baselines.read_flows)),
            Command("import capture.flows --study imported"),
        ],
        inputs.capture,
    ),
    "classify": Table(
        "Classifying",
        "of the sandbox's videos. [Topics](topics.md#speed) sets the classifiers beside a baseline.",
        200,
        [
            Command("classify videos.jsonl --topic cooking"),
            Command("classify videos.jsonl --topic cooking --classifier keywords"),
            Call("read_videos", lambda _: partial(tm.read_videos, Path("videos.jsonl"))),
            Call("Classifier.classify", classify),
        ],
        inputs.videos,
    ),
    "data": Table(
        "Imported data",
        "invented items of 40 kB in KInIT's layout, 1,000 to an account. The larger is about the size of its data set.",
        4000,
        [
            Command("import feeds", Baseline("`json.loads` of every file", baselines.parse_feeds)),
            Command("check"),
            Command("report"),
            Command("compare 0-control 0-experiment"),
            Command("export --out items.jsonl"),
            Command("export --out items.csv"),
            Command("export --out items.parquet"),
            Command("export --bundle --out bundle.zip"),
            Command("import bundle.zip --study restored"),
            Call("import_data", lambda _: partial(tm.import_data, "feeds", "api")),
            Call("Results.check", lambda at: at.results().check),
            Call("Results.export", lambda at: partial(at.results().export, "api.jsonl")),
            Call("Results.export_bundle", lambda at: partial(at.results().export_bundle, "api.zip")),
        ],
        inputs.many_feeds,
    ),
    "measures": Table(
        "Feed measures",
        "invented videos in each of two feeds, with long-tailed hashtags. Training their vectors is included.",
        1000,
        [
            Command("compare 0-control 0-experiment"),
            Call("Results.compare", lambda at: partial(at.results().compare, "0-control", "0-experiment")),
            Call("History.of", lambda at: partial(tm.History.of, feeds(at)[0])),
            Call("compare", lambda at: partial(tm.compare, *map(tm.History.of, feeds(at)))),
        ],
        inputs.two_feeds,
    ),
    "power": Table(
        "Power",
        "simulated `relapse` experiments. The baseline runs the same recommender an account and a video at a time.",
        1000,
        [
            Command("power --trials N", Baseline("A thousandth as many", baselines.simulate_one_by_one)),
            Call(
                "simulated_power",
                lambda at: partial(tm.simulated_power, *tm.open_trial("relapse"), trials=at.n),
            ),
        ],
    ),
    "wire": Table(
        "Schemas",
        "stripped messages in an APK of N/25 dex files. One holds them, and the rest are copies of 7 MB of Java "
        "libraries. Our time includes unzipping, and androguard's doesn't.",
        100,
        [
            Command("wire app.apk --out schema", Baseline("androguard, only parsing", baselines.parse_dex)),
            Call("wire.recover", lambda _: partial(wire().recover, Path("app.apk"))),
            Call("Recovery.write", lambda _: partial(recovered().write, Path("api"))),
            Call("Recovery.compile", lambda _: recovered().compile),
            Call("wire.compare", lambda _: partial(wire().compare, *[recovered().compile()] * 2)),
        ],
        inputs.apk,
    ),
}

CASES = [case for table in TABLES.values() for case in table.cases]
