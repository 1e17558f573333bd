"""The recorder for `mitmdump -s`: a flow file for each listening port, and video records on stdout."""

import sys
from pathlib import Path

import msgspec
from mitmproxy import addonmanager, ctx

from tiktok_mobile.capture.addon import Recorder, Tap
from tiktok_mobile.errors import TmobileError
from tiktok_mobile.files import open_private
from tiktok_mobile.profile import load_profile
from tiktok_mobile.store.captures import FlowFile, next_capture_file
from tiktok_mobile.traffic.codec import Codec, Decoded


class Standalone:
    def __init__(self) -> None:
        self._taps: dict[int, Tap] = {}

    def load(self, loader: addonmanager.Loader) -> None:
        loader.add_option(
            "tmobile_profile", str, "tiktok", "The app profile: a shipped one's name, or a file."
        )
        loader.add_option("tmobile_out", str, ".", "The folder in which captures/PORT/ is made.")
        if not ctx.options.listen_host:
            ctx.options.listen_host = "127.0.0.1"  # mitmproxy's default is every interface

    def running(self) -> None:
        try:
            Path(ctx.options.tmobile_out).mkdir(parents=True, exist_ok=True)
            codec = Codec(load_profile(ctx.options.tmobile_profile))
        except (TmobileError, OSError) as error:
            self._fail(str(error))
        else:
            self.addons = [Recorder(codec, self._tap_at, self._fail)]

    def _tap_at(self, port: int) -> Tap:
        if port not in self._taps:
            path = next_capture_file(Path(ctx.options.tmobile_out), str(port))
            self._taps[port] = Tap(FlowFile(open_private(path, "xb")), self._print)
        return self._taps[port]

    @staticmethod
    def _print(decoded: Decoded) -> None:
        for item in decoded.page.items if decoded.page else ():
            print(msgspec.json.encode(item.video).decode(), flush=True)

    @staticmethod
    def _fail(message: str) -> None:
        print(f"error: {message}", file=sys.stderr)
        ctx.master.shutdown()


addons = [Standalone()]
