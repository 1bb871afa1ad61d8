"""All that ``fairseq-train`` would import, for a process that forks training runs."""

import logging
from importlib import import_module

logging.disable(logging.INFO)  # fairseq chatters as it is imported.
cli_main = import_module("fairseq_cli.train").cli_main
# --user-dir registers nothing for a package that is imported already.
for _name in ("torch._dynamo", "leca.tasks", "leca.models"):
    import_module(_name)
logging.disable(logging.NOTSET)
