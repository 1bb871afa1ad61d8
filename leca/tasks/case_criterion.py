"""``case_cross_entropy``: the word loss plus the case loss, with or without adaptive scaling."""

# No postponed annotations here: fairseq makes its flags from the fields' real types.
import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fairseq.criterions import register_criterion
from fairseq.logging import metrics
from torch import Tensor

from case_nmt.scaling import scaled_loss
from case_nmt.scoring import precision_recall_f1
from leca.tasks.criterion import LecaCrossEntropy, LecaCrossEntropyConfig
from leca.text.vocabulary import PAD

_COUNTS = ("_case_correct", "_case_predicted", "_case_gold")


@dataclass
class CaseCrossEntropyConfig(LecaCrossEntropyConfig):
    scaling_beta: float = field(
        default=1.0, metadata={"help": "the β of the F-measure to scale for"}
    )
    scaling_gradient: bool = field(
        default=False, metadata={"help": "let the gradient flow through the scaling weight"}
    )


@register_criterion("case_cross_entropy", dataclass=CaseCrossEntropyConfig)
class CaseCrossEntropy(LecaCrossEntropy):
    """For a model that predicts no case it is `LecaCrossEntropy`, so it serves every method."""

    def _loss(
        self,
        decoder: Any,
        state: Tensor,
        extra: dict[str, Any],
        target: Tensor,
        emphasis: Tensor | None,
    ) -> tuple[Tensor, dict[str, Any]]:
        if "case_logits" not in extra:
            return super()._loss(decoder, state, extra, target, emphasis)
        rows = decoder.output_projection.weight
        tokens, cases, real = target % len(rows), target // len(rows), target.ne(PAD)
        factorisation = decoder.case.factorisation(rows)
        word_state = factorisation.word_state(state, cases)
        word_loss, log = self._word_loss(decoder, word_state, extra, tokens, emphasis)

        log_probs = factorisation.case_log_probs(extra["case_logits"][real], tokens[real])
        cases, predicted = cases[real], log_probs.argmax(1)
        gold = log_probs.gather(1, cases[:, None])[:, 0]
        case_loss, weight = -gold.sum(), gold.new_ones(())
        if getattr(decoder.cfg, "adaptive_scaling", False):
            case_loss, weight = scaled_loss(
                gold, cases > 0, self.cfg.scaling_beta, self.cfg.scaling_gradient
            )
        counts = ((predicted == cases) & (cases > 0), predicted > 0, cases > 0)
        log.update(zip(_COUNTS, (count.sum() for count in counts), strict=True))
        log.update(
            word_loss=word_loss.detach(),
            case_loss=case_loss.detach(),
            case_weight=weight,
            batches=1,
        )
        return word_loss + case_loss, log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """Every logged value is a sum, so ranks and accumulated batches simply add up."""
        super().reduce_metrics(logging_outputs)

        def total(key: str) -> float:
            return float(sum(log.get(key, 0) for log in logging_outputs))

        if batches := total("batches"):
            size = total("sample_size")
            for key in ("word_loss", "case_loss"):
                metrics.log_scalar(key, total(key) / size / math.log(2), size, round=3)
            metrics.log_scalar("case_weight", total("case_weight") / batches, batches, round=3)
            for key in _COUNTS:
                metrics.log_scalar(key, total(key))
            for name in ("precision", "recall", "f1"):
                metrics.log_derived(f"case_{name}", partial(_derived, name))


def _derived(name: str, meters: Any) -> float:
    return round(precision_recall_f1(*(meters[key].sum for key in _COUNTS))[name], 2)
