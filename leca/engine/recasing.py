"""The case restoration task: the words are forced, and the model chooses only their case."""

from __future__ import annotations

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from case_nmt.casing import Case, recased
from case_nmt.rules import detruecase
from leca.engine.engine import Engine
from leca.engine.jobs import Job
from leca.errors import SentenceError
from leca.search.beam import Choice
from leca.search.options import SearchOptions
from leca.search.scorer import Wanted
from leca.text.codec import Codec
from leca.text.vocabulary import EOS, PAD

_LETTERS = re.compile(r"[^\W\d_]+")
# Rows at the same step may have covered different words, so the beam is wide.
_BEAM, _BATCH_SIZE = 16, 32
_OPTIONS = SearchOptions(beam=_BEAM, lenpen=0.0, min_len=0)

#: A word's possible forms, by their symbols.
Forms = dict[tuple[int, ...], str]


class _Lattice:
    """A chooser whose hypotheses spell one form of each word in turn."""

    def __init__(self, sentences: Sequence[Sequence[Forms]], device: torch.device) -> None:
        arcs: list[list[tuple[int, int]]] = [[]]

        def new_state(*leaving: tuple[int, int]) -> int:
            arcs.append(list(leaving))
            return len(arcs) - 1

        starts = []
        for words in sentences:
            following = new_state((EOS, 0))
            for forms in reversed(words):
                firsts = []
                for first, *rest in forms:
                    state = following
                    for symbol in reversed(rest):
                        state = new_state((symbol, state))
                    firsts.append((first, state))
                following = new_state(*firsts)
            starts.append([following])
        width = max(map(len, arcs))
        table = torch.tensor([row + [(PAD, 0)] * (width - len(row)) for row in arcs], device=device)
        self._symbols, self._targets = table.unbind(2)
        self._states = torch.tensor(starts, device=device)

    def wanted(self) -> Wanted:
        return Wanted(1, self._symbols[self._states])

    def choose(self, symbols: Tensor, scores: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        symbols, scores = symbols[:, :, 1:], scores[:, :, 1:]  # Only the named ones.
        scores, best = scores.flatten(1).topk(min(_BEAM, scores[0].numel()))
        chosen = Choice(best // symbols.size(2), symbols.flatten(1).gather(1, best), scores)
        self._states = self._targets[self._states].flatten(1).gather(1, best)
        return chosen.only(chosen.symbols != EOS), chosen.only(chosen.symbols == EOS)

    def is_done(self, finished: Tensor, lead: Tensor) -> Tensor:
        return lead >= 0  # Without a length penalty, scores only fall.

    def keep(self, sentences: Tensor) -> None:
        self._states = self._states[sentences]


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
    order = sorted(range(len(texts)), key=limits.__getitem__)
    for start in range(0, len(order), _BATCH_SIZE):
        batch = order[start : start + _BATCH_SIZE]
        lattice = _Lattice([words[index] for index in batch], engine.device)
        sources = [[*jobs[index].symbols, EOS] for index in batch]
        found = engine.run(
            sources, lattice, [limits[i] for i in batch], [()] * len(batch), _OPTIONS
        )
        for index, hypotheses in zip(batch, found, strict=True):
            text = _spelled(words[index], hypotheses[0].symbols)
            texts[index] = _with_case_of(
                texts[index], detruecase(text) if casing.method == "tc" else text
            )
    return texts


def _spelled(words: Sequence[Forms], symbols: Sequence[int]) -> str:
    chosen, start = [], 0
    for forms in words:
        fitting = max(
            (ids for ids in forms if ids == tuple(symbols[start : start + len(ids)])), key=len
        )
        chosen.append(forms[fitting])
        start += len(fitting)
    return " ".join(chosen)


def _with_case_of(text: str, tokenized: str) -> str:
    """`text` with its own spacing, and the capitals of its tokenized form."""
    letters = iter("".join(_LETTERS.findall(tokenized)))
    return _LETTERS.sub(lambda run: "".join(next(letters, c) for c in run.group()), text)
