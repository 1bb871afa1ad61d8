"""Telling when a model has written a term more often than it was asked for."""

import pytest

from leca import Term
from leca.engine.echoes import echoed


@pytest.mark.parametrize(
    ("terms", "text", "expected"),
    [
        (["Hund", "Park"], "Der Hund im Park, ein Park.", {1}),
        (["Hund"], "Der Hund und die Hunde.", set()),
        (["Hund", "Hund"], "Ein Hund sieht einen Hund.", set()),
        (["Hund", "Hund"], "Hund, Hund, Hund", {0, 1}),
        (["Windows", "Windows Server"], "Windows und Windows Server", set()),
    ],
)
def test_an_echo_is_a_place_that_no_term_needs(terms, text, expected):
    assert echoed([Term(term) for term in terms], text, "de") == expected


def test_a_tied_term_is_no_echo():
    term = Term("Hund", "dog", span=(2, 5))
    assert not echoed([term], "Ein Hund sieht einen Hund.", "de")
