"""``--warm-start``: a new model takes the shape and the weights of a trained one."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from leca.errors import InputError
from leca.loading import load_model
from leca.nn import adapters
from leca.nn.stored_model import read_checkpoint
from leca.paths import model_path
from leca.text.pipeline import Pipeline


class WarmStart:
    def __init__(self, name: str, pipeline: Pipeline) -> None:
        path = model_path(name)
        if path.is_file():
            self._stored = read_checkpoint(path)[0]
        else:
            codecs = pipeline.source, pipeline.target
            self._stored, theirs = load_model(name, *(codec.language for codec in codecs))
            if [theirs.source.vocabulary, theirs.target.vocabulary] != [
                codec.vocabulary for codec in codecs
            ]:
                cause = f"has another vocabulary than the data; use `leca prepare --like {name}`"
                raise InputError(name, None, cause)
        self._stored.check_fits(pipeline, path)

    def shape(self, args: Namespace) -> None:
        """The weights overrule the flags: a wrong head count would load without an error."""
        settings = self._stored.settings
        vars(args).update(settings.shape())
        if settings.constraint_positions == "restart":
            args.constraint_position_start = settings.constraint_position_start
        if getattr(args, "lora_rank", 0):
            # An adapter is trained further, so that the result still fits the same base model.
            args.lora_rank = adapters.rank_of(self._stored.weights) or args.lora_rank
            args.base_model = self._stored.base

    def fill(self, model: Any) -> None:
        weights, rank = self._stored.weights, model.cfg.lora_rank
        model.load_state_dict(model.adopted(weights if rank else adapters.merged(weights)))
        if rank:
            adapters.add_adapters(model, rank)
            parts = {key: value for key, value in weights.items() if adapters.is_adapter_part(key)}
            model.load_state_dict(model.state_dict() | parts)
