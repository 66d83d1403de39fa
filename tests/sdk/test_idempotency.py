from datetime import timedelta

import httpx2
import pytest

from taskflow import InvalidInput, Taskflow


def resize(path: str, width: int = 800) -> None: ...


def test_a_key_is_one_key_over_rest_and_from_python(app, stack):
    url = f"{stack.api().url}/tasks"
    task = app.task(resize)

    def post(route, key, body):
        headers = {"Idempotency-Key": key}
        answer = httpx2.post(
            f"{route}?allow_unknown=1", json=body, headers=headers, trust_env=False
        )
        return answer.json()

    body = {"type": "resize", "payload": {"width": 4, "path": "a"}, "delay": 60, "priority": "LOW"}
    first = post(url, "one", body)["task_id"]
    options = {"idempotency_key": "one", "delay": timedelta(minutes=1), "priority": "low"}
    assert task.options(**options).submit("a", 4).id == first
    assert app.submit("resize", {"path": "a", "width": 4}, **options).id == first
    with pytest.raises(InvalidInput, match=r"^idempotency_key: was already used"):
        task.options(**options).options(delay=61).submit("a", 4)

    handles = task.options(idempotency_key="many").submit_many([{"path": "a"}, {"path": "b"}])
    batch = {"tasks": [{"type": "resize", "payload": {"path": path}} for path in "ab"]}
    assert post(f"{url}/batch", "many", batch)["task_ids"] == [handle.id for handle in handles]


def test_a_repeat_is_known_after_a_deploy_changes_the_defaults(app):
    first = app.task(resize, timeout=10).options(idempotency_key="k").submit("a")
    deployed = Taskflow()
    assert deployed.task(resize, timeout=20).options(idempotency_key="k").submit("a") == first
    deployed.close()
