"""Translation quality and how well terms were used, each from 0 to 100."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from case_nmt.scoring import restoration_scores, same_but_for_case
from leca.errors import InputError, LecaError, SentenceError
from leca.terms.glossary import Glossary
from leca.terms.presence import Place, exact_places, locate, places_of
from leca.terms.term import Request, Term
from leca.text.cleaning import cleaned
from leca.text.files import read_parallel
from leca.text.tokenizers import make_tokenizer
from leca.text.words import is_chinese, looks_chinese, words_of

_WINDOW = 2


def score_files(
    hypotheses: Path,
    references: Path,
    constraints: Path | None = None,
    language: str | None = None,
    tokenized: bool = False,
    restoration: bool = False,
    glossary: tuple[Glossary, Path] | None = None,
) -> dict[str, Any]:
    """`glossary` comes with the file of sources in which to match it."""
    extras = filter(None, [constraints, glossary and glossary[1]])
    rows = [list(map(cleaned, row)) for row in read_parallel(hypotheses, references, *extras)]
    if not rows:
        raise InputError(hypotheses, None, "is empty")
    terms = []
    for number, row in enumerate(rows, 1):
        try:
            request = Request.of(row[-1], row[2].split("\t") if constraints else ())
        except LecaError as error:
            raise InputError(str(constraints), number, str(error)) from None
        if glossary:
            request = glossary[0].applied(request, (glossary[0].language or "", language or ""))
        terms.append(request.terms)
    texts = [row[0] for row in rows], [row[1] for row in rows]
    scores = score(*texts, terms, language)
    if tokenized:
        if language is None:
            raise LecaError("--tokenized needs the language: give -t")
        scores.update(tokenized_bleu(*texts, language))
    if restoration:
        try:
            scores.update(case_restoration(*texts))
        except SentenceError as error:
            raise InputError(hypotheses, error.index + 1, error.cause) from None
    return scores


def tokenized_bleu(
    hypotheses: Sequence[str], references: Sequence[str], language: str
) -> dict[str, float]:
    """As multi-bleu.perl gives it on Moses tokens: no tokenizer of BLEU's due, and no smoothing."""
    tokenizer = make_tokenizer("jieba" if is_chinese(language) else "moses", language)
    outputs, expected = (
        [tokenizer.tokenize(text) for text in side] for side in (hypotheses, references)
    )
    return {
        key: BLEU(lower, True, "none", "none").corpus_score(outputs, [expected]).score
        for key, lower in (("bleu_tokenized", False), ("bleu_tokenized_uncased", True))
    }


def case_restoration(restored: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Of words with capitals: all of them, and ``_inner`` without each line's first word."""
    pairs = list(zip(restored, references, strict=True))
    for index, pair in enumerate(pairs):
        if not same_but_for_case(*pair):
            raise SentenceError(
                index, "differs from its reference in more than case; see `leca recase`"
            )
    return {
        f"case_{name}{suffix}": value
        for suffix, skip_first in (("", False), ("_inner", True))
        for name, value in restoration_scores(pairs, skip_first).items()
    }


def score(
    hypotheses: Sequence[str],
    references: Sequence[str],
    terms: Sequence[Sequence[Term]] | None = None,
    language: str | None = None,
) -> dict[str, Any]:
    """All scores, with sacreBLEU's signatures. A term score is None if nothing could be counted.

    Without `language`, the references tell whether the text is Chinese.
    """
    language = language or ("zh" if looks_chinese(references) else "")
    tokenize = "zh" if is_chinese(language) else "13a"
    metrics = {
        "bleu": BLEU(tokenize=tokenize, force=True),
        "bleu_uncased": BLEU(tokenize=tokenize, lowercase=True, force=True),
        "chrf": CHRF(),
    }
    scores = {name: m.corpus_score(hypotheses, [references]).score for name, m in metrics.items()}
    terms = terms or [()] * len(hypotheses)
    return {
        **{name: min(value, 100.0) for name, value in scores.items()},  # Rounding can overshoot.
        "csr": copy_success_rate(hypotheses, terms, language),
        "term_use": term_use(hypotheses, terms, language),
        "window_overlap": window_overlap(hypotheses, references, terms, language),
        "echoes": echoes(hypotheses, references, terms, language),
        "signatures": {name: str(metric.get_signature()) for name, metric in metrics.items()},
    }


def _percent(shares: Sequence[float]) -> float | None:
    return 100 * sum(shares) / len(shares) if shares else None


def copy_success_rate(
    hypotheses: Sequence[str], terms: Sequence[Sequence[Term]], language: str
) -> float | None:
    """The LeCA paper's CSR: the share of constraint *words* in the output, wherever they stand."""
    found: list[bool] = []
    for text, due in zip(hypotheses, terms, strict=True):
        for term in due:
            place = next(places_of(term, text, language), None)
            phrase = place.form if place and place.form in term.spellings else term.spellings[0]
            words = (Term(word, inflect=term.inflect) for word in phrase.split())
            found += (bool(place) or any(places_of(word, text, language)) for word in words)
    return _percent(found)


def term_use(
    hypotheses: Sequence[str], terms: Sequence[Sequence[Term]], language: str
) -> float | None:
    """The share of constraints present whole, by the rule of `leca.terms.presence`."""
    pairs = zip(hypotheses, terms, strict=True)
    return _percent(
        [place is not None for text, due in pairs for place in locate(due, text, language)]
    )


def window_overlap(
    hypotheses: Sequence[str],
    references: Sequence[str],
    terms: Sequence[Sequence[Term]],
    language: str,
) -> float | None:
    """The share of a term's neighbours in the reference that neighbour it in the output too.

    From the WMT21 terminology task. Only terms that stand in both texts count.
    """
    shares = []
    for text, reference, due in zip(hypotheses, references, terms, strict=True):
        for place, expected_place in zip(
            locate(due, text, language), locate(due, reference, language), strict=True
        ):
            if place and expected_place and (expected := _neighbours(reference, expected_place)):
                shares.append((expected & _neighbours(text, place)).total() / expected.total())
    return _percent(shares)


def echoes(
    hypotheses: Sequence[str],
    references: Sequence[str],
    terms: Sequence[Sequence[Term]],
    language: str,
) -> float | None:
    """Of the sentences with terms, those that repeat one more often than their reference does."""

    def count(term: Term, text: str) -> int:
        return len({place.start for place in exact_places(term, text, language)})

    return _percent(
        [
            any(count(term, text) > max(1, count(term, reference)) for term in due)
            for text, reference, due in zip(hypotheses, references, terms, strict=True)
            if due
        ]
    )


def _neighbours(text: str, place: Place) -> Counter[str]:
    return Counter(words_of(text[: place.start])[-_WINDOW:] + words_of(text[place.end :])[:_WINDOW])
