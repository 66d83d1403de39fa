import sys
from contextlib import closing

import pytest

from taskflow.core.errors import StoreUnavailable
from taskflow.store import Store, tasks
from taskflow.store.checks import integrity
from tests.support.servers import RedisServer, shipped_options
from tests.support.simulation import is_stored, submit


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_full_disk_loses_no_acknowledged_task(tmp_path):
    with (
        RedisServer(tmp_path / "redis", **shipped_options(tmp_path)) as server,
        closing(Store(server.url, timeout=60)) as store,
    ):
        acknowledged = [submit(store)]
        server.fill_disk(20_000)
        with pytest.raises(StoreUnavailable):
            for _ in range(1000):
                acknowledged.append(submit(store))
        server.kill()
        server.start()

        assert len(acknowledged) > 10
        assert [each for each in acknowledged if not is_stored(store, each)] == []
        assert {store.run(tasks.get(each)).status for each in acknowledged} == {"pending"}
        assert store.run(integrity.verify()) == []
