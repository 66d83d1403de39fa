"""The supervisor and the pool processes that run tasks."""
