"""What int8, with its skipped symbols and pruned beam, costs the default model in BLEU."""

from __future__ import annotations

from typing import Any

from experiments.benchmark.corpora import SEED, corpus_folder
from leca.evaluation.scores import score
from leca.evaluation.significance import bleu_differences
from leca.text.files import read_parallel
from leca.translator import Translator

_EVERY = 5


def measure() -> dict[str, Any]:
    folder = corpus_folder("wmt-news-en-de")
    pairs = list(read_parallel(folder / "valid.en", folder / "valid.de"))[::_EVERY]
    sources, references = zip(*pairs, strict=True)
    texts = {
        name: [r.text for r in Translator.load(precision=name).translate(sources, bare=True)]
        for name in ("int8", "fp32")
    }
    runs = {name: [run] for name, run in texts.items()}
    return {
        "sentences": len(pairs),
        "bleu": {name: score(run, references)["bleu"] for name, run in texts.items()},
        "difference": list(bleu_differences(runs, references, False, SEED)["int8"]["fp32"]),
        "same": sum(a == b for a, b in zip(*texts.values(), strict=True)),
    }
