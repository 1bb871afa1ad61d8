"""Precision, recall and F1 of words with capitals, for the case restoration task."""

from __future__ import annotations

import re
from collections.abc import Iterable

_WORD = re.compile(r"\w+")


def precision_recall_f1(correct: float, predicted: float, gold: float) -> dict[str, float]:
    """Each from 0 to 100, and 0 where there is nothing to divide by."""
    return {
        "precision": 100 * correct / predicted if predicted else 0.0,
        "recall": 100 * correct / gold if gold else 0.0,
        "f1": 200 * correct / (predicted + gold) if predicted + gold else 0.0,
    }


def same_but_for_case(text: str, reference: str) -> bool:
    """Spacing may differ too, since a tokenizer does not always give it back."""
    return [w.casefold() for w in _words(text)] == [w.casefold() for w in _words(reference)]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace("\u0307", ""))  # Lowercasing İ leaves this dot behind.


def restoration_scores(
    pairs: Iterable[tuple[str, str]], skip_first: bool = False
) -> dict[str, float]:
    """Of (restored, reference) pairs. A word is right only if all its letters are."""
    correct = predicted = gold = 0
    for text, reference in pairs:
        for word, expected in list(zip(_words(text), _words(reference), strict=True))[skip_first:]:
            predicted += word != word.lower()
            gold += expected != expected.lower()
            correct += word == expected != expected.lower()
    return precision_recall_f1(correct, predicted, gold)
