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
from collections.abc import Callable
from typing import Any, Self, TypeVar

import hiredis
import pydantic_core
from redis.crc import key_slot
from redis.exceptions import NoScriptError, RedisError

from taskflow.core.errors import ConfigError, StoreUnavailable, TaskflowError
from taskflow.core.names import SHORT_NAME_PATTERN
from taskflow.core.settings import Settings
from taskflow.store import scripts
from taskflow.store.address import Address, store_url
from taskflow.store.calls import Call, Command, Key, Op, Pause, Script
from taskflow.store.locator import locator_for
from taskflow.store.refusals import Unreplicated, is_outage, translate
from taskflow.store.tries import Patience, Tries
from taskflow.store.urls import Node

T = TypeVar("T")

_encode: Callable[[Any], bytes] = hiredis.pack_command

_MOST_IDLE = 32
_MOST_ASYNC_CALLS = 64

# WAIT covers only what its own connection wrote, and a resend or a repeat writes nothing. Replicas
# apply writes in order, so one that has this write has all that came before.
_MARK = "#!lua flags=allow-oom\nreturn redis.call('HINCRBY', KEYS[1], 'marks', 1)"
# Of a try's time. The rest is for learning that the wait was in vain.
_REPLICA_SHARE = 0.8


class _Runner:
    def __init__(
        self, url: str, tenant: str = "default", timeout: float = 2.5, replicas: int = 0
    ) -> None:
        if not re.fullmatch(SHORT_NAME_PATTERN, tenant):
            raise ConfigError(f"the tenant {tenant!r} is not 1 to 64 letters, digits or _.-")
        self.url = url
        self.tenant = tenant
        self._prefix = f"taskflow:{{{tenant}}}:"
        # The first key routes a script in a cluster, and gives it the tenant's prefix. The second
        # never exists, so a node that is handing the slot over refuses the script whole. It would
        # otherwise start, and fail halfway at the first key that had left.
        self._keys = (2, f"{self._prefix}meta".encode(), f"{self._prefix}absent".encode())
        self._slot = key_slot(self._prefix.encode())
        self._try_seconds = timeout / 2
        self._replicas = replicas
        self._address = Address(url, self._try_seconds)
        moves = self._address.url.kind in ("sentinel", "cluster")
        self._locator = locator_for(url, self._try_seconds) if moves else None

    @classmethod
    def from_settings(
        cls, settings: Settings, url: str | None = None, tenant: str | None = None
    ) -> Self:
        """Connects on first use."""
        return cls(
            url or store_url(settings),
            tenant or settings.tenant,
            settings.store_timeout,
            settings.wait_replicas,
        )

    def _pack(self, call: Script | Command, with_source: bool = False) -> list[bytes]:
        if isinstance(call, Command):
            words = tuple(self._prefix + w if isinstance(w, Key) else w for w in call.words)
        else:
            source = scripts.source(call.name)
            start = ("EVAL", self._script_text(source)) if with_source else ("EVALSHA", source.sha)
            words = (*start, *self._keys, pydantic_core.to_json(call.args), *call.blobs)
        return [_encode(words)]

    def _pack_wait(self, seconds: float) -> list[bytes]:
        """Two commands. The second answers how many replicas have everything written so far."""
        milliseconds = max(1, int(seconds * _REPLICA_SHARE * 1000))
        mark = _encode(("EVAL", _MARK, *self._keys))
        return [mark + _encode(("WAIT", self._replicas, milliseconds))]

    def _script_text(self, source: scripts.Source) -> str:
        return source.text

    def _check_replicated(self, confirmed: int) -> None:
        if confirmed < self._replicas:
            raise Unreplicated(confirmed, self._replicas)


def _blocks(call: Script | Command) -> float:
    return call.blocks if isinstance(call, Command) else 0


def _leads_to(connection: Any, node: Node | None) -> bool:
    return node is None or node == (connection.host, connection.port)


def _is_clean(error: BaseException) -> bool:
    """Whether the error was the server's whole reply, so that no other can follow it."""
    return isinstance(error, RedisError) and not is_outage(error)


