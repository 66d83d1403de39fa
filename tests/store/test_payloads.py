"""A short payload is stored in pieces, and is whole wherever it is read."""

import json

import pytest

from taskflow.core import jsonio
from taskflow.core.tasks.filters import Filter
from taskflow.store import tasks
from taskflow.store.tasks import dlq, listing
from tests.store.flow.graphs import stored
from tests.support.simulation import submit

SIZES = (63, 64, 65, 128, 129, 192, 193, 256, 257)


def of_size(size):
    """Its letters have two bytes, so that a piece may end inside one."""
    return {"t": ("x" * (size % 2)) + "é" * ((size - 12) // 2) + f"{size:04}"}


def test_payloads_of_every_size_reach_workers_pages_and_searches(store, worker):
    sent = {submit(store, payload=of_size(size)): of_size(size) for size in SIZES for _ in "ab"}

    for task_id, payload in sent.items():
        assert store.run(tasks.get(task_id)).payload == payload
        found = store.run(listing.find(Filter(q=payload["t"][-40:]))).items
        assert task_id in [each.task_id for each in found]
    claims = worker.claim(len(sent))
    assert {len(each.payload) for each in claims} == set(SIZES)
    assert {each.id: json.loads(each.payload) for each in claims} == sent


def test_a_task_with_a_short_payload_stays_compact_on_a_stock_server(store, worker, raw):
    task_id = submit(store, payload=of_size(256))
    worker.drain()
    assert raw.object("encoding", f"taskflow:{{{store.tenant}}}:task:{task_id}") == b"listpack"


@pytest.mark.parametrize("size", [20, 64, 128, 300])
def test_a_new_payload_leaves_no_piece_of_the_old(store, worker, size):
    retried = submit(store, payload=of_size(256), max_retries=0)
    worker.drain("error")
    store.run(dlq.retry(retried, payload=jsonio.encode(of_size(size), "payload")))
    submit(store, payload=of_size(256), unique_key="k")
    stored(store, payload=of_size(size), options={"unique_key": "k"}, replace=1)

    assert [json.loads(each.payload) for each in worker.claim(3)] == [of_size(size)] * 2
