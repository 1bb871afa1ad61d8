"""The model for decoding: layers, caches, precisions, and the scorers built on them."""
