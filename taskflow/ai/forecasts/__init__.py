"""Risks and savings, found in the history of each task name with no model."""
