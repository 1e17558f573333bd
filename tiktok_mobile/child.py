"""A helper process of ours, called in JSON lines over its pipes. It ends when its parent does, however that ends."""

import gc
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from tiktok_mobile.errors import TmobileError
from tiktok_mobile.files import open_private

CALL_SECONDS = 120
EXIT_SECONDS = 10


class _Line(msgspec.Struct, omit_defaults=True):
    """From the child: the reply to call `id`, or an event when that is 0."""

    id: int = 0
    value: msgspec.Raw = msgspec.Raw(b"null")
    error: str | None = None


class Child:
    def __init__(
        self,
        module: str,
        log: Path,
        *,
        error: type[TmobileError],
        name: str,
        on_event: Callable[[msgspec.Raw], None] = lambda _: None,
    ) -> None:
        self._error, self._name, self._log, self._on_event = error, name, log, on_event
        self._calls: dict[int, Future[Any]] = {}
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self.failure: Exception | None = None
        log.parent.mkdir(parents=True, exist_ok=True)
        with open_private(log, "ab") as stderr:
            # In a session of its own, Ctrl-C reaches only the parent, which still needs the child to wind down.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # idle BLAS threads spin
            )
        self._reader = threading.Thread(target=self._read, name=name, daemon=True)
        self._reader.start()

    def send(self, operation: str, **arguments: object) -> Future[Any]:
        """Start a call. Calls run in order, and a reply comes after every event that preceded it."""
        reply: Future[Any] = Future()
        with self._lock:
            if self.failure:
                raise self.failure
            key = next(self._ids)
            self._calls[key] = reply
            assert self.process.stdin
            with suppress(OSError, ValueError):  # the reader sees the exit, and fails the call
                self.process.stdin.write(
                    msgspec.json.encode([key, operation, arguments], enc_hook=str) + b"\n"
                )
                self.process.stdin.flush()
        return reply

    def wait(self, reply: Future[Any]) -> Any:
        try:
            return reply.result(CALL_SECONDS)
        except TimeoutError:
            raise self._died("stopped answering") from None

    def call(self, operation: str, **arguments: object) -> Any:
        return self.wait(self.send(operation, **arguments))

    def _died(self, how: str) -> TmobileError:
        return self._error(
            f"{self._name} {how}. Repeat the command to resume; if it recurs, see {self._log}."
        )

    def _read(self) -> None:
        assert self.process.stdout
        decode = msgspec.json.Decoder(_Line).decode
        failure: Exception = self._died("has stopped")
        try:
            for line in (decode(raw) for raw in self.process.stdout if raw.endswith(b"\n")):
                if line.error is not None and not line.id:
                    raise self._error(line.error)
                if not line.id:
                    self._on_event(line.value)
                elif line.error is None:
                    self._calls.pop(line.id).set_result(msgspec.json.decode(line.value))
                else:
                    self._calls.pop(line.id).set_exception(self._error(line.error))
        except Exception as error:  # with nobody reading, the child must not go on
            failure = error
            self.process.kill()
        with self._lock:
            self.failure = failure
            for reply in self._calls.values():
                reply.set_exception(failure)

    def close(self) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):
            self.process.stdin.close()
        self._reader.join(EXIT_SECONDS)
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()


def vanish() -> None:
    """End this process without running its exit handlers, in which Frida's agent can wait for ever."""
    os.kill(os.getpid(), signal.SIGTERM)


class Parent:
    """The child's end of the pipes."""

    def __init__(self) -> None:
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # a library that prints must not garble the replies
        self._lock = threading.Lock()
        threading.Thread(target=self._outlive_briefly, args=(os.getppid(),), daemon=True).start()

    @staticmethod
    def _outlive_briefly(parent: int) -> None:
        """The pipe's end isn't always seen: a parent killed while Frida attaches leaves the main thread stuck."""
        while os.getppid() == parent:
            time.sleep(0.5)
        time.sleep(EXIT_SECONDS / 2)
        vanish()

    def _write(self, line: _Line) -> None:
        with self._lock, suppress(OSError):
            self._out.write(msgspec.json.encode(line) + b"\n")
            self._out.flush()

    def emit(self, value: object, call: int = 0) -> None:
        self._write(_Line(call, msgspec.Raw(msgspec.json.encode(value))))

    def fail(self, message: str) -> None:
        """Make every call fail from now on, with this message."""
        self._write(_Line(error=message))

    def serve(self, operations: Mapping[str, Callable[..., object]]) -> None:
        """Answer calls until the parent goes."""
        gc.freeze()  # or every full collection would go through all that has been imported
        gc.set_threshold(20_000)
        for line in sys.stdin.buffer:
            key, operation, arguments = msgspec.json.decode(line)
            try:
                self.emit(operations[operation](**arguments), key)
            except (TmobileError, OSError) as error:
                self._write(_Line(key, error=str(error)))
