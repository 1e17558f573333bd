"""A rehearsal's folder, with its stand-in adb server in the test's own process so that a test can reach the phones."""

import json
from contextlib import closing

import pytest
from mitmproxy.certs import CertStore

from tiktok_mobile import Study
from tiktok_mobile.sandbox.sdk.handset import Model
from tiktok_mobile.sandbox.sdk.server import SdkServer
from tiktok_mobile.study.devices import Devices, open_pool
from tiktok_mobile.study.init import initialise
from tiktok_mobile.study.settings import load_settings


def _inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_inline(it)}" for key, it in value.items()) + "}"
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, list) else json.dumps(value)


class Rehearsal:
    def __init__(self, folder):
        self.folder, self.told = folder, []
        initialise(folder, rehearse=True)
        self.top = {"purpose": "Test", "accounts": 9, "rehearsal": True, "profile": "app.toml"}
        self.android = load_settings(folder).android.model_dump(
            mode="json", exclude_unset=True, exclude_none=True
        )
        self.server = SdkServer(folder / "sandbox", self.android["adb_port"])
        self.configure()
        self.emulators = self.pool().emulators

    def configure(self, top=(), **android):
        """None takes a key out."""
        self.top |= top
        self.android |= android
        settings = self.top | {"android": {key: it for key, it in self.android.items() if it is not None}}
        lines = (f"{key} = {_inline(value)}\n" for key, value in settings.items() if value is not None)
        (self.folder / "tmobile.toml").write_text("".join(lines))

    def quirks(self, *names):
        """Of the SDK, and of the emulators that it starts from now on."""
        (self.folder / "stand-in" / "sdk" / "quirks").write_text("\n".join(names))

    def impatient(self):
        """For a test that waits for something that never comes."""
        (self.folder / "app.toml").write_text('extends = "sandbox"\ngestures.patience_seconds = 0.3')

    def lend(self, serial="PHONE", *quirks, **model):
        """Plug a phone in, and list it."""
        self.configure(devices=[*self.android.get("devices", ()), serial])
        return self.server.plug(serial, Model(quirks=set(quirks), **model))

    def devices(self):
        return Devices(self.folder, self.told.append)

    def pool(self):
        return open_pool(self.folder, load_settings(self.folder), self.told.append)

    def study(self):
        study = Study.open(self.folder)
        study.tell = self.told.append
        return study

    def close(self):
        for name in self.emulators.names():
            if running := self.emulators.running(name):
                running.process.kill()
        self.server.close()


@pytest.fixture
def rehearsal(tmp_path):
    with closing(Rehearsal(tmp_path / "study")) as made:
        yield made


@pytest.fixture(scope="session")
def ca_file(tmp_path_factory):
    """A certificate as the proxy makes it."""
    folder = tmp_path_factory.mktemp("ca")
    CertStore.create_store(folder, "mitmproxy", 2048)
    return folder / "mitmproxy-ca-cert.pem"
