"""fairseq imports this for ``--user-dir case_nmt``. The plugin is one, under either name."""

import leca.tasks  # noqa: F401
