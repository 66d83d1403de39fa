"""BullMQ's Node.js worker, which takes what its Python client submits."""

from pathlib import Path

from benchmarks.contenders.on_bullmq import async_noop as noop
from benchmarks.contenders.on_bullmq import bulk, connection, stamp, submit

WORKER = f"node {Path(__file__).with_name('bullmq_worker.js')}"

__all__ = ["bulk", "connection", "noop", "stamp", "submit"]
