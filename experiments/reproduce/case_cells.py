"""A row of the case paper: BLEU with and without case, and the restoration task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from experiments.reproduce.rows import CASE_ROWS
from experiments.reproduce.training import Training
from leca.evaluation.scores import case_restoration, score, tokenized_bleu
from leca.search.options import SearchOptions
from leca.terms.term import Request
from leca.translator import Translator

SEARCH = SearchOptions(beam=6, batch_size=32)


def translate(translator: Translator, sources: Sequence[str]) -> list[str]:
    requests = [Request(source) for source in sources]
    results = translator.translate_requests(requests, "soft", SEARCH, bare=True)
    return [result.text for result in results]


def measure(training: Training, split: str) -> tuple[dict[str, Any], dict[str, list[str]]]:
    workspace, column = training.datasets.workspace, training.datasets.column
    translator = Translator.load(
        training.model(), device=workspace.device, precision=column.precision
    )
    unrestored, language = training.row == CASE_ROWS["lc"], column.languages[1]

    def sides(stems: tuple[str, ...]) -> tuple[list[str], list[str]]:
        pairs = workspace.pairs(column, stems)
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def translated(sources: list[str]) -> list[str]:
        texts = translate(translator, sources)
        return [text.lower() for text in texts] if unrestored else texts

    def restored(sources: list[str], references: list[str]) -> dict[str, float]:
        texts = map(str.lower, references) if unrestored else translator.recase(sources, references)
        return case_restoration(list(texts), references)

    sources, references = sides(getattr(column.corpus, split))
    texts = translated(sources)
    scores = score(texts, references, language=language)
    restoration = {"test": restored(sources, references)}
    if column.news and split == "test":
        restoration["news"] = restored(*sides((column.news,)))
    valid_sources, valid_references = sides(column.corpus.valid)
    record = {
        **{key: value for key, value in scores.items() if value is not None},
        **tokenized_bleu(texts, references, language),
        "valid_bleu": score(translated(valid_sources), valid_references, language=language)["bleu"],
        "restoration": restoration,
    }
    return record, {"none": texts}
