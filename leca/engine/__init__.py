"""Sentences and terms in, checked text out: batching, and the loop that enforces terms."""
