import re
import time
from pathlib import Path

import pytest

from taskflow import Taskflow
from tests.support.stack import pools_of


@pytest.mark.opt_in
@pytest.mark.timeout(900)
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads peak memory from /proc")
def test_a_gigabyte_of_csv_is_parsed_in_under_200_mb(stack, store, root):
    header, *rows = (Path(__file__).parents[2] / "data/input.csv").read_bytes().splitlines(True)
    block = b"".join(rows) * 1000
    blocks = 2**30 // len(block) + 1
    with (root / "large.csv").open("wb") as large:
        large.writelines([header, *[block] * blocks])
    worker = stack.worker("--processes", "1")

    started = time.monotonic()
    try:
        answer = Taskflow().submit("file.csv_parse", {"file_path": "large.csv"}).result(timeout=800)
    finally:
        (root / "large.csv").unlink()

    (pool,) = pools_of(worker, store)
    status = Path(f"/proc/{pool.pid}/status").read_text()
    peak_mb = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
    print(
        f"{answer['result']['rows']:,} rows, {time.monotonic() - started:.0f} s, {peak_mb:.0f} MB"
    )
    assert answer["result"]["rows"] == blocks * 1000 * len(rows)
    assert peak_mb < 200
