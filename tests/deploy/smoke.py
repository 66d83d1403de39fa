"""Checks a running deployment: `python3 smoke.py URL WORKERS`. It needs no package.

It sends TASKFLOW_API_KEY if that is set.
"""

import json
import os
import sys
import urllib.request


def check(url, workers, key=None, file_root="/data"):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.addheaders = [("Authorization", f"Bearer {key}")] if key else []

    def call(path, body=None):
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(url + path, data, {"Content-Type": "application/json"})
        with opener.open(request, timeout=90) as answer:
            return json.load(answer) if "json" in answer.headers["Content-Type"] else answer.read()

    def result(task_id):
        answer = call(f"/tasks/{task_id}/result?wait=60")
        assert answer["status"] == "completed", answer
        return answer["result"]["result"]

    health = call("/health")
    assert health["workers"] == workers, health
    assert b'src="/assets/' in call("/"), "the dashboard is not built in"

    fibonacci = {"type": "cpu.fibonacci", "payload": {"n": 30}}
    task_ids = call("/tasks/batch", {"tasks": [fibonacci] * 50})["task_ids"]
    assert {result(task_id) for task_id in task_ids} == {832040}

    csv = {
        "type": "file",
        "payload": {"action": "csv_parse", "file_path": f"{file_root}/input.csv"},
    }
    assert "order_id" in result(call("/tasks", csv)["task_id"])["columns"]


if __name__ == "__main__":
    check(sys.argv[1], int(sys.argv[2]), os.environ.get("TASKFLOW_API_KEY"))
    print("The deployment runs tasks.")
