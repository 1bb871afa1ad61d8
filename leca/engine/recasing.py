"""The case restoration task: the words are forced, and the model chooses only their case."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate

from case_nmt.casing import Case, recased
from case_nmt.rules import detruecase
from leca.engine.engine import Engine
from leca.engine.jobs import Job
from leca.errors import SentenceError
from leca.search.lattice import Lattice
from leca.search.loop import Hypothesis
from leca.search.options import SearchOptions
from leca.search.scorer import Source
from leca.text.codec import Codec
from leca.text.vocabulary import EOS

_LETTERS = re.compile(r"[^\W\d_]+")
_BEAM = 16

#: A word's possible forms, by their symbols.
Forms = dict[tuple[int, ...], str]


def _forms(word: str, codec: Codec) -> Forms:
    def with_case(case: Case, count: int = 0) -> str:
        return _LETTERS.sub(lambda letters: recased(letters.group(), case), word, count=count)

    texts = (
        with_case(Case.UPPER),
        with_case(Case.CAPITALISED),
        with_case(Case.CAPITALISED, 1),
        word,
    )
    return {tuple(codec.encode_phrase(text)): text for text in texts}


def recase(engine: Engine, jobs: Sequence[Job], targets: Sequence[str]) -> list[str]:
    """`targets` in the case that the model finds likeliest. Their own case is ignored."""
    codec, casing = engine.pipeline.target, engine.pipeline.casing
    texts = [text.lower() for text in targets]
    tokenized = [codec.tokenizer.tokenize(text) for text in texts]
    if casing.rules is not None and casing.method != "tc":
        restored = tokenized if casing.method == "lc" else map(casing.rules.restore, tokenized)
        return list(map(_with_case_of, texts, restored))
    words = [[_forms(word, codec) for word in text.split()] for text in tokenized]
    limits = [sum(max(map(len, forms)) for forms in sentence) for sentence in words]
    for index, limit in enumerate(limits):
        if limit > engine.packer.longest_target:
            most = engine.packer.longest_target
            raise SentenceError(index, f"in capitals it has {limit} subwords; the limit is {most}")
    found: dict[int, Hypothesis] = {}

    def search(guides: dict[int, list[float]]) -> None:
        searches = [
            (Source([*jobs[index].symbols, EOS]), Lattice(words[index], guide, _BEAM))
            for index, guide in guides.items()
        ]
        for index, (best, *_) in zip(guides, engine.run(searches, SearchOptions()), strict=True):
            if index not in found or best.score > found[index].score:
                found[index] = best

    # The first search has no guide, and so favours long forms. Its result guides the second.
    search({index: [0.0] * (len(sentence) + 1) for index, sentence in enumerate(words)})
    search({i: _guide(words[i], best) for i, best in found.items() if _is_uneven(words[i])})
    for index, best in found.items():
        path = _path(words[index], best)
        text = " ".join(forms[ids] for forms, ids in zip(words[index], path, strict=True))
        texts[index] = _with_case_of(
            texts[index], detruecase(text) if casing.method == "tc" else text
        )
    return texts


def _is_uneven(words: Sequence[Forms]) -> bool:
    return any(len(set(map(len, forms))) > 1 for forms in words)


def _path(words: Sequence[Forms], hypothesis: Hypothesis) -> list[tuple[int, ...]]:
    """The symbols of each word's chosen form."""
    symbols, path, start = hypothesis.symbols, [], 0
    for forms in words:
        fitting = (ids for ids in forms if ids == tuple(symbols[start : start + len(ids)]))
        path.append(max(fitting, key=len))
        start += len(path[-1])
    return path


def _guide(words: Sequence[Forms], hypothesis: Hypothesis) -> list[float]:
    ends = accumulate(map(len, _path(words, hypothesis)))
    return [*(hypothesis.running_scores[end - 1] for end in ends), hypothesis.score]


def _with_case_of(text: str, tokenized: str) -> str:
    """`text` with its own spacing, and the capitals of its tokenized form."""
    letters = iter("".join(_LETTERS.findall(tokenized)))
    return _LETTERS.sub(lambda run: "".join(next(letters, c) for c in run.group()), text)
