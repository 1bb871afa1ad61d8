"""Scores an English-German model on Tatoeba, on long input, on news and on unseen terms."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from experiments.benchmark import corpora
from leca.evaluation.scores import score
from leca.translator import Translator

_SENTENCES_JOINED = 15  # About 100 words.


def _unmarked(text: str) -> str:
    return text.rstrip(".!?")


def measure(model: str, split: str) -> dict[str, Any]:
    translator = Translator.load(model)
    tatoeba = corpora.with_reference_constraints(corpora.corpus_folder("tatoeba-en-de"), split)
    sets = {"tatoeba": tatoeba, "tatoeba_joined": tatoeba.joined(_SENTENCES_JOINED)}
    unmarked = [replace(r, text=_unmarked(r.text)) for r in tatoeba.requests]
    sets["tatoeba_unmarked"] = corpora.Sample(unmarked, list(map(_unmarked, tatoeba.references)))
    if split == "test":  # The news set has no validation half, so tuning never sees it.
        sets["iate_news"] = corpora.iate_news()
    unseen = {f"unseen_{kind}": sample for kind, sample in corpora.unseen_terms().items()}
    measured: dict[str, Any] = {}
    for name, sample in {**sets, **unseen}.items():
        measured[name] = {"inputs": len(sample.requests), "terms": sum(map(len, sample.terms))}
        for mode in ("soft",) if name in unseen else ("none", "soft", "hard", "grid"):
            requests = (sample.without_terms() if mode == "none" else sample).requests
            results = translator.translate_requests(requests, "soft" if mode == "none" else mode)
            scores = score([result.text for result in results], sample.references, sample.terms)
            signatures = scores.pop("signatures")
            measured[name][mode] = scores
    return {"split": split, "sets": measured, "signatures": signatures}
