"""One module for each queue: its tasks, `WORKER` (its worker's command) and `submit`.

Each runs one process with 16 slots, stores results and, where it can, acknowledges late.
`bulk` is there for those that have such a call, and `async_noop` for those with async handlers.
"""
