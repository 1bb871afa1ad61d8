"""One batched search loop, and what it needs."""
