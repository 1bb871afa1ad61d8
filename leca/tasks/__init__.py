"""Registers the task, criteria, optimizer and schedule with fairseq, and with them the models."""

import torch

from leca import compat, models
from leca.data.samplers import TextSampler, register_sampler
from leca.tasks import (
    case_criterion,
    criterion,
    flag_help,
    optimizer,
    reporting,
    timed_schedule,
    translation,
)

# With these allowed, fairseq loads its checkpoints again, and still runs no code from them.
torch.serialization.add_safe_globals(compat.checkpoint_globals())
compat.copy_checkpoints_whole()
reporting.report_errors_plainly()
flag_help.print_if_asked()

__all__ = [
    "TextSampler",
    "case_criterion",
    "criterion",
    "models",
    "optimizer",
    "register_sampler",
    "timed_schedule",
    "translation",
]
