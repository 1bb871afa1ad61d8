"""What ``leca adapt`` gains on interface strings in five minutes, and what it costs on news.

python -m experiments.models.adapting [--record]
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from experiments import ROOT
from experiments.benchmark.corpora import SEED, corpus_folder
from experiments.records import write_record
from experiments.report.model_tables import adaptation
from leca.paths import DEFAULT_MODEL
from leca.text.files import read_parallel
from leca.translator import Translator

_MINUTES = 5
#: Each set's corpus, its metric, and which n-th line is taken.
_SETS = {"ui": ("ui-en-de", CHRF(), 1), "news": ("wmt-news-en-de", BLEU(), 3)}


def _scores(model: str) -> dict[str, float]:
    translator, scores = Translator.load(model), {}
    for name, (corpus, metric, every) in _SETS.items():
        folder = corpus_folder(corpus)
        pairs = list(read_parallel(folder / "test.en", folder / "test.de"))[::every]
        texts = [result.text for result in translator.translate([pair[0] for pair in pairs])]
        scores[name] = metric.corpus_score(texts, [[pair[1] for pair in pairs]]).score
    return scores


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        adapted, start = str(Path(scratch, "model")), time.monotonic()
        command = [sys.executable, "-m", "leca", "adapt", str(corpus_folder("ui-en-de") / "valid")]
        subprocess.run([*command, "--minutes", str(_MINUTES), "-o", adapted], check=True)
        seconds = time.monotonic() - start
        measured = {"seconds": seconds, "before": _scores(DEFAULT_MODEL), "after": _scores(adapted)}
    if "--record" in sys.argv:
        name = "python -m experiments.models.adapting --record"
        write_record(ROOT / "results/adapt.json", name, SEED, measured)
    print(adaptation(measured))


if __name__ == "__main__":
    main()
