"""Turning a sentence into one task of the catalogue."""
