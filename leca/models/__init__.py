"""Registers the model and its named architectures with fairseq."""

from leca.models import architectures

__all__ = ["architectures"]
