import pytest

from tests.chaos.run import run


@pytest.mark.faults
@pytest.mark.timeout(600)
def test_no_task_is_lost_stuck_or_finished_twice_whatever_breaks(tmp_path):
    findings = run(tmp_path, seed=1, count=4000, seconds=18, lease=3, gap=1)
    assert findings.failings == {}, f"\n{findings}"
    assert findings.counts["acknowledged"] == 4000
    assert findings.counts["processes"] > 0
