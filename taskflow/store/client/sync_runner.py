"""Runs store operations on the calling thread."""

import os
import time
import weakref
from collections import deque
from typing import Any, TypeVar

from redis.exceptions import RedisError, ResponseError

from taskflow.core.errors import TaskflowError
from taskflow.store.calls import Await, BlobWork, Call, Command, Op, Pause, Script
from taskflow.store.checks import rebuild
from taskflow.store.client.refusals import Rebuilding, classified, is_outage, translate
from taskflow.store.client.resends import Resends
from taskflow.store.client.runner import (
    Runner,
    blocking_time,
    is_whole_reply,
    leads_to,
    pack,
)
from taskflow.store.client.urls import Node

T = TypeVar("T")

_MOST_IDLE = 32


class Store(Runner):
    """Safe across threads and `fork`."""

    def __init__(
        self, url: str, tenant: str = "default", timeout: float = 2.5, replicas: int | None = None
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
                    reply = self._answer_once_whole(call)
                except TaskflowError as error:
                    call = op.throw(error)
                else:
                    call = op.send(reply)
        except StopIteration as end:
            result: T = end.value
            return result

    def close(self) -> None:
        _disconnect(self._idle)

    def _answer_once_whole(self, call: Call) -> Any:
        while True:
            try:
                return self._answer(call)
            except Rebuilding:
                pass
            self.run(rebuild.resume(2 * self._try_seconds))

    def _answer(self, call: Call) -> Any:
        if isinstance(call, Pause):
            return time.sleep(call.seconds)
        if isinstance(call, Await):
            return call.future.result()
        if isinstance(call, BlobWork):
            return call.run(self.blobs)
        seconds, started_at, resends = self._try_seconds, time.monotonic(), None
        while True:
            try:
                return self._send(call, seconds)
            except (RedisError, OSError) as error:
                if is_outage(error):
                    self.close()  # The idle connections have probably met the same fate.
                resends = resends or Resends(seconds, started_at, self._topology, self._slot)
                if (pause := resends.pause_after(error)) is None:
                    raise translate(error, self.shown_url) from None
            seconds = resends.seconds - pause
            time.sleep(pause)

    def _send(self, call: Script | Command, seconds: float) -> Any:
        node = None
        if self._topology and not (node := self._topology.known(self._slot)):
            asked_at = time.monotonic()
            node = self._topology.conclude(self._slot, self._topology.survey().result(seconds))
            seconds = max(seconds - (time.monotonic() - asked_at), seconds / 5)
        connection = self._take(node)
        conversation, patience = self._converse(call, seconds), seconds + blocking_time(call)
        try:
            words = next(conversation)
            while True:
                connection.send_packed_command(pack(words), check_health=False)
                if isinstance(call, Script) and call.meanwhile:
                    call.meanwhile(connection.can_read)
                try:
                    reply = self._read(connection, patience)
                except ResponseError as error:
                    words = conversation.throw(classified(error))
                else:
                    words = conversation.send(reply)
        except StopIteration as end:
            self._put_back(connection)
            return end.value
        except BaseException as error:
            if is_whole_reply(error):
                self._put_back(connection)
            else:
                connection.disconnect()  # Its reply may still come, and must reach nobody.
            raise

    def _read(self, connection: Any, seconds: float) -> Any:
        # Nearly every call waits for as long as the socket does by itself.
        if seconds != self._try_seconds and not connection.can_read(seconds):
            raise TimeoutError("Timeout reading from socket")
        reply = connection.read_response()
        if isinstance(reply, RedisError):  # Before redis-py 8, one that `can_read` has parsed.
            raise reply
        return reply

    def _take(self, node: Node | None) -> Any:
        if self._pid != os.getpid():
            self.close()  # Closes only this process's copies of the sockets.
            self._pid = os.getpid()
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return self._connect(node)
            if leads_to(connection, node):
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
