"""``--warm-start``: a new model takes the shape and the weights of a trained one."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from leca.errors import InputError
from leca.nn.stored_model import read_model
from leca.paths import model_path
from leca.text.pipeline import Pipeline


class WarmStart:
    def __init__(self, model: str, pipeline: Pipeline) -> None:
        path = model_path(model)
        self._stored = read_model(path)
        own = self._stored.pipeline
        if own is not None and (own.source.vocabulary, own.target.vocabulary) != (
            pipeline.source.vocabulary,
            pipeline.target.vocabulary,
        ):
            cause = f"has another vocabulary than the data; use `leca prepare --like {model}`"
            raise InputError(path, None, cause)
        self._stored.check_fits(pipeline, path)

    def shape(self, args: Namespace) -> None:
        """The weights overrule the flags: a wrong head count would load without an error."""
        settings = self._stored.settings
        vars(args).update(settings.shape())
        if settings.constraint_positions == "restart":
            args.constraint_position_start = settings.constraint_position_start

    def fill(self, model: Any) -> None:
        model.load_state_dict(model.adopted(self._stored.weights))
