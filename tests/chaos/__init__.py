"""Submits tasks while everything around them is broken, then audits what became of each."""
