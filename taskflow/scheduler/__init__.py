"""Periodic passes over the store. Any number of processes may run them at once."""
