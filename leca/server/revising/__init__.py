"""Revising one sentence's translation. The client keeps the drafts, and the server nothing."""
