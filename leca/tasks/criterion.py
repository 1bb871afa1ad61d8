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
    def __init__(
        self,
        task: Any,
        sentence_avg: bool,
        label_smoothing: float,
        ignore_prefix_size: int = 0,
        report_accuracy: bool = False,
        term_weight: float = 1.0,
    ) -> None:
        if report_accuracy or ignore_prefix_size:
            raise LecaError(
                "--report-accuracy and --ignore-prefix-size need label_smoothed_cross_entropy"
            )
        super().__init__(task, sentence_avg, label_smoothing)
        self.term_weight = term_weight
        self.sep = task.target_dictionary.index(SEP_SYMBOL)

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        projection = getattr(model.decoder, "output_projection", None)
        if projection is None or not reduce:
            raise LecaError("leca_cross_entropy sums the loss of a Transformer with a full softmax")
        source, target = sample["net_input"]["src_tokens"], sample["target"]
        state, extra = model(**sample["net_input"], features_only=True)
        pointing = Pointing(source, extra["copy"], extra["gate_logit"]) if "copy" in extra else None
        emphasis = None
        if self.term_weight != 1:
            emphasis = torch.where(spells_a_term(target, source, self.sep), self.term_weight, 1.0)
        loss, nll = smoothed_loss(state, projection.weight, target, self.eps, pointing, emphasis)
        sample_size = len(target) if self.sentence_avg else sample["ntokens"]
        log = {
            "loss": loss.detach(),
            "nll_loss": nll.detach(),
            "ntokens": sample["ntokens"],
            "nsentences": len(target),
            "sample_size": sample_size,
        }
        return loss, sample_size, log
