"""Corpora: preparing them, sampling constraints from them and batching them."""
