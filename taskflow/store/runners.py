"""The two runners of store operations: one blocks, the other awaits.

Every script is harmless when sent twice, so a call that meets an outage is sent once more on a new
connection. Both tries together take at most `timeout` seconds.
"""

import asyncio
import os
import re
import time
import weakref
from collections import deque
from typing import Any, Self, TypeVar

import hiredis
import pydantic_core
from redis.exceptions import NoScriptError, RedisError

from taskflow.core.errors import ConfigError, TaskflowError
from taskflow.core.names import SHORT_NAME_PATTERN
from taskflow.core.settings import Settings
from taskflow.store import scripts
from taskflow.store.address import Address, store_url
from taskflow.store.calls import Call, Command, Key, Op, Pause, Script
from taskflow.store.refusals import is_outage, translate

T = TypeVar("T")

_MOST_IDLE = 32
_MOST_ASYNC_CALLS = 64


class _Runner:
    def __init__(self, url: str, tenant: str = "default", timeout: float = 2.5) -> None:
        if not re.fullmatch(SHORT_NAME_PATTERN, tenant):
            raise ConfigError(f"the tenant {tenant!r} is not 1 to 64 letters, digits or _.-")
        self.url = url
        self.tenant = tenant
        self._prefix = f"taskflow:{{{tenant}}}:"
        self._try_seconds = timeout / 2
        self._address = Address(url, self._try_seconds)

    @classmethod
    def from_settings(
        cls, settings: Settings, url: str | None = None, tenant: str | None = None
    ) -> Self:
        """Connects on first use."""
        return cls(url or store_url(settings), tenant or settings.tenant, settings.store_timeout)

    def _pack(self, call: Script | Command, with_source: bool = False) -> list[bytes]:
        if isinstance(call, Command):
            words = tuple(self._prefix + w if isinstance(w, Key) else w for w in call.words)
        else:
            source = scripts.source(call.name)
            start = ("EVAL", self._script_text(source)) if with_source else ("EVALSHA", source.sha)
            # One declared key routes the script in a cluster, and gives it the tenant's prefix.
            words = (
                *start,
                1,
                f"{self._prefix}meta",
                pydantic_core.to_json(call.args),
                *call.blobs,
            )
        return [hiredis.pack_command(words)]  # type: ignore[arg-type]

    def _script_text(self, source: scripts.Source) -> str:
        return source.text

    def _patience(self, call: Script | Command) -> float:
        return self._try_seconds + (call.blocks if isinstance(call, Command) else 0)


class Store(_Runner):
    """Safe across threads and `fork`."""

    def __init__(self, url: str, tenant: str = "default", timeout: float = 2.5) -> None:
        super().__init__(url, tenant, timeout)
        self._idle: deque[Any] = deque()
        self._pid = os.getpid()
        weakref.finalize(self, _disconnect, self._idle)

    def run(self, op: Op[T]) -> T:
        try:
            call = next(op)
            while True:
                try:
                    reply = self._answer(call)
                except TaskflowError as error:
                    call = op.throw(error)
                else:
                    call = op.send(reply)
        except StopIteration as end:
            result: T = end.value
            return result

    def close(self) -> None:
        _disconnect(self._idle)

    def _answer(self, call: Call, resend: bool = True) -> Any:
        if isinstance(call, Pause):
            return time.sleep(call.seconds)
        try:
            return self._send(call)
        except (RedisError, OSError) as error:
            if is_outage(error):
                self.close()  # The idle connections have probably met the same fate.
                if resend:
                    return self._answer(call, resend=False)
            raise translate(error, self._address.shown) from None

    def _send(self, call: Script | Command) -> Any:
        connection = self._take()
        try:
            try:
                connection.send_packed_command(self._pack(call), check_health=False)
                reply = connection.read_response(timeout=self._patience(call))
            except NoScriptError:
                connection.send_packed_command(self._pack(call, with_source=True))
                reply = connection.read_response()
        except BaseException as error:
            if is_outage(error) or not isinstance(error, RedisError):
                connection.disconnect()  # Its reply may still come, and must reach nobody.
            self._idle.append(connection)
            raise
        if len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.disconnect()
        return reply

    def _take(self) -> Any:
        if self._pid != os.getpid():
            self.close()  # Closes only this process's copies of the sockets.
            self._pid = os.getpid()
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _connect(self) -> Any:
        return self._address.connection()


def _disconnect(connections: deque[Any]) -> None:
    while True:
        try:
            connection = connections.pop()
        except IndexError:
            return
        connection.disconnect()


class AsyncStore(_Runner):
    """Belongs to the event loop that first uses it. Close it before that loop ends."""

    def __init__(self, url: str, tenant: str = "default", timeout: float = 2.5) -> None:
        super().__init__(url, tenant, timeout)
        self._idle: list[Any] = []
        self._turns = asyncio.Semaphore(_MOST_ASYNC_CALLS)
        self._answered_at = 0.0

    async def run(self, op: Op[T]) -> T:
        try:
            call = next(op)
            while True:
                try:
                    reply = await self._answer(call)
                except TaskflowError as error:
                    call = op.throw(error)
                else:
                    call = op.send(reply)
        except StopIteration as end:
            result: T = end.value
            return result

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().disconnect(nowait=True)

    async def _answer(self, call: Call) -> Any:
        if isinstance(call, Pause):
            return await asyncio.sleep(call.seconds)
        try:
            if isinstance(call, Command) and call.blocks:
                return await self._send_twice(call)
            asked_at = time.monotonic()
            async with self._turns:
                # Callers queued behind an outage share its verdict, rather than wait in turn.
                if time.monotonic() - max(asked_at, self._answered_at) > self._try_seconds / 4:
                    raise TimeoutError
                return await self._send_twice(call)
        except (RedisError, OSError) as error:
            raise translate(error, self._address.shown) from None

    async def _send_twice(self, call: Script | Command) -> Any:
        try:
            return await self._send(call)
        except (RedisError, OSError) as error:
            if not is_outage(error):
                raise
        await self.close()
        return await self._send(call)

    async def _send(self, call: Script | Command) -> Any:
        connection = self._idle.pop() if self._idle else self._connect()
        try:
            async with asyncio.timeout(self._patience(call)):
                try:
                    await connection.send_packed_command(self._pack(call), check_health=False)
                    reply = await connection.read_response()
                except NoScriptError:
                    await connection.send_packed_command(self._pack(call, with_source=True))
                    reply = await connection.read_response()
        except BaseException as error:
            if is_outage(error) or not isinstance(error, RedisError):
                await connection.disconnect(nowait=True)  # Its reply must reach nobody.
            else:
                self._answered_at = time.monotonic()
                self._idle.append(connection)
            raise
        self._answered_at = time.monotonic()
        if len(self._idle) < _MOST_ASYNC_CALLS:
            self._idle.append(connection)
        else:
            await connection.disconnect(nowait=True)
        return reply

    def _connect(self) -> Any:
        return self._address.async_connection()
