"""Terms: what they are, when a text has them, and the glossaries that they come from."""
