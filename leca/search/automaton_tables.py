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

    A sentence's automata tell apart only its terms' symbols and the kinds of all others. Each
    of those is a *column* of the table of moves.
    """

    def __init__(self, sentences: Sequence[Sequence[Pattern]], alphabet: Alphabet) -> None:
        build = partial(
            build_automaton, edges=alphabet.edges, markers_follow=alphabet.markers_follow
        )
        automata = [list(map(build, patterns)) for patterns in sentences]
        symbols = [list(dict.fromkeys(s for a in row for s in a.alphabet)) for row in automata]
        others, kinds = len(OTHER_SYMBOLS), alphabet.kinds
        self.column_count = others + max(map(len, symbols))
        columns = np.tile(kinds, (len(sentences), 1))
        starts = np.zeros((len(sentences), max(map(len, sentences))), np.int64)
        moves = [np.zeros((1, self.column_count), np.int64)]
        covered, progress, awaits, wanted = [0], [0], [False], [[PAD]]
        for index, term_symbols in enumerate(symbols):
            columns[index, term_symbols] = others + np.arange(len(term_symbols))
            for place, pattern in enumerate(sentences[index]):
                automaton = automata[index][place]
                inputs = np.zeros(self.column_count, np.int64)
                inputs[: others + len(term_symbols)] = [*range(others), *kinds[term_symbols]]
                known = columns[index, automaton.alphabet]
                inputs[known] = others + np.arange(len(known))
                starts[index, place] = len(covered)
                moves.append(np.array(automaton.moves)[:, inputs] + len(covered))
                covered += (
                    _BROKEN * (met == pattern.times) if pattern.avoid else met * pattern.length
                    for met in automaton.met
                )
                progress += automaton.progress
                awaits += (waiting and not pattern.avoid for waiting in automaton.awaits_boundary)
                wanted += automaton.wanted

        tensor = partial(torch.as_tensor, device=alphabet.device)
        self.columns = tensor(columns)  # [sentences, symbols]
        self.starts = tensor(starts)  # [sentences, patterns]
        self.moves = tensor(np.concatenate(moves).ravel())  # [states × columns]
        # For each state: the symbols of terms met, those of its best open match, and whether a
        # whole term waits for its word to end.
        self.covered, self.progress, self.awaits = tensor(covered), tensor(progress), tensor(awaits)
        width = max(map(len, wanted))
        self.wanted = tensor([row + [PAD] * (width - len(row)) for row in wanted])
