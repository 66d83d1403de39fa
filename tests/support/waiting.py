import time


def until(condition, what="the condition", seconds=60, pause=0.02):
    """The first truthy value of `condition()`. The deadline only ends a test that is stuck."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what} after {seconds} s")
        time.sleep(pause)
    return value
