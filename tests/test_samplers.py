"""The two samplers, against their definitions."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from leca.data.samplers import SAMPLERS, TextSampler, register_sampler
from leca.data.word_index import Sentences, WordFinder, offsets_of
from leca.errors import LecaError
from leca.evaluation.constraint_sets import WordSplitter, draw_constraints
from leca.terms.presence import locate
from leca.terms.term import MAX_TERMS, Term
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS
from leca.text.words import word_spans
from tests import toy

COPIES = 20_000
REFERENCE = "das Hund Haus das Auto, Kind das Boot."
WORDS = ["Hund", "Haus", "Auto", "Kind", "Boot"]


@pytest.fixture(scope="module")
def pipeline(data):
    return Pipeline.load(data)


def binarized(codec, texts):
    encoded = {text: [*codec.encode(text), EOS] for text in set(texts)}
    rows = [encoded[text] for text in texts]
    return Sentences(np.concatenate(rows), offsets_of(np.array([len(row) for row in rows])))


def sampler(name, pipeline, sources, targets, frequent=toy.FREQUENT_WORDS, seed=1):
    sides = binarized(pipeline.source, sources), binarized(pipeline.target, targets)
    return SAMPLERS[name](*sides, pipeline, frequent, seed)


def phrases(draw, pipeline, count):
    return [[pipeline.target.decode(term) for term in draw[index].terms] for index in range(count)]


def paper_distribution():
    """Section 3.3 for REFERENCE, by listing every case. Only Hund and Haus are neighbours."""
    chances = Counter()
    for size, chance in enumerate([0.4, 0.1, 0.2, 0.2, 0.1]):
        subsets = list(combinations(WORDS, size))
        for words in map(set, subsets):
            joined = (
                words - {"Hund", "Haus"} | {"Hund Haus"} if {"Hund", "Haus"} <= words else words
            )
            chances[frozenset(joined)] += chance / len(subsets)
    return chances


@pytest.mark.parametrize("on", ["subwords", "text"])
def test_the_paper_sampler_has_the_papers_distribution(pipeline, on):
    references = [REFERENCE] * COPIES
    if on == "text":
        drawn = draw_constraints(references, WordSplitter(chinese=False), {"das"}, seed=1)
    else:
        draw = sampler("paper", pipeline, references, references, frequent=1).draw(1)
        drawn = phrases(draw, pipeline, COPIES)
    seen, expected = Counter(map(frozenset, drawn)), paper_distribution()
    assert seen.keys() == expected.keys()
    for outcome, chance in expected.items():
        assert abs(seen[outcome] - COPIES * chance) < 4.5 * (COPIES * chance) ** 0.5
    orders = Counter(tuple(own) for own in drawn if set(own) == {"Auto", "Kind"})
    assert 0.7 < orders["Auto", "Kind"] / orders["Kind", "Auto"] < 1.4


def test_the_interactive_set_leaves_out_what_the_model_already_said():
    drawn = draw_constraints(
        [REFERENCE] * 200, WordSplitter(False), {"das"}, 1, ["Hund, Boot!"] * 200
    )
    assert {phrase for own in drawn for phrase in own} == {"Haus", "Auto", "Kind"}


def test_words_among_subwords_are_the_words_of_the_text(pipeline):
    texts = ['"Hund", sagt er.', "", "- ...", "COVID-19 (50) über's Boot!", "ÿ 9"]
    sentences = binarized(pipeline.target, texts)
    words = WordFinder(pipeline.target).index(sentences)
    for index, text in enumerate(texts):
        own = range(*words.offsets[index : index + 2])
        found = [
            pipeline.target.decode(sentences[index][words.start[w] : words.end[w]]) for w in own
        ]
        assert found == [text[start:end] for start, end in word_spans(text)]


@pytest.fixture(scope="module")
def long_pairs():
    rows = list(toy.pairs(6000, seed=5))
    groups = [rows[i : i + 1] for i in range(2000)] + [rows[i : i + 20] for i in range(0, 6000, 20)]
    return [[" ".join(row[side] for row in group) for group in groups] for side in (0, 1)]


@pytest.mark.parametrize("name", ["paper", "robust"])
def test_a_draw_depends_on_seed_and_epoch_alone(pipeline, long_pairs, name):
    def drawn(own, epoch):
        return phrases(own.draw(epoch), pipeline, 300)

    one, same, other = (sampler(name, pipeline, *long_pairs, seed=seed) for seed in (1, 1, 2))
    assert drawn(one, 1) != drawn(one, 2)
    assert drawn(one, 2) == drawn(same, 2) != drawn(other, 2)


@pytest.mark.parametrize("name", ["paper", "robust"])
def test_terms_stand_in_the_target_and_sizes_count_them(pipeline, long_pairs, name):
    draw = sampler(name, pipeline, *long_pairs).draw(1)
    for index, sizes in enumerate(zip(*draw.sizes(), strict=True)):
        example = draw[index]
        terms = [Term(pipeline.target.decode(term)) for term in example.terms]
        assert all(locate(terms, pipeline.target.decode(example.target), "de"))
        appended = sum(len(term) + 1 for term in example.terms)
        assert sizes == (len(example.source) + appended, len(example.target))


def test_a_text_sampler_is_seeded_and_its_terms_are_appended(pipeline, monkeypatch):
    class AnyWord(TextSampler):
        def terms(self, source, target, rng):
            return [rng.choice(target.split())] if source else target

    monkeypatch.setitem(SAMPLERS, "any", AnyWord)
    own = sampler("any", pipeline, ["the dog"] * 30, [" ".join(WORDS)] * 30)
    first, again, second = (phrases(own.draw(epoch), pipeline, 30) for epoch in (1, 1, 2))
    assert first == again != second
    assert {term for [term] in first} == set(WORDS)
    example, sizes = own.draw(1)[0], own.draw(1).sizes()
    assert sizes[0][0] == len(example.source) + 1 + len(example.terms[0])
    with pytest.raises(LecaError, match="must return a list"):
        sampler("any", pipeline, [""], ["Hund"]).draw(1)
    with pytest.raises(LecaError, match="already"):
        register_sampler("paper")(AnyWord)


def test_robust_teaches_many_terms_long_phrases_and_new_words(pipeline, long_pairs):
    robust, count = sampler("robust", pipeline, *long_pairs), len(long_pairs[0])
    drawn = [terms for epoch in (1, 2, 3) for terms in phrases(robust.draw(epoch), pipeline, count)]
    known = {word.strip(".") for text in long_pairs[1] for word in text.split()}
    terms = [term.split() for own in drawn for term in own]
    assert max(map(len, drawn)) == MAX_TERMS
    assert 0.25 < sum(not terms for terms in drawn) / len(drawn) < 0.4
    assert any(len(words) >= 4 and "das" in words[1:-1] for words in terms)
    novel = [word for words in terms for word in words if word not in known]
    assert len(set(novel)) > 200
    assert any(ord(letter) > 0x2000 for word in novel for letter in word)
