"""Telling a term that a model echoes from one that the source repeats."""

import pytest

from leca import Term
from leca.engine.echoes import echoed, is_called_for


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


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("Der Köter sieht einen Köter.", True),
        ("Der Hund sieht zwei Hunde.", True),
        ("Der Hund sieht einen Vogel.", False),
        ("Der Köter sieht, sieht einen Vogel.", False),
    ],
)
def test_a_repeat_is_called_for_if_the_models_own_translation_has_one(own, expected):
    assert is_called_for(Term("Köter"), "Der Köter sieht einen Köter.", own, "de") is expected
