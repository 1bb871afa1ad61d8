from collections import Counter
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.reproduce import alignment
from experiments.reproduce.code_switching import (
    learn_dictionary,
    phrase_pairs,
    switched,
    switched_raw,
    switches_by_alignment,
    switches_by_dictionary,
    training_switches,
)
from tests import toy

PAIRS = [(s.replace(".", " ."), t.replace(".", " .")) for s, t, _ in toy.pairs(600, seed=5)]
FREQUENT = {"Das", "das"}


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=7))
def test_phrase_pairs_are_those_of_the_definition(links):
    target, spans = list("abcde"), [(a, b) for a in range(5) for b in range(a, min(5, a + 3))]
    sources, targets = {i for i, _ in links}, {j for _, j in links if target[j] != "c"}
    expected = {
        (first, last + 1, " ".join(target[start : end + 1]))
        for first, last in spans
        for start, end in spans
        if {first, last} <= sources
        and {start, end} <= targets
        and all((first <= i <= last) == (start <= j <= end) for i, j in links)
    }
    assert set(phrase_pairs(target, sorted(links), {"c"})) == expected


@pytest.mark.parametrize("aligner", ["systran_align", "eflomal"])
def test_an_aligner_finds_the_toy_dictionary(monkeypatch, aligner):
    if not find_spec(aligner):
        pytest.skip(f"{aligner} is not installed")
    monkeypatch.setattr(alignment, "find_spec", lambda name: name == aligner)
    *links, empty, unseen = alignment.align(PAIRS, [("", "Haus"), ("red ||| dog", "rote Hund")])
    assert empty == []
    assert (2, 1) in unseen
    words = {
        entry for entry in learn_dictionary(PAIRS, links, FREQUENT) if " " not in "".join(entry)
    }
    nouns = {(noun, word) for noun, translations in toy.NOUNS.items() for word in translations}
    assert words == nouns | {*toy.VERBS.items(), *toy.ADJECTIVES.items()}


def test_switched_pairs_keep_their_caps():
    pairs = [("a dog sees it", "ein Hund sieht es")] * 500
    links = [[(0, 0), (1, 1), (2, 2), (3, 3)]] * 500
    extra = training_switches(pairs, links, {("dog", "Hund"), ("it", "es")}, {"ein"}, seed=1)
    assert Counter(switched(pairs[index][0], switches) for index, switches in extra) == {
        "a Hund sees it": 100,
        "a dog sees es": 100,
        "a Hund sees es": 30,
    }


def test_raw_text_keeps_its_spacing():
    raw, source = "“The dog's  bone”, he\x01 said.", "“ The dog 's bone ” , he said ."
    switches = switches_by_dictionary(
        source, [("the dog", "Hund"), ("'s", "des"), ("said", "rief")]
    )
    assert switched_raw(raw, source, switches) == "“Hund des  bone”, he\x01 rief."


def test_replacement_at_test_time():
    source, reference = "He picks the Dog right up", "Er holt den Hund ja ab"
    links = [(0, 0), (1, 1), (2, 2), (3, 3), (4, 1), (5, 1)]
    switches = switches_by_alignment(reference, links, ["holt", "ja", "den Hund", "Hund"])
    assert switched(source, switches) == "He picks den Hund holt"
    assert (
        switched(source, switches_by_dictionary(source, [("the dog", "ihn")]))
        == "He picks ihn right up"
    )
