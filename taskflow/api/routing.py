"""Routers whose request bodies are bounded, strict JSON."""

import re
import warnings
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.requests import ClientDisconnect

from taskflow.api.errors import fault
from taskflow.core import jsonio
from taskflow.core.bounds import MAX_REQUEST_BYTES
from taskflow.core.errors import InvalidInput

_JSON_TYPE = re.compile(r"application/([\w.-]+\+)?json\s*(;|$)", re.I)


def new_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=JsonRoute)


def build_validators(app: FastAPI) -> None:
    """Core's models put off building until first used, by when FastAPI no longer hides a warning
    that it causes itself."""
    with warnings.catch_warnings(action="ignore", category=UnsupportedFieldAttributeWarning):
        for route in iter_route_contexts(app.routes):
            if isinstance(route.original_route, APIRoute):
                for field in (*route.dependant.body_params, *route.dependant.query_params):
                    field.validate(None)


class JsonRequest(Request):
    """Python's own parser would let NaN and lone surrogates in.

    These methods raise `HTTPException`, because FastAPI turns any other from here into a bare 400.
    """

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            _check_size(int(self.headers.get("content-length", 0)))
            body = bytearray()
            try:
                async for chunk in self.stream():
                    body += chunk
                    _check_size(len(body))
            except ClientDisconnect:
                raise HTTPException(400, "the request was cut short") from None
            # A page on another origin can send other types without the browser asking first.
            if body and not _JSON_TYPE.match(self.headers.get("content-type", "")):
                raise HTTPException(
                    422, [fault("must be application/json", "header", "Content-Type")]
                )
            self._body = bytes(body)
        return self._body

    async def json(self) -> Any:
        if not hasattr(self, "_json"):
            try:
                self._json = jsonio.decode(await self.body())
            except InvalidInput as error:
                raise HTTPException(422, [fault(error.reason, "body")]) from None
        return self._json


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            return await handle(JsonRequest(request.scope, request.receive))

        return handle_strictly


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        reason = f"a request is at most {MAX_REQUEST_BYTES:,} bytes"
        raise HTTPException(413, [fault(reason, "body")])
