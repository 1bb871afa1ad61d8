"""The shipped models: their training text, and their scores."""
