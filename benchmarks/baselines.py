"""What a researcher would write without us: `python -m benchmarks.baselines NAME N`, in a table's folder.

Each imports its own libraries, since their loading is part of its time.
"""

import json
import sys
from pathlib import Path


def import_typer(_: int) -> None:
    __import__("typer")


def parse_feeds(_: int) -> None:
    for path in Path("feeds").rglob("*.json"):
        json.loads(path.read_bytes())


def _flows():
    from mitmproxy.io import FlowReader

    with open("capture.flows", "rb") as file:
        yield from FlowReader(file).stream()


def read_flows(_: int) -> None:
    all(_flows())


def decode_flows(_: int) -> None:
    from google.protobuf.json_format import MessageToDict

    from tiktok_mobile.profile import load_profile
    from tiktok_mobile.traffic.codec import Codec

    message = Codec(load_profile()).feed_response
    for flow in _flows():
        if "/feed/" in flow.request.path:
            for post in MessageToDict(message.FromString(flow.response.content))["awemeList"]:
                print(json.dumps(post))


def drop_cookies(_: int) -> None:
    from mitmproxy.io import FlowWriter

    with open("copy.flows", "wb") as file:
        for flow in _flows():
            flow.request.headers.pop("cookie", None)
            FlowWriter(file).add(flow)


def plot(_: int) -> None:
    """No other tool writes such a report. This is the least that a script with pyplot's defaults would do."""
    import matplotlib.pyplot as plt
    import numpy as np

    __import__("scipy.stats")
    for number, panels in enumerate((1, 1, 1, 1, 1, 5)):
        figure, grid = plt.subplots(1, panels, squeeze=False, layout="constrained")
        for axes in grid.flat:
            axes.plot(np.arange(400)[:, None] * np.arange(6), label=list("abcdef"))
        grid[0, 0].legend()
        figure.savefig(f"{number}.svg")
        figure.savefig(f"{number}.pdf")


def simulate_one_by_one(trials: int) -> None:
    from tests.sandbox.one_by_one import one_by_one
    from tiktok_mobile import open_trial

    design, setting = open_trial("relapse")
    for seed in range(max(trials // 1000, 1)):
        one_by_one(design, setting, seed)


def parse_dex(_: int) -> None:
    import loguru
    from androguard.core.dex import DEX

    loguru.logger.remove()
    for path in Path().glob("*.dex"):
        DEX(path.read_bytes()).get_classes()


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
