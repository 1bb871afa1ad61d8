"""How the benchmark turns times into ratios. The times themselves are not tested."""

import pytest

from experiments.benchmark.corpora import Sample
from experiments.benchmark.race import Entrant, race, ratio
from leca.terms.term import Request

TEXT = "eins zwei drei vier"


def test_a_ratio_is_ours_over_theirs_and_a_drift_cancels_out():
    rows = {"ours": {"seconds": [1, 4, 9]}, "theirs": {"seconds": [2, 4, 18]}}
    assert (ratio(rows, "ours", "theirs"), ratio(rows, "theirs", "ours")) == (2, 0.5)


def test_each_entrant_races_at_its_best_batch_size_and_is_scored(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("experiments.timing.perf_counter", lambda: clock[0])

    def entrant(seconds_a_sentence, text):
        def translate(requests, batch_size):
            clock[0] += len(requests) * seconds_a_sentence[batch_size]
            return [text] * len(requests)

        return Entrant(translate, Sample([Request.of("a", ["vier"])] * 10, [TEXT] * 10))

    entrants = {"ours": entrant({1: 4, 2: 1}, TEXT), "theirs": entrant({1: 3, 2: 5}, "fünf")}
    rows = race(entrants, [1, 2], runs=3)
    assert ratio(rows, "ours", "theirs") == 3
    columns = ("batch_size", "sentences_per_second", "bleu", "term_use")
    assert list(map(rows["ours"].get, columns)) == pytest.approx([2, 1, 100, 100])
    assert list(map(rows["theirs"].get, columns)) == pytest.approx([1, 1 / 3, 0, 0])
