"""`python -m examples.finance`: the service, and `taskflow up` behind it. Ctrl-C stops both."""

import argparse
import json
import os
import secrets
import signal
import subprocess
import sys

import uvicorn

from examples.finance.settings import Settings


def make_missing_tokens() -> None:
    settings = Settings()
    if not settings.users:
        token = secrets.token_hex(16)
        os.environ["FINANCE_USERS"] = json.dumps({"you@example.com": token})
        print(f"TOKEN={token}", flush=True)
    if not settings.admin_token:
        os.environ["FINANCE_ADMIN_TOKEN"] = token = secrets.token_hex(16)
        print(f"ADMIN_TOKEN={token}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--dashboard-port", default="8000")
    ports = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command = ["taskflow", "up", "examples.finance.jobs", "--port", ports.dashboard_port]
    # In a session of its own, so that Ctrl-C reaches it once: a second signal means "hurry".
    with subprocess.Popen(
        [sys.executable, "-m", *command], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as taskflow:
        try:
            # It prints its address once everything is ready, and its faults on stderr.
            if not (taskflow.stdout and (ready := taskflow.stdout.readline())):
                sys.exit(taskflow.wait())
            print(ready, end="", flush=True)
            make_missing_tokens()
            uvicorn.run("examples.finance.web:api", host="127.0.0.1", port=ports.port)
        except KeyboardInterrupt:
            pass
        finally:
            taskflow.terminate()
            taskflow.wait()


if __name__ == "__main__":
    main()
