from tests.api.fixtures import api

__all__ = ["api"]
