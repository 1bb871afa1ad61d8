"""Which searches a sentence asks for."""

import pytest

from leca import Term
from leca.engine.engine import Engine
from leca.text.vocabulary import EOS
from tests.fake_scorer import faked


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

    def missing_the_last_term(engine, query, options):
        if query.patterns:
            grids.append((len(query.patterns), query.pruning.width))
        return search(engine, query if query.patterns else query._replace(packed=plain), options)

    plain = [*bundled.pipeline.source.encode("The dog sleeps."), EOS]
    monkeypatch.setattr(Engine, "_search", missing_the_last_term)
    [result] = bundled.translate(["The dog sleeps."], [terms], **settings)
    assert grids[0] == (forced, width)
    assert "Hund" in result.text
    assert "Xylofon" in result.text


@pytest.mark.parametrize(
    ("settings", "most"), [({}, 24), ({"nbest": 3}, 36), ({"full_grid": True}, 0)]
)
def test_fifty_terms_take_no_more_rows_than_a_few(bundled, settings, most):
    terms = [f"Wort{letter}{other}" for letter in "abcde" for other in "abcdefghij"]
    translator = faked(bundled, lambda _: "Der Hund schläft.")
    [result] = translator.translate(["The dog sleeps."], [terms], **settings)
    assert all(term in result.text for term in terms)
    assert translator.queries[-1].pruning.rows == most


def test_an_echo_and_a_miss_take_one_grid_between_them(bundled):
    drafts = iter(["Die Dommel sieht die Dommel."])
    translator = faked(bundled, lambda _: next(drafts, "Der Vogel sieht das Rohr."))
    [result] = translator.translate(["The bittern sees the reed."], [["Dommel", "worden"]])
    assert [result.text.count(term) for term in ("Dommel", "worden")] == [1, 1]
    assert [len(query.patterns) for query in translator.queries] == [0, 0, 2]
