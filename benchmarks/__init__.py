"""Taskflow beside other queues. docs/performance.md gives the method and the figures."""
