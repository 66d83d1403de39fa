"""Scoring the AI layer on labelled cases."""
