"""``--warm-start``: a new model takes the shape and the weights of a trained one."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from case_nmt.methods import SCHEMES
from leca.errors import InputError
from leca.loading import is_public, load_languages, load_model
from leca.nn import adapters
from leca.nn.checkpoints import read_checkpoint
from leca.nn.stored_model import dictionary_checksum
from leca.paths import model_path
from leca.text.pipeline import Pipeline


class WarmStart:
    def __init__(self, name: str, pipeline: Pipeline, case: str) -> None:
        """`case` is the case method of the model that is to be trained."""
        path, languages = model_path(name), (pipeline.source.language, pipeline.target.language)
        if path.is_file():
            self.stored, theirs = read_checkpoint(path)[0], pipeline
        else:
            self.stored, theirs = load_model(name, *(languages if is_public(name) else ()))
            if self.stored.settings.has_fixed_direction and not is_public(name):
                load_languages(name, *languages)
        if SCHEMES[own := self.stored.settings.case] != SCHEMES[case]:
            cause = (
                f"has --case {own}, and --warm-start cannot turn that into --case {case}, "
                "which stores text differently; train without --warm-start"
            )
            raise InputError(name, None, cause)
        if dictionary_checksum(theirs) != dictionary_checksum(pipeline):
            cause = f"has another vocabulary than the data; use `leca prepare --like {name}`"
            raise InputError(name, None, cause)
        self.stored.check_fits(pipeline, path)
        self._name = name
        self._one_vocabulary = pipeline.source.vocabulary == pipeline.target.vocabulary

    def shape(self, args: Namespace) -> None:
        """The weights overrule the flags: a wrong head count would load without an error."""
        if (args.reads_constraints or args.pointer) and not self._one_vocabulary:
            cause = (
                "has a vocabulary for each language, so it cannot learn to read constraints; "
                "fine-tune it with --arch plain_transformer, and the grid will enforce terms"
            )
            raise InputError(self._name, None, cause)
        settings = self.stored.settings
        vars(args).update(settings.shape())
        if settings.constraint_positions == "restart":
            args.constraint_position_start = settings.constraint_position_start
        for learned in ("track_terms", "formality"):  # These stay on, unless a flag says no.
            vars(args).setdefault(learned, getattr(settings, learned) and args.reads_constraints)
        if getattr(args, "lora_rank", 0):
            # An adapter is trained further, so that the result still fits the same base model.
            args.lora_rank = adapters.rank_of(self.stored.weights) or args.lora_rank
            args.base_model = self.stored.base

    def fill(self, model: Any) -> None:
        weights, rank = self.stored.weights, model.cfg.lora_rank
        model.load_state_dict(model.adopted(weights if rank else adapters.merged(weights)))
        if rank:
            adapters.add_adapters(model, rank)
            parts = {key: value for key, value in weights.items() if adapters.is_adapter_part(key)}
            model.load_state_dict(model.state_dict() | parts)
