"""Saying that Celery is missing, before an import says it worse."""

from importlib.util import find_spec

from taskflow.core.errors import ConfigError


def require_celery() -> None:
    if not find_spec("celery"):
        raise ConfigError("Celery is not installed: pip install 'taskflow-queue[celery]'")
