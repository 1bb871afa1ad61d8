"""The figures of Chen et al. 2020, on WMT16 German and NIST Chinese, from their tables 1 to 5."""

from __future__ import annotations

_PAIRS = ("de-en", "en-de", "zh-en", "en-zh")
#: For each row and test set, the four pairs.
_TABLES: dict[str, dict[str, dict[str, tuple[float | None, ...]]]] = {
    "bleu": {
        "trans": {"none": (31.2, 27.3, 23.4, 24.5)},
        "gbs": {
            "none": (31.2, 27.3, 23.4, 24.5),
            "dictionary": (30.2, 28.1, 22.8, 23.0),
            "reference": (33.7, 32.4, 25.1, 26.1),
            "interactive": (37.7, 32.3, 27.4, 28.8),
        },
        "cs": {
            "none": (31.0, 26.8, 23.4, 23.8),
            "dictionary": (31.8, 27.8, 23.9, 24.5),
            "reference": (31.8, 28.5, 23.4, 24.3),
            "interactive": (31.5, 30.6, 24.8, 25.7),
        },
        "cs_ptr": {
            "none": (30.6, 26.3, 23.2, 23.5),
            "dictionary": (32.0, 27.8, 24.1, 24.6),
            "reference": (28.7, 28.2, 23.3, 24.3),
            "interactive": (31.2, 30.9, 25.4, 26.0),
        },
        "leca": {
            "none": (30.7, 27.1, 23.4, 24.4),
            "dictionary": (31.5, 28.1, 24.3, 25.3),
            "reference": (35.6, 33.0, 26.4, 28.3),
            "interactive": (38.8, 36.4, 28.1, 30.1),
        },
        "leca_ptr": {
            "none": (31.0, 27.4, 23.7, 24.3),
            "dictionary": (32.3, 28.8, 24.6, 25.1),
            "reference": (36.1, 33.3, 26.9, 27.8),
            "interactive": (38.2, 36.9, 28.9, 29.9),
        },
        "no_segments": {"reference": (None, 31.7, None, None)},
        "consecutive": {"reference": (None, 25.3, None, None)},
    },
    "csr": {
        "cs": {
            "dictionary": (98.4, 97.5, 95.1, 95.7),
            "reference": (86.3, 89.0, 85.9, 87.0),
            "interactive": (86.1, 88.8, 87.3, 87.5),
        },
        "cs_ptr": {
            "dictionary": (99.2, 98.3, 96.5, 96.9),
            "reference": (85.1, 87.6, 85.8, 86.9),
            "interactive": (85.3, 87.3, 87.7, 87.9),
        },
        "leca": {
            "dictionary": (99.4, 99.0, 97.3, 97.6),
            "reference": (97.2, 97.3, 90.7, 92.9),
            "interactive": (93.2, 94.0, 82.7, 85.8),
        },
        "leca_ptr": {
            "dictionary": (99.5, 99.4, 98.4, 98.2),
            "reference": (98.3, 98.7, 94.5, 94.6),
            "interactive": (96.4, 97.1, 89.6, 89.6),
        },
        "no_segments": {"reference": (None, 97.4, None, None)},
        "consecutive": {"reference": (None, 75.5, None, None)},
    },
}
#: De→En on one RTX 2080 Ti, with GBS in batches of one sentence.
WORDS_PER_SECOND = {
    "trans": 2998,
    "gbs": 11,
    "cs": 2474,
    "cs_ptr": 2328,
    "leca": 2390,
    "leca_ptr": 2078,
}


def published(score: str, pair: str, row: str, test_set: str) -> float | None:
    """The authors' code draws two words for every sentence of its reference set."""
    test_set = "reference" if test_set == "two_words" else test_set
    values = _TABLES.get(score, {}).get(row, {}).get(test_set)
    return values[_PAIRS.index(pair)] if values else None
