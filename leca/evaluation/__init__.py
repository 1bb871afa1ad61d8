"""Scores and test sets."""
