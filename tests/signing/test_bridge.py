import os
import shutil
import subprocess
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import frida
import pytest

from tiktok_mobile.child import Child
from tiktok_mobile.errors import InputError, SigningError
from tiktok_mobile.profile import Signing
from tiktok_mobile.sandbox.clock import open_clock
from tiktok_mobile.sandbox.signature import sign
from tiktok_mobile.signing import scripts
from tiktok_mobile.signing.bridge import FridaSigner
from tiktok_mobile.traffic.exchange import Request

REQUEST = Request((("Cookie", "sessionid=é1"),), b"\xff\x00", "POST", "https://api.test.invalid/a?b=1")


def signer(pid, **hook):
    return closing(
        FridaSigner(frida.get_local_device(), pid, Signing(digest_header="", ticket_header="", **hook))
    )


def adapter(tmp_path, source):
    (tmp_path / "adapter.js").write_text(source)
    return tmp_path / "adapter.js"


@pytest.fixture
def app(tmp_path):
    with closing(
        Child("tiktok_mobile.sandbox.signer", tmp_path / "log", error=SigningError, name="It")
    ) as child:
        child.address = child.call("load", folder=tmp_path, device="d", key="k", virtual=True)
        yield child


def test_a_native_function_and_then_its_death(app, tmp_path):
    expected = sign("k", REQUEST.url, REQUEST.headers, open_clock(tmp_path, "d", True).now_ms() // 1000)
    with signer(app.process.pid, native={"offset": app.address}) as bridge:
        assert list(bridge.sign(REQUEST)) == expected
        app.process.kill()
        app.process.wait()
        with pytest.raises(SigningError, match=r"signer is dead.*Repeat the command"):
            bridge.sign(REQUEST)


def test_an_attach_that_never_ends_is_given_up(monkeypatch):
    monkeypatch.setattr(scripts, "CALL_SECONDS", 0.05)
    released = threading.Event()
    with pytest.raises(SigningError, match="to attach"):
        scripts.Script(SimpleNamespace(attach=lambda _: released.wait()), 1, "", "script", "")
    released.set()


def test_a_symbol_and_json(app):
    # strdup gives its argument back.
    with signer(
        app.process.pid, native={"symbol": "strdup", "arguments": ["headers"], "format": "json"}
    ) as bridge:
        assert bridge.sign(REQUEST) == REQUEST.headers


def test_an_adapter(app, tmp_path):
    script = adapter(tmp_path, "rpc.exports = { async sign(r) { return { 'X-Own': r.method + r.body }; } };")
    with signer(app.process.pid, adapter=script) as bridge:
        assert bridge.sign(REQUEST) == (("X-Own", "POSTff00"),)


def test_each_mistake_is_named(app, tmp_path):
    for source, message in [
        ("rpc.exports = {", "could not load adapter.js"),
        ("\nthrow new Error('boom');", r"boom \(line 2\)"),
        ("rpc.exports = { sign() { throw new Error('moved'); } };", r"sign\(\) failed.*moved"),
        ("rpc.exports = { sign: () => null };", "returned no headers"),
    ]:
        with (
            pytest.raises(SigningError, match=message),
            signer(app.process.pid, adapter=adapter(tmp_path, source)) as it,
        ):
            it.sign(REQUEST)
    with pytest.raises(SigningError, match=r"libnone\.so"):
        signer(app.process.pid, native={"module": "libnone.so", "offset": 16})
    with pytest.raises(InputError, match=r"\[signing\.native\]"):
        signer(app.process.pid)


@pytest.mark.skipif(
    not shutil.which("javac") and not os.environ.get("CI"), reason="the Java route needs a JDK"
)
def test_a_java_method_in_a_jvm(tmp_path):
    subprocess.run(["javac", "-d", tmp_path, Path(__file__).with_name("Signer.java")], check=True)
    with subprocess.Popen(
        ["java", "-cp", tmp_path, "Signer"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as jvm:
        try:
            jvm.stdout.readline()
            hook = {"class_name": "Signer", "method": "sign"}
            with signer(jvm.pid, java=hook) as bridge:
                assert bridge.sign(REQUEST) == (("X-Signed", f"{REQUEST.url} sessionid=é1"),)
            with signer(jvm.pid, java=hook | {"arguments": ["url", "header_lists", "body"]}) as bridge:
                assert bridge.sign(REQUEST) == (("X-Signed", "[sessionid=é1] 2 -1"),)
        finally:
            jvm.kill()
