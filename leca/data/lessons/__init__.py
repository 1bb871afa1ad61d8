"""The lessons of the ``robust`` sampler: training pairs, rewritten to look like real input."""

from __future__ import annotations

import random
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from leca.data.lessons.corpus import Corpus
from leca.data.lessons.pair import Pair
from leca.data.lessons.terms import Drawn, draw_terms
from leca.data.lessons.text import rewrite_text, with_stand_ins
from leca.errors import LecaError
from leca.languages import language_of
from leca.text.packed import Shown, mark_ties
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, UNK

#: By the target's address. Some pairs without one get the mark too, which must change nothing else.
_INFORMAL = {"informal": 1.0, "formal": 0.0, None: 0.08}


class Example(NamedTuple):
    #: Each with its end token. The source holds any tied terms.
    source: list[int]
    target: list[int]
    #: The terms to append.
    terms: list[list[int]]


class Lessons:
    """`pairs` are tokenized texts. The switches say whether the model is to learn those marks."""

    def __init__(
        self,
        pairs: Sequence[tuple[str, str]],
        pipeline: Pipeline,
        frequent_words: int,
        ties: bool,
        formality: bool = False,
    ) -> None:
        rng = random.Random(0)
        self._corpus = Corpus(
            [with_stand_ins(*pair, rng) for pair in pairs], pipeline, frequent_words
        )
        address_of = language_of(pipeline.target.language).address_of
        #: For each pair, the chance that it asks for the informal address.
        self._informal = [_INFORMAL[address_of(target)] if formality else 0 for _, target in pairs]
        self._pipeline, self._ties = pipeline, ties

    def example(self, index: int, rng: random.Random) -> Example | None:
        """None if the vocabulary cannot spell what was made up, as one without bytes may not."""
        corpus, pipeline = self._corpus, self._pipeline
        pair = rewrite_text(corpus.pair(index), corpus, rng)
        drawn = draw_terms(pair, corpus, self._ties, rng)
        with suppress(LecaError):
            shown = [self._shown(term, pair) for term in drawn]
            source, appended = mark_ties(pair.source.text, shown, pipeline.source, tokenized=True)
            if self._informal[index] and rng.random() < self._informal[index]:
                source.insert(0, pipeline.source.vocabulary.marks.informal)
            target = pipeline.target.encode_phrase(pair.target.text)
            if all(UNK not in ids for ids in (source, target, *appended)):
                return Example([*source, EOS], [*target, EOS], appended)
        return None

    def _shown(self, term: Drawn, pair: Pair) -> Shown:
        span = None if term.source is None else pair.source.span(term.source)
        encode = self._pipeline.target.encode_term
        article = encode(term.article) if term.article else ()
        attached = self._pipeline.target.encode_phrase(term.text, attached=True) if span else ()
        return Shown(encode(term.text), span, term.inflect, article, term.replaces, attached)
