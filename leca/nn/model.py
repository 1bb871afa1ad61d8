"""LeCA as a fairseq model: a Transformer with parts that each have their own switch."""

from __future__ import annotations

import logging
import math
from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn

from case_nmt.methods import METHODS, predicts_labels
from leca import compat
from leca.errors import LecaError
from leca.nn.decoder import LecaDecoder, LecaDecoderWithCase
from leca.nn.encoder import LecaEncoder
from leca.nn.fast_layers import use_fast_layers
from leca.nn.settings import PUBLIC_SETTINGS, UNLEARNED_BIAS, ModelSettings
from leca.nn.stored_model import OUTPUT_BIAS, TARGET_TABLE, VOCABULARY_TABLES
from leca.text.tracking import Tracker
from leca.text.vocabulary import BOS, RESERVED_SYMBOLS, UNK

logger = logging.getLogger(__name__)
# sigmoid(12) leaves the copy distribution six millionths of the probability.
_CLOSED_GATE_BIAS = 12.0
_TRAINING_DEFAULTS = {"shuffle_segments": False, "lora_rank": 0}
_NEED_CONSTRAINTS = ("ties", "track_terms", "formality")


class LecaTransformer(TransformerModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        cls.add_switches(parser)

    @staticmethod
    def add_switches(parser: Any) -> None:
        switch = BooleanOptionalAction
        add = parser.add_argument
        add("--reads-constraints", action=switch, help="append constraints to the source")
        add("--pointer", action=switch, help="mix a copy distribution into the output")
        add("--segments", action=switch, help="give each constraint its own segment embedding")
        add(
            "--constraint-positions",
            choices=["restart", "consecutive"],
            help="whether each constraint's positions start anew, or run on from the source's",
        )
        add(
            "--constraint-position-start",
            type=int,
            metavar="N",
            help="where restarted positions begin (default: --max-source-positions)",
        )
        add(
            "--shuffle-segments",
            action=switch,
            help="number constraints at random in training (default: with --sampler robust)",
        )
        add(
            "--ties",
            action=switch,
            help="learn lemmas, and terms beside their source (default: with --sampler robust)",
        )
        add("--track-terms", action=switch, help="tell the decoder which terms it has written")
        add("--formality", action=switch, help="learn du and Sie apart (needs --sampler robust)")
        add(
            "--lora-rank",
            type=int,
            metavar="N",
            help="with --warm-start, freeze the weights and train low-rank adapters",
        )
        add("--case", choices=METHODS, help="default: the method that the data was prepared for")
        add("--adaptive-scaling", action=switch, help="of the loss in case_cross_entropy")

    @classmethod
    def build_model(cls, args: Any, task: Any) -> LecaTransformer:
        if not all(symbol in task.source_dictionary for symbol in RESERVED_SYMBOLS):
            raise LecaError("this model needs LeCA's task: add --task leca_translation")
        if (
            args.reads_constraints or args.pointer
        ) and task.source_dictionary != task.target_dictionary:
            raise LecaError(
                "constraints and the pointer need one dictionary for both languages: use "
                "`leca prepare`, or fairseq-preprocess with --joined-dictionary"
            )
        for flag in ("decoder_layerdrop", "no_cross_attention", "adaptive_softmax_cutoff"):
            for switch in ("pointer", "track_terms"):
                if getattr(args, switch, None) and getattr(args, flag, None):
                    raise LecaError(f"--{flag} needs --no-{switch}".replace("_", "-"))
        longest = getattr(args, "max_source_positions", None) or ModelSettings.max_source_positions
        vars(args).setdefault("constraint_position_start", longest)
        for name, default in {**vars(ModelSettings()), **_TRAINING_DEFAULTS}.items():
            if name in (*PUBLIC_SETTINGS, "case", *_NEED_CONSTRAINTS, *_TRAINING_DEFAULTS):
                vars(args).setdefault(name, default)
        for name in _NEED_CONSTRAINTS:
            if getattr(args, name) and not args.reads_constraints:
                raise LecaError(f"--{name.replace('_', '-')} needs a model that reads constraints")
        if args.lora_rank and predicts_labels(args.case):
            raise LecaError(
                "a model that predicts case cannot have adapters; leave out --lora-rank"
            )
        if getattr(args, "adaptive_scaling", False) and not predicts_labels(args.case):
            raise LecaError("--adaptive-scaling needs --case pre, pos, syn or joint")
        model: LecaTransformer = super().build_model(args, task)
        model.flags = args  # What fairseq stores in a checkpoint. `cfg` is a copy.
        if args.track_terms:
            model.decoder.tracker = Tracker(task.pipeline.target)
        use_fast_layers(model)
        compat.mend_swish(model)
        return model

    @classmethod
    def build_encoder(cls, cfg: Any, src_dict: Any, embed_tokens: nn.Embedding) -> LecaEncoder:
        return LecaEncoder(cfg, src_dict, embed_tokens)

    @classmethod
    def build_decoder(cls, cfg: Any, tgt_dict: Any, embed_tokens: nn.Embedding) -> LecaDecoder:
        kind = LecaDecoderWithCase if predicts_labels(cfg.case) else LecaDecoder
        return kind(cfg, tgt_dict, embed_tokens)

    @classmethod
    def hub_models(cls) -> dict[str, Any]:
        return {}  # Otherwise fairseq's own pretrained Transformers would be listed as ours.

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        super().upgrade_state_dict_named(state_dict, name)
        state = self.state_dict()
        for key in filter(compat.is_build_specific, list(state_dict)):
            del state_dict[key]
        state_dict.update({key: state[key] for key in state if compat.is_build_specific(key)})
        if len(state_dict[TARGET_TABLE]) == len(state[TARGET_TABLE]) - len(RESERVED_SYMBOLS):
            # A plain checkpoint, as given to fairseq's --finetune-from-model.
            state_dict.update(self.adopted(state_dict))
            return
        # A run that began without one of these goes on without: its optimizer has no state for it.
        for switch, part in (("ties", "encoder.embed_ties"), ("track_terms", "decoder.tracking")):
            if getattr(self.cfg, switch) and not any(key.startswith(part) for key in state_dict):
                logger.warning(f"the checkpoint has no {switch}; only --warm-start can add that")
                stack, _, name = part.partition(".")
                setattr(getattr(self, stack), name, None)
                setattr(self.cfg, switch, False)
                setattr(self.flags, switch, False)

    def adopted(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Our state, with `weights` kept and the parts that they lack set to change nothing."""
        state: dict[str, Tensor] = dict(self.state_dict())
        if "decoder.gate.bias" in state:
            state["decoder.gate.weight"] = torch.zeros_like(state["decoder.gate.weight"])
            state["decoder.gate.bias"] = torch.full_like(
                state["decoder.gate.bias"], _CLOSED_GATE_BIAS
            )
        for key in state.keys() & weights.keys():
            value = weights[key]
            if key in VOCABULARY_TABLES:
                # <s> is never predicted, so symbols that start as its copies are not either.
                missing = len(state[key]) - len(value)
                value = torch.cat([value, value[BOS].expand(missing, -1)])
            state[key] = value
        if added := self.cfg.added_symbols:
            # The symbols for new characters start as copies of <unk>, and so share its probability.
            bias = state[OUTPUT_BIAS] = state[OUTPUT_BIAS].clone()
            rows = bias[-added - len(RESERVED_SYMBOLS) : -len(RESERVED_SYMBOLS)]
            rows[rows == UNLEARNED_BIAS] = bias[UNK] - math.log(added)
        return state
