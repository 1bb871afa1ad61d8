"""The term automata of a batch as tensors, so that a step needs only table look-ups."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from leca.search.automaton import MARKER_AFTER, OTHER_SYMBOLS, Edges, Pattern, build_automaton
from leca.text.vocabulary import PAD

_BROKEN = -(2**20)  # The coverage of a hypothesis that has said something to avoid.


class Alphabet:
    """The edges of every symbol, in the forms that the automata and the search need."""

    def __init__(self, edges: list[Edges], device: torch.device) -> None:
        self.edges, self.device = edges, device
        self.markers_follow = MARKER_AFTER in edges
        kinds = [
            OTHER_SYMBOLS.index(e._replace(space_before=False, space_after=False)) for e in edges
        ]
        self.kinds = np.array(kinds, np.int32)
        self.boundary_bias = torch.tensor(
            [-torch.inf if e.starts_word else 0.0 for e in edges], device=device
        )


class Tables:
    """All states are numbered together. State 0 stands where a sentence has fewer patterns.

    A *letter* is a symbol as one sentence's automata see it: one of its terms' symbols, or
    else just its kind.
    """

    def __init__(self, sentences: Sequence[Sequence[Pattern]], alphabet: Alphabet) -> None:
        build = partial(
            build_automaton, edges=alphabet.edges, markers_follow=alphabet.markers_follow
        )
        automata = [list(map(build, patterns)) for patterns in sentences]
        symbols = [list(dict.fromkeys(s for a in own for s in a.alphabet)) for own in automata]
        others, kinds = len(OTHER_SYMBOLS), alphabet.kinds
        self.letter_count = others + max(map(len, symbols))
        letters = np.tile(kinds, (len(sentences), 1))
        starts = np.zeros((len(sentences), max(map(len, sentences))), np.int64)
        moves = [np.zeros((1, self.letter_count), np.int64)]
        covered, progress, awaits, wanted = [0], [0], [False], [[PAD]]
        for index, own in enumerate(symbols):
            letters[index, own] = others + np.arange(len(own))
            for place, pattern in enumerate(sentences[index]):
                automaton = automata[index][place]
                columns = np.zeros(self.letter_count, np.int64)
                columns[: others + len(own)] = [*range(others), *kinds[own]]
                known = letters[index, automaton.alphabet]
                columns[known] = others + np.arange(len(known))
                starts[index, place] = len(covered)
                moves.append(np.array(automaton.moves)[:, columns] + len(covered))
                worth = _BROKEN if pattern.avoid else pattern.length
                covered += (met * worth for met in automaton.met)
                progress += automaton.progress
                awaits += (waiting and not pattern.avoid for waiting in automaton.awaits_boundary)
                wanted += automaton.wanted

        tensor = partial(torch.as_tensor, device=alphabet.device)
        self.letters = tensor(letters)  # [sentences, symbols]
        self.starts = tensor(starts)  # [sentences, patterns]
        self.moves = tensor(np.concatenate(moves).ravel())  # [states × letters]
        self.covered, self.progress, self.awaits = tensor(covered), tensor(progress), tensor(awaits)
        width = max(map(len, wanted))
        self.wanted = tensor([own + [PAD] * (width - len(own)) for own in wanted])
