"""Finding the store."""

from typing import Any

from redis.asyncio import connection as async_connection
from redis.connection import ConnectionPool, parse_url
from redis.driver_info import DriverInfo
from redis.maint_notifications import MaintNotificationsConfig

from taskflow.core.errors import ConfigError
from taskflow.core.masking import mask_url
from taskflow.core.settings import LOCAL_STORE_FILE, Settings


def store_url(settings: Settings) -> str:
    """The configured store, else that of `taskflow up` in this folder, else Redis's default."""
    if settings.redis_url:
        return settings.redis_url
    if not settings.names_a_store and LOCAL_STORE_FILE.exists():
        return LOCAL_STORE_FILE.read_text(encoding="utf-8").strip()
    host = settings.redis_host or "localhost"
    return f"redis://{f'[{host}]' if ':' in host else host}:{settings.redis_port or 6379}"


class Address:
    """Opens connections that never resend by themselves: the runners decide that."""

    def __init__(self, url: str, timeout: float) -> None:
        self.shown = mask_url(url).partition("?")[0]
        self._url = url
        self._options: dict[str, Any] = {
            "protocol": 2,
            "decode_responses": False,
            "socket_connect_timeout": timeout,
            "driver_info": DriverInfo(),
        }
        self._timeout = timeout
        try:
            parse_url(url)  # type: ignore[no-untyped-call]
        except ValueError as error:
            raise ConfigError(f"REDIS_URL {self.shown!r} is not usable: {error}") from None

    def connection(self) -> Any:
        pool = ConnectionPool.from_url(
            self._url,
            socket_timeout=self._timeout,
            maint_notifications_config=MaintNotificationsConfig(enabled=False),
            **self._options,
        )
        return pool.connection_class(**pool.connection_kwargs)

    def async_connection(self) -> Any:
        # The runner puts one deadline on the whole call, which is cheaper than one on each read.
        pool = async_connection.ConnectionPool.from_url(
            self._url, socket_timeout=None, **self._options
        )
        return pool.connection_class(**pool.connection_kwargs)
