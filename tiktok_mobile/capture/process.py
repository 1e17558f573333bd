"""The proxy's process. mitmproxy allows one master to a process, and it serves every device."""

import asyncio
import functools
import logging
import threading
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from mitmproxy import master, options
from mitmproxy.addons import disable_h2c, next_layer, proxyserver, tlsconfig
from mitmproxy.proxy.mode_servers import ServerInstance
from mitmproxy.proxy.mode_specs import ProxyMode

from tiktok_mobile.capture.addon import Recorder, Tap
from tiktok_mobile.child import Parent
from tiktok_mobile.files import open_private
from tiktok_mobile.profile import Profile
from tiktok_mobile.store.captures import FlowFile
from tiktok_mobile.traffic.codec import Codec


class Listeners:
    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._taps: dict[int, Tap] = {}
        self._servers: dict[int, ServerInstance[Any]] = {}
        self._manager = proxyserver.Proxyserver()

    async def start(self, profile: str, folder: str, upstream_ca: str | None) -> None:
        # Only the addons that a proxy can't do without: each one costs time on every request.
        self._master = master.Master(options.Options(confdir=folder))
        recorder = Recorder(Codec(Profile.model_validate_json(profile)), self._taps.get, self._parent.fail)
        addons = (
            self._manager,
            next_layer.NextLayer(),
            tlsconfig.TlsConfig(),
            disable_h2c.DisableH2C(),
            recorder,
        )
        self._master.addons.add(*addons)
        self._master.options.update(connection_strategy="lazy", ssl_verify_upstream_trusted_ca=upstream_ca)
        await self._master.running()

    async def listen(self, account: str, path: str, upstream: str | None) -> int:
        proxy = urlsplit(upstream or "")
        mode = f"upstream:{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}" if upstream else "regular"
        server: ServerInstance[Any] = ServerInstance.make(
            ProxyMode.parse(f"{mode}@127.0.0.1:0"), self._manager
        )
        file = FlowFile(open_private(Path(path), "xb"))
        await server.start()
        port: int = server.listen_addrs[0][1]
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}" if proxy.username else ""
        self._taps[port] = Tap(file, lambda decoded: self._parent.emit((account, decoded)), login)
        self._servers[port] = server
        return port

    async def counts(self, port: int) -> dict[str, int]:
        return dict(self._taps[port].counts)

    async def close(self, port: int) -> None:
        await self._servers.pop(port).stop()
        self._taps.pop(port).file.close()


def main() -> None:
    parent, loop = Parent(), asyncio.new_event_loop()
    logging.disable(logging.WARNING)  # mitmproxy's messages quote addresses, which hold identifiers
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def run(operation: Callable[..., Coroutine[Any, Any, object]], **arguments: object) -> object:
        return asyncio.run_coroutine_threadsafe(operation(**arguments), loop).result()

    listeners = Listeners(parent)
    operations = (listeners.start, listeners.listen, listeners.counts, listeners.close)
    parent.serve({operation.__name__: functools.partial(run, operation) for operation in operations})


if __name__ == "__main__":
    main()
