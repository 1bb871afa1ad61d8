"""The search loop, with a fake model."""

import math
import random

import pytest
import torch

from leca.inference.dense import top_k
from leca.search.automaton import Alphabet, Pattern
from leca.search.beam import Beam
from leca.search.grid import Grid, Pruning
from leca.search.matcher import Matcher
from leca.search.options import SearchOptions
from leca.search.scorer import Source
from leca.terms.presence import locate
from leca.terms.term import Term
from leca.text.vocabulary import EOS
from tests.slow_search import (
    EDGES,
    FakeScorer,
    exhaustive,
    repeats,
    run_searches,
    slow_grid,
    text_of,
)

ALPHABET = Alphabet(EDGES)
A, B, C, RUN_ON, STOP = 4, 5, 6, 7, 8


def searched(seeds, patterns, limits, openings=None, free=99, margin=math.inf, rows=0, **options):
    options, pruning = SearchOptions(**options), Pruning(options.get("beam", 5), margin, rows)
    columns = patterns or [()] * len(seeds), limits, openings or [()] * len(seeds)
    searches = [
        Grid(options, limit, opening, Matcher(own, ALPHABET), pruning, free)
        if own
        else Beam(options, limit, opening, options.beam, margin)
        for own, limit, opening in zip(*columns, strict=True)
    ]
    return run_searches(FakeScorer(), [Source([seed]) for seed in seeds], searches)


def random_patterns(seed, most_symbols, avoid=True):
    """So few pieces make overlaps, shared beginnings and terms inside terms common."""
    rng = random.Random(seed)

    def spelling():
        return (
            rng.choice([A, B, C]),
            *rng.choices([A, A, B, RUN_ON, STOP], k=rng.choice([0, 0, 1, 2])),
        )

    while True:
        terms = {
            frozenset(spelling() for _ in range(rng.choice([1, 1, 2])))
            for _ in range(rng.randint(1, 3))
        }
        patterns = [
            Pattern(tuple(sorted(own)), rng.choice([1, 1, 2])) for own in sorted(terms, key=sorted)
        ]
        if sum(pattern.size for pattern in patterns) <= most_symbols:
            return patterns + [Pattern((spelling(),), avoid=True)] * (avoid and rng.random() < 0.3)


@pytest.mark.parametrize(
    ("beam", "lenpen", "margin"), [(1, 1.0, math.inf), (2, 0.0, math.inf), (3, 1.0, 1.5)]
)
def test_a_batch_of_grids_equals_the_slow_search_on_each(beam, lenpen, margin):
    seeds = range(60)
    patterns = [random_patterns(seed, 7) for seed in seeds]
    limits = [8 + seed % 5 for seed in seeds]
    found = searched(seeds, patterns, limits, free=5, margin=margin, beam=beam, lenpen=lenpen)
    assert sum(map(bool, found)) > 45
    for seed, hypotheses in zip(seeds, found, strict=True):
        expected = slow_grid(seed, patterns[seed], beam, limits[seed], lenpen, 5, margin)
        assert [tuple(h.symbols) for h in hypotheses] == [symbols for _, symbols in expected]
        assert [h.score for h in hypotheses] == pytest.approx(
            [score for score, _ in expected], abs=1e-4
        )


def test_beams_and_grids_in_one_batch_give_what_each_gives_alone():
    seeds = range(40)
    patterns = [random_patterns(seed, 7) * (seed % 2) for seed in seeds]
    alone = [searched([seed], [patterns[seed]], [12])[0] for seed in seeds]
    assert searched(seeds, patterns, [12] * 40) == alone


@pytest.mark.parametrize("seed", range(25))
def test_a_wide_grid_equals_exhaustive_search(seed):
    patterns = random_patterns(seed, 4)
    [hypotheses] = searched([seed], [patterns], [4], beam=1000)
    expected = exhaustive(seed, patterns, 4, 1.0)
    assert [tuple(h.symbols) for h in hypotheses[:1]] == ([expected[1]] if expected else [])


