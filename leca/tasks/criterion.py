"""``leca_cross_entropy``: fairseq's label-smoothed cross entropy, computed faster."""

# No postponed annotations here: fairseq makes its flags from the fields' real types.
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from torch import Tensor

from leca.errors import LecaError
from leca.nn.loss import Pointing, smoothed_loss, spells_a_term
from leca.text.vocabulary import SEP_SYMBOL


@dataclass
class LecaCrossEntropyConfig(LabelSmoothedCrossEntropyCriterionConfig):
    term_weight: float = field(
        default=1.0, metadata={"help": "how much the loss counts where the target spells a term"}
    )


@register_criterion("leca_cross_entropy", dataclass=LecaCrossEntropyConfig)
class LecaCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    def __init__(self, cfg: Any, task: Any) -> None:
        """fairseq passes all the flags to a criterion that has an argument named `cfg`."""
        if cfg.report_accuracy or cfg.ignore_prefix_size:
            raise LecaError(
                "--report-accuracy and --ignore-prefix-size need label_smoothed_cross_entropy"
            )
        super().__init__(task, cfg.sentence_avg, cfg.label_smoothing)
        self.cfg = cfg
        self.sep = task.target_dictionary.index(SEP_SYMBOL)

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        if getattr(model.decoder, "output_projection", None) is None or not reduce:
            raise LecaError("this criterion sums the loss of a Transformer with a full softmax")
        target = sample["target"]
        emphasis = None
        if self.cfg.term_weight != 1:
            in_term = spells_a_term(target, sample["net_input"]["src_tokens"], self.sep)
            emphasis = torch.where(in_term, self.cfg.term_weight, 1.0)
        # The loss is made the model's output. DDP takes a parameter for unused unless the output
        # depends on it, and the decoder's state does not depend on the output layer.
        with model.decoder.register_forward_hook(
            lambda decoder, _, output: self._loss(decoder, output[0], output[1], target, emphasis)
        ):
            loss, log = model(**sample["net_input"], features_only=True)
        size = len(target) if self.sentence_avg else sample["ntokens"]
        log.update(
            loss=loss.detach(), ntokens=sample["ntokens"], nsentences=len(target), sample_size=size
        )
        return loss, size, log

    def _loss(
        self,
        decoder: Any,
        state: Tensor,
        extra: dict[str, Any],
        target: Tensor,
        emphasis: Tensor | None,
    ) -> tuple[Tensor, dict[str, Any]]:
        if "case_logits" in extra:
            raise LecaError("a model that predicts case needs --criterion case_cross_entropy")
        return self._word_loss(decoder, state, extra, target, emphasis)

    def _word_loss(
        self,
        decoder: Any,
        state: Tensor,
        extra: dict[str, Any],
        tokens: Tensor,
        emphasis: Tensor | None,
    ) -> tuple[Tensor, dict[str, Any]]:
        pointing = None
        if "source" in extra:
            pointing = Pointing(extra["source"], *map(extra.get, ("copy", "gate_logit", "offer")))
        output = decoder.output_projection
        loss, nll = smoothed_loss(state, output, tokens, self.eps, pointing, emphasis)
        return loss, {"nll_loss": nll.detach()}
