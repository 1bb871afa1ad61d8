"""Measurements for the docs: speed against peers, and the bundled model's quality."""
