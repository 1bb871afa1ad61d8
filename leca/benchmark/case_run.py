"""One row of the case paper's table on Tatoeba Chinese-English: from raw text to scores."""

from __future__ import annotations

import gzip
import hashlib
import json
import re
import subprocess
from pathlib import Path
from typing import Any

from leca.benchmark.corpora import corpus_folder
from leca.data.prepare import prepare
from leca.data.prepare_settings import PrepareSettings
from leca.errors import LecaError
from leca.evaluation.scores import case_restoration, score, tokenized_bleu
from leca.packing import pack
from leca.paths import PACKAGE
from leca.text.files import read_lines
from leca.translator import Translator

_BEAM, _AVERAGED, _VOCABULARY = 6, 5, 7000


def run_case_row(row: str, flags: list[str], runs: Path, outputs: Path | None) -> dict[str, Any]:
    """`row` is an architecture's name between ``case_`` and ``_small``, such as ``pre_as``."""
    corpus, news = corpus_folder("tatoeba-en-zh"), corpus_folder("ntrex")
    flags = ["--arch", f"case_{row}_small", *flags]
    work = runs / f"{row}-{hashlib.sha1(' '.join(flags).encode()).hexdigest()[:8]}"
    if not (work / "data").exists():
        method = {"rc": "none"}.get(row, row.removesuffix("_as"))
        settings = PrepareSettings(
            "zh", "en", "jieba", "moses", case=method, vocab_size=_VOCABULARY
        )
        splits = {
            name: (corpus / f"{name}.zh", corpus / f"{name}.en") for name in ("train", "valid")
        }
        prepare(splits, work / "data", settings)
    if not (work / "model").exists():
        pack(_around_the_best(_train(work, flags), work / "checkpoints"), work / "model")

    translator = Translator.load(work / "model")
    sources, references = (list(read_lines(corpus / f"test.{side}")) for side in ("zh", "en"))
    texts = [result.text for result in translator.translate(sources, beam=_BEAM)]
    if outputs is not None:
        outputs.write_bytes(gzip.compress("".join(t + "\n" for t in texts).encode(), mtime=0))
    scores = {key: value for key, value in score(texts, references).items() if value is not None}
    restoration = {"tatoeba": case_restoration(translator.recase(sources, references), references)}
    sources, expected = (list(read_lines(news / f"test.{side}")) for side in ("zh", "en"))
    restoration["ntrex"] = case_restoration(translator.recase(sources, expected), expected)
    return {
        "row": row,
        "flags": " ".join(flags),
        **scores,
        **tokenized_bleu(texts, references, "en"),
        "restoration": restoration,
    }


def _train(work: Path, flags: list[str]) -> dict[int, float]:
    """Train or resume. Returns the validation loss at each saved update."""
    plugin = ["--user-dir", str(PACKAGE), "--task", "leca_translation", "--log-format", "json"]
    command = [
        "fairseq-train",
        str(work / "data"),
        *plugin,
        *flags,
        "--save-dir",
        str(work / "checkpoints"),
    ]
    with open(work / "train.log", "a", encoding="utf-8") as log:
        if subprocess.run(command, stdout=log, stderr=log, check=False).returncode:
            raise LecaError(f"fairseq-train failed; its log is {log.name}")
    lines = re.findall(r'\{"epoch": \d+, "valid_loss".*', (work / "train.log").read_text("utf-8"))
    return {
        int(own["valid_num_updates"]): float(own["valid_loss"]) for own in map(json.loads, lines)
    }


def _around_the_best(losses: dict[int, float], folder: Path) -> list[Path]:
    saved = {int(path.stem.split("_")[2]): path for path in folder.glob("checkpoint_*_*.pt")}
    best = min(saved, key=losses.__getitem__)
    return [saved[update] for update in sorted(saved, key=lambda u: abs(u - best))[:_AVERAGED]]
