"""File formats, a module each. Each takes the text out of a `Document`, and puts it back."""
