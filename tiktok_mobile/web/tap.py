"""Holds each of the site's responses until it is recorded, so that the page shows nothing that the study lacks.

Playwright's own events would keep every request and body of a long visit in memory.
"""

import asyncio
import base64
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import CaptureError
from tiktok_mobile.traffic.exchange import Exchange, Headers, Request, Response
from tiktok_mobile.web.profile import WebProfile

# Nothing replays a web request, so its tokens aren't kept. Bodies arrive unpacked.
DROPPED_HEADERS = frozenset({"cookie", "set-cookie", "content-encoding", "content-length"})


class Tap:
    def __init__(self, session: CDPSession, clock: Clock, record: Callable[[Exchange], None]) -> None:
        self._session, self._clock, self._record = session, clock, record
        self._in_order = asyncio.Lock()
        self._failure: Exception | None = None

    async def start(self, profile: WebProfile) -> None:
        patterns = [{"urlPattern": f"{profile.site}/*", "resourceType": "Document"}] + [
            {"urlPattern": f"*{path.rstrip('/')}*"} for paths in profile.endpoints.values() for path in paths
        ]
        self._session.on("Fetch.requestPaused", self._hold)
        await self._session.send(
            "Fetch.enable", {"patterns": [pattern | {"requestStage": "Response"} for pattern in patterns]}
        )

    def check(self) -> None:
        if self._failure:
            raise CaptureError(
                f"The site's traffic can't be recorded: {self._failure}. "
                "Check the study's free space, then repeat the command."
            ) from self._failure

    async def drain(self) -> None:
        async with self._in_order:
            self.check()

    async def _hold(self, event: dict[str, Any]) -> None:
        held = {"requestId": event["requestId"]}
        redirected = 300 <= event.get("responseStatusCode", 0) < 400
        async with self._in_order:
            try:
                if not (self._failure or redirected or event["request"]["method"] == "OPTIONS"):
                    await asyncio.to_thread(self._record, await self._exchange(event))
            except Exception as error:
                self._failure = error
        with suppress(Error):  # the page has gone
            if self._failure:
                await self._session.send("Fetch.failRequest", held | {"errorReason": "Aborted"})
            else:
                await self._session.send("Fetch.continueRequest", held)

    async def _exchange(self, event: dict[str, Any]) -> Exchange:
        asked, at_ms, response = event["request"], self._clock.now_ms(), None
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
        request = Request(_kept(asked["headers"]), body, asked["method"], asked["url"])
        if status := event.get("responseStatusCode"):
            with suppress(Error):  # the page went before the body came
                answer = await self._session.send("Fetch.getResponseBody", {"requestId": event["requestId"]})
                body = (
                    base64.b64decode(answer["body"]) if answer["base64Encoded"] else answer["body"].encode()
                )
                headers = {header["name"]: header["value"] for header in event["responseHeaders"]}
                response = Response(_kept(headers), body, status)
        return Exchange(str(uuid.uuid4()), request, response, at_ms)


def _kept(headers: dict[str, str]) -> Headers:
    return tuple(header for header in headers.items() if header[0].lower() not in DROPPED_HEADERS)
