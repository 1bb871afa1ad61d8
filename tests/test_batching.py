"""Which searches a sentence asks for, and which of them run together."""

import random

import pytest

from leca import Term
from leca.engine.batching import Query, batches_of
from leca.engine.engine import Engine
from leca.search.automaton import Pattern
from leca.search.options import SearchOptions


def query(length, term_size=0):
    patterns = [Pattern(((4,) * term_size,))] if term_size else []
    return Query([4] * length, patterns, [], 50, 50)


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_each_query_is_in_one_batch_of_its_own_kind(workers):
    draw = random.Random(workers)
    queries = [query(draw.randint(1, 90), draw.choice([0, 0, 1, 7])) for _ in range(200)]
    batches = batches_of(queries, SearchOptions(batch_size=16), workers)
    assert sorted(index for batch in batches for index in batch) == list(range(200))
    assert max(map(len, batches)) == 16
    assert all(len({queries[index].kind for index in batch}) == 1 for batch in batches)


@pytest.mark.parametrize(
    ("count", "workers", "sizes"),
    [(12, 1, [12]), (12, 2, [6, 6]), (12, 4, [3] * 4), (2, 4, [1, 1])],
)
def test_less_than_one_batch_is_shared_among_the_workers(count, workers, sizes):
    assert list(map(len, batches_of([query(20)] * count, SearchOptions(), workers))) == sizes


@pytest.mark.parametrize(
    ("terms", "settings", "forced", "width"),
    [
        (["Hund", "Xylofon"], {}, 1, 3),
        (["Hund", "Xylofon"], {"full_grid": True}, 1, 5),
        (["Hund", "Xylofon"], {"bare": True}, 2, 5),
        (["Hund", "Xylofon"], {"enforce": "grid"}, 2, 5),
        ([Term("Hund", source="dog"), "Xylofon"], {}, 1, 5),
    ],
)
def test_what_the_grid_forces_after_a_miss(bundled, monkeypatch, terms, settings, forced, width):
    grids, search = [], Engine._search

    def missing_the_last_term(engine, queries, options):
        grids.extend((len(q.patterns), q.bank_width(options)) for q in queries if q.patterns)
        hidden = [q if q.patterns else q._replace(packed=plain[0].packed) for q in queries]
        return search(engine, hidden, options)

    plain = []
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "_search", lambda e, q, o: plain.extend(q) or search(e, q, o))
        bundled.translate(["The dog sleeps."])
    monkeypatch.setattr(Engine, "_search", missing_the_last_term)
    [result] = bundled.translate(["The dog sleeps."], [terms], **settings)
    assert grids[0] == (forced, width)
    assert "Hund" in result.text
    assert "Xylofon" in result.text


def test_an_echo_and_a_miss_take_one_grid_between_them(en_de, monkeypatch):
    grids, search = [], Engine._search

    def counted(engine, queries, options):
        grids.extend(q for q in queries if q.patterns)
        return search(engine, queries, options)

    source = "The heron stalks the marsh, and the bittern hides in the reeds."
    terms = ["Rohrdommel", "worden"]  # The beam has the first twice, and lacks the second.
    monkeypatch.setattr(Engine, "_search", counted)
    [result] = en_de.translate([source], [terms])
    assert [result.text.count(term) for term in terms] == [1, 1]
    assert len(grids) == 1
