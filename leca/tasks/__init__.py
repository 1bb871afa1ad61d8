"""Registers the task, criterion and optimizer with fairseq, and with them the models."""

from leca import compat, models
from leca.tasks import criterion, optimizer, translation

compat.allow_fairseq_checkpoints()

__all__ = ["criterion", "models", "optimizer", "translation"]