class Store(_Runner):
    """Safe across threads and `fork`."""

    def __init__(
        self, url: str, tenant: str = "default", timeout: float = 2.5, replicas: int = 0
    ) -> None:
        super().__init__(url, tenant, timeout, replicas)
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

    def _answer(self, call: Call) -> Any:
        if isinstance(call, Pause):
            return time.sleep(call.seconds)
        seconds, started_at, tries = self._try_seconds, time.monotonic(), None
        while True:
            try:
                return self._send(call, seconds)
            except (RedisError, OSError) as error:
                if is_outage(error):
                    self.close()  # The idle connections have probably met the same fate.
                tries = tries or Tries(seconds, started_at, self._locator, self._slot)
                if (pause := tries.pause_after(error)) is None:
                    raise translate(error, self._address.url.shown) from None
            seconds = tries.seconds - pause
            time.sleep(pause)

    def _send(self, call: Script | Command, seconds: float) -> Any:
        node = None
        if self._locator and not (node := self._locator.known(self._slot)):
            asked_at = time.monotonic()
            node = self._locator.conclude(self._slot, self._locator.survey().result(seconds))
            seconds = max(seconds - (time.monotonic() - asked_at), seconds / 5)
        connection = self._take(node)
        try:
            try:
                connection.send_packed_command(self._pack(call), check_health=False)
                reply = connection.read_response(timeout=seconds + _blocks(call))
            except NoScriptError:
                connection.send_packed_command(self._pack(call, with_source=True))
                reply = connection.read_response(timeout=seconds)
            if self._replicas and isinstance(call, Script) and call.acknowledges:
                self._await_replicas(connection, seconds)
        except BaseException as error:
            if _is_clean(error):
                self._put_back(connection)
            else:
                connection.disconnect()  # Its reply may still come, and must reach nobody.
            raise
        self._put_back(connection)
        return reply

    def _await_replicas(self, connection: Any, seconds: float) -> None:
        connection.send_packed_command(self._pack_wait(seconds), check_health=False)
        try:
            connection.read_response(timeout=seconds)
        except RedisError:
            connection.disconnect()  # The second reply is still to come.
            raise
        self._check_replicated(connection.read_response(timeout=seconds))

    def _take(self, node: Node | None) -> Any:
        if self._pid != os.getpid():
            self.close()  # Closes only this process's copies of the sockets.
            self._pid = os.getpid()
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return self._connect(node)
            if _leads_to(connection, node):
                return connection
            connection.disconnect()

    def _put_back(self, connection: Any) -> None:
        if len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.disconnect()

    def _connect(self, node: Node | None) -> Any:
        return self._address.connection(node)


def _disconnect(connections: deque[Any]) -> None:
    while True:
        try:
            connection = connections.pop()
        except IndexError:
            return
        connection.disconnect()


class AsyncStore(_Runner):
    """Belongs to the event loop that first uses it. Close it before that loop ends."""

    def __init__(
        self, url: str, tenant: str = "default", timeout: float = 2.5, replicas: int = 0
    ) -> None:
        super().__init__(url, tenant, timeout, replicas)
        self._idle: list[Any] = []
        self._turns = asyncio.Semaphore(_MOST_ASYNC_CALLS)
        self._outages = 0
        # Why the latest call failed, until one succeeds.
        self._verdict: str | None = None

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
        if _blocks(call):
            return await self._insist(call)
        outages = self._outages
        async with self._turns:
            # Callers queued behind a call that met an outage share its verdict, rather than each
            # wait for their own in turn.
            if self._verdict and self._outages != outages:
                raise StoreUnavailable(self._verdict)
            return await self._insist(call)

    async def _insist(self, call: Script | Command) -> Any:
        seconds, started_at, tries = self._try_seconds, time.monotonic(), None
        while True:
            try:
                async with Patience(seconds + _blocks(call)):
                    return await self._send(call, seconds)
            except (RedisError, OSError) as error:
                if is_outage(error):
                    await self.close()
                tries = tries or Tries(seconds, started_at, self._locator, self._slot)
                if (pause := tries.pause_after(error)) is None:
                    raise self._give_up(error) from None
            seconds = tries.seconds - pause
            await asyncio.sleep(pause)

    def _give_up(self, error: Exception) -> TaskflowError:
        translated = translate(error, self._address.url.shown)
        if is_outage(error):
            self._outages += 1
            self._verdict = str(translated)
        return translated

    async def _send(self, call: Script | Command, seconds: float) -> Any:
        node = None
        if self._locator and not (node := self._locator.known(self._slot)):
            fault = await asyncio.wrap_future(self._locator.survey())
            node = self._locator.conclude(self._slot, fault)
        while self._idle and not _leads_to(self._idle[-1], node):
            await self._idle.pop().disconnect(nowait=True)
        connection = self._idle.pop() if self._idle else self._address.async_connection(node)
        reusable = False
        try:
            try:
                await connection.send_packed_command(self._pack(call), check_health=False)
                reply = await connection.read_response()
            except NoScriptError:
                await connection.send_packed_command(self._pack(call, with_source=True))
                reply = await connection.read_response()
            if self._replicas and isinstance(call, Script) and call.acknowledges:
                await self._await_replicas(connection, seconds)
            reusable, self._verdict = True, None
            return reply
        except RedisError as error:
            reusable = _is_clean(error)
            raise
        finally:
            if reusable and len(self._idle) < _MOST_ASYNC_CALLS:
                self._idle.append(connection)
            else:
                await connection.disconnect(nowait=True)  # A late reply must reach nobody.

    async def _await_replicas(self, connection: Any, seconds: float) -> None:
        await connection.send_packed_command(self._pack_wait(seconds), check_health=False)
        try:
            await connection.read_response()
        except RedisError:
            await connection.disconnect(nowait=True)  # The second reply is still to come.
            raise
        self._check_replicated(await connection.read_response())