def test_a_wide_beam_equals_exhaustive_search():
    for seed, hypotheses in enumerate(searched(range(5), None, [4] * 5, beam=1000, lenpen=0.6)):
        score, symbols = exhaustive(seed, [], 4, 0.6)
        assert (tuple(hypotheses[0].symbols), hypotheses[0].score) == (
            symbols,
            pytest.approx(score, abs=1e-4),
        )


@pytest.mark.parametrize(("ngram", "rows"), [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2)])
def test_the_narrowest_grid_meets_every_term_in_the_least_room(ngram, rows):
    seeds = range(300)
    patterns = [random_patterns(seed, 12, avoid=False) for seed in seeds]
    limits = [1 + sum(pattern.size for pattern in own) for own in patterns]
    found = searched(
        seeds, patterns, limits, beam=1, free=1, margin=0, rows=rows, no_repeat_ngram_size=ngram
    )
    for own, hypotheses in zip(patterns, found, strict=True):
        terms = [Term([text_of(s) for s in p.spellings]) for p in own for _ in range(p.times)]
        assert all(locate(terms, text_of(hypotheses[0].symbols), "de"))


@pytest.mark.parametrize(
    ("spellings", "output", "met"),
    [
        ([(A, A, B)], [A, A, A, B], True),  # sehr sehr gut, in sehr sehr sehr gut
        ([(A, B, C, A), (B, C, C)], [A, B, C, C], True),  # New York City Hall, York City Council
        ([(A,)], [A, RUN_ON], False),  # Hund, in Hunde
        ([(A,)], [A, RUN_ON, A, STOP], True),
    ],
)
def test_which_forced_outputs_may_end(spellings, output, met):
    [found] = searched([0], [[Pattern(tuple(spellings))]], [len(output)], [[[s] for s in output]])
    assert [h.symbols for h in found] == ([[*output, EOS]] if met else [])


@pytest.mark.parametrize("size", [1, 2, 3])
def test_blocked_ngrams_do_not_repeat(size):
    def best(blocked):
        found = searched(range(40), None, [20] * 40, min_len=4 * size, no_repeat_ngram_size=blocked)
        return [own[0].symbols for own in found]

    assert any(repeats(symbols, size) for symbols in best(0))
    assert not any(repeats(symbols, size) for symbols in best(size))


def test_early_stop_takes_fewer_hypotheses_and_seldom_another_best():
    full, early = (searched(range(60), None, [15] * 60, early_stop=flag) for flag in (False, True))
    assert sum(map(len, early)) < sum(map(len, full))
    assert sum(a[0].symbols == b[0].symbols for a, b in zip(full, early, strict=True)) > 40


def test_a_beams_margin_lies_between_greedy_search_and_the_whole_beam():
    def best(**options):
        return [found[0].symbols for found in searched(range(60), None, [15] * 60, **options)]

    assert best(margin=0) == best(beam=1) != best() == best(margin=1e9)


@pytest.mark.parametrize("symbols", [9, 97 * 3, 1009, 6000])
def test_blockwise_top_k_is_exact(symbols):
    torch.manual_seed(0)
    values = torch.randn(3, symbols)
    values[1, :: symbols // 3] += 10  # Several of the best in one block.
    (places, best), expected = top_k(values, 6), values.topk(6)
    assert torch.equal(places, expected.indices)
    assert torch.equal(best, expected.values)


@pytest.mark.parametrize("patterns", [None, [[Pattern(((C,),))]] * 30])
def test_one_of_the_next_symbols_follows_the_prefix(patterns):
    found = searched(range(30), patterns, [9] * 30, [[[A], [RUN_ON, STOP]], [[B]], [[B], [B]]] * 10)
    begun = {tuple(h.symbols[:2]) for hypotheses in found[::3] for h in hypotheses}
    assert begun == {(A, RUN_ON), (A, STOP)}
    assert {h.symbols[0] for hypotheses in found[1::3] for h in hypotheses} == {B}
    assert len({h.symbols[2] for hypotheses in found[2::3] for h in hypotheses}) > 2
