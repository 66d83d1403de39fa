"""Declaring, submitting and following tasks from Python."""
