"""The plugin is one, under either name."""

import leca.tasks  # noqa: F401
