"""``leca_cross_entropy``: fairseq's label-smoothed cross entropy, computed faster."""

from __future__ import annotations

from typing import Any

from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from torch import Tensor

from leca.errors import LecaError
from leca.nn.loss import Pointing, smoothed_loss


@register_criterion("leca_cross_entropy", dataclass=LabelSmoothedCrossEntropyCriterionConfig)
class LecaCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        projection = getattr(model.decoder, "output_projection", None)
        if projection is None or self.report_accuracy or self.ignore_prefix_size or not reduce:
            raise LecaError(
                "leca_cross_entropy takes a Transformer with a full softmax, and neither "
                "--report-accuracy nor --ignore-prefix-size: use label_smoothed_cross_entropy"
            )
        target = sample["target"]
        state, extra = model(**sample["net_input"], features_only=True)
        pointing = None
        if "copy" in extra:
            pointing = Pointing(
                sample["net_input"]["src_tokens"], extra["copy"], extra["gate_logit"]
            )
        loss, nll = smoothed_loss(state, projection.weight, target, self.eps, pointing)
        sample_size = len(target) if self.sentence_avg else sample["ntokens"]
        log = {
            "loss": loss.detach(),
            "nll_loss": nll.detach(),
            "ntokens": sample["ntokens"],
            "nsentences": len(target),
            "sample_size": sample_size,
        }
        return loss, sample_size, log
