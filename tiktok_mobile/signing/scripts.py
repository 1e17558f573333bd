"""Loads a Frida script into a process, and turns whatever goes wrong there into our errors."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any

import frida

from tiktok_mobile.errors import SigningError
from tiktok_mobile.files import read_text

CALL_SECONDS = 30
MAX_SCRIPT_BYTES = 32 * 2**20
ATTACH_FIX = "Check that the app and frida-server are running; `tmobile doctor` tests both."

# Frida 17 left the bridges out of its runtime, so `Java` is undefined unless the host supplies it.
JAVA_LOADER = """
Object.defineProperty(globalThis, "Java", { configurable: true, get() {
  let source;
  send({ type: "tmobile:java" });
  recv("tmobile:java", message => { source = message.source; }).wait();
  const value = Script.evaluate("/frida/bridges/java.js", `(function () { ${source}; return bridge; })()`);
  Object.defineProperty(globalThis, "Java", { value });
  return value;
}});
""".replace("\n", " ")  # on one line, so that a script's errors keep their line numbers

BUNDLE_MARK = "📦"

_FRIDA_ERRORS = tuple(it for it in vars(frida).values() if isinstance(it, type) and issubclass(it, Exception))


@contextmanager
def frida_errors(doing: str, fix: str) -> Iterator[None]:
    try:
        yield
    except _FRIDA_ERRORS as error:
        raise SigningError(f"Frida could not {doing}: {str(error).splitlines()[0][:300]}. {fix}") from None


def _attach(device: Any, pid: int) -> Any:
    """With a deadline, since Frida can wait for ever on a process that is still unloading its last agent."""
    session: Future[Any] = Future()

    def attach() -> None:
        try:
            session.set_result(device.attach(pid))
        except Exception as error:
            session.set_exception(error)

    threading.Thread(target=attach, daemon=True).start()
    if not wait([session], CALL_SECONDS).done:
        raise SigningError(
            f"Frida took over {CALL_SECONDS} s to attach to process {pid}. Repeat the command to resume."
        )
    return session.result()


class Script:
    def __init__(self, device: Any, pid: int, source: str, name: str, fix: str) -> None:
        """`fix` is what to tell the user if the process can't be attached to."""
        self._name = name
        self._error: str | None = None
        with frida_errors(f"attach to process {pid}", fix):
            self._session = _attach(device, pid)
        self._deadline, self._closed = math.inf, threading.Event()
        threading.Thread(target=self._end_if_stuck, daemon=True).start()
        try:
            with frida_errors(f"load {name}", "Mend the script."):
                self._script = self._session.create_script(
                    source if source.startswith(BUNDLE_MARK) else JAVA_LOADER + source
                )
                self._script.on("message", self._on_message)  # before loading, or its first error is lost
                self._script.set_log_handler(lambda *_: None)  # a script may log tokens
                self._script.load()
                self._script.list_exports_sync()  # a round trip, after which a loading error has arrived
            self.check()
        except BaseException:
            self.close()
            raise

    def _on_message(self, message: Any, _: bytes | None) -> None:
        if message["type"] == "error":
            self._error = f"{message.get('description')} (line {message.get('lineNumber')})"
        elif message.get("payload") == {"type": "tmobile:java"}:
            bridge = resources.files("frida_tools") / "bridges" / "java.js"
            self._script.post({"type": "tmobile:java", "source": bridge.read_text(encoding="utf-8")})

    def check(self) -> None:
        """An error in a script is fatal."""
        if self._error:
            raise SigningError(f"The Frida script {self._name} failed: {self._error}. Mend the script.")

    def call(self, export: str, *arguments: object) -> Any:
        self.check()
        self._deadline = time.monotonic() + CALL_SECONDS
        try:
            return getattr(self._script.exports_sync, export)(*arguments)
        except _FRIDA_ERRORS as error:
            if isinstance(error, frida.RPCException):
                raise SigningError(
                    f"{export}() failed in {self._name}: {str(error.args[0])[:300]}. "
                    "Check [signing] in the app profile against this build of the app."
                ) from None
            raise SigningError(
                "The signer is dead: the app, or frida-server, has stopped or no longer answers. Nothing unsigned "
                "was sent. Repeat the command to resume; `tmobile doctor` tests signing."
            ) from None
        finally:
            self._deadline = math.inf

    def _end_if_stuck(self) -> None:
        """Frida's calls have no time-out of their own."""
        while not self._closed.wait(1):
            if time.monotonic() > self._deadline:
                self.close()

    def close(self) -> None:
        self._closed.set()
        with suppress(*_FRIDA_ERRORS):
            self._session.detach()


def load_script(device: Any, pid: int, path: Path, fix: str = ATTACH_FIX) -> Script:
    return Script(device, pid, read_text(path, MAX_SCRIPT_BYTES), path.name, fix)
