"""Beam and grid search over symbols. It knows no model and no text."""
