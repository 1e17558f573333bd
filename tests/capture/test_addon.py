import json
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest
from mitmproxy import io
from mitmproxy.test import tflow

from tests.recordings import SOURCE, recorded
from tiktok_mobile.capture import addon
from tiktok_mobile.capture.addon import Recorder, Tap
from tiktok_mobile.sandbox.loopback import HttpHandler, LoopbackServer
from tiktok_mobile.store.captures import FlowFile
from tiktok_mobile.traffic.exchange import ORIGIN_HEADER, Response


def flows():
    with SOURCE.open("rb") as file:
        loaded = list(io.FlowReader(file).stream())
    for flow in loaded:
        flow.metadata, flow.live = {}, True
    return loaded


def pass_through(recorder, flow):
    for hook in (recorder.requestheaders, recorder.responseheaders, recorder.response):
        hook(flow)


@pytest.fixture
def tap(tmp_path):
    delivered = []
    with closing(FlowFile((tmp_path / "out").open("wb"))) as file:
        made = Tap(file, delivered.append)
        made.delivered = delivered
        yield made


def test_api_flows_are_kept_and_the_rest_streams_past(codec, tap, tmp_path):
    recorder, media = Recorder(codec, lambda _: tap, pytest.fail), tflow.tflow(resp=True)
    for flow in [*flows(), media]:
        pass_through(recorder, flow)
    assert media.request.stream and media.response.stream
    assert recorded(tmp_path / "out") == recorded()
    assert tap.delivered == [codec.decode(it) for it in recorded()]


def test_our_mark_stops_at_the_proxy(codec, tap, tmp_path):
    flow = flows()[0]
    flow.request.headers[ORIGIN_HEADER] = "clone"
    pass_through(Recorder(codec, lambda _: tap, pytest.fail), flow)
    assert ORIGIN_HEADER not in flow.request.headers
    assert ([it.origin for it in recorded(tmp_path / "out")], tap.delivered) == (["clone"], [])


def test_a_request_without_an_answer_is_kept_once(codec, tap):
    recorder, flow = Recorder(codec, lambda _: tap, pytest.fail), flows()[0]
    flow.response = None
    for hook in (recorder.requestheaders, recorder.error, recorder.error):
        hook(flow)
    assert [it.refusal.certain for it in tap.delivered] == [False]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_it_stops_rather_than_let_traffic_pass_unrecorded(codec):
    failures, (first, second, *_) = [], flows()
    with open("/dev/full", "wb", buffering=0) as full:
        recorder = Recorder(codec, lambda _: Tap(FlowFile(full), pytest.fail), failures.append)
        pass_through(recorder, first)
        recorder.requestheaders(second)
    assert first.error and second.error
    assert len(failures) == 1 and "Free some space" in failures[0]


def test_as_a_mitmdump_script(tmp_path):
    class Feed(HttpHandler):
        def do_GET(self):
            self.reply(Response(body=b'{"aweme_list": [{"aweme_id": "7"}]}'))

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        Path(sys.executable).with_name("mitmdump"),
        "-q",
        "-s",
        Path(addon.__file__).with_name("script.py"),
    ]
    options = ["-p", str(port), "--set", f"confdir={tmp_path}", "--set", f"tmobile_out={tmp_path}"]
    with (
        closing(LoopbackServer(Feed)) as server,
        subprocess.Popen(command + options, stdout=subprocess.PIPE) as proxy,
    ):
        try:
            while not (listening := psutil.Process(proxy.pid).net_connections()):
                assert proxy.poll() is None
                time.sleep(0.1)
            httpx.get(
                f"http://127.0.0.1:{server.port}/aweme/v2/feed/", proxy=f"http://127.0.0.1:{port}", timeout=30
            )
        finally:
            proxy.terminate()
        assert json.loads(proxy.stdout.readline())["id"] == "7"
    assert {it.laddr.ip for it in listening} == {"127.0.0.1"}
    assert len(recorded(tmp_path / "captures" / str(port) / "00001.flows")) == 1
