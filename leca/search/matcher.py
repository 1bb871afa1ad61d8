"""All the terms of one search as one automaton, whose states are made when they are reached."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from leca.search.automaton import Alphabet, Automaton, Pattern

_BROKEN = -(2**20)  # The coverage of a hypothesis that has said something to avoid.


class Matcher:
    def __init__(self, patterns: Sequence[Pattern], alphabet: Alphabet) -> None:
        self.automata = [Automaton(pattern, alphabet) for pattern in patterns]
        self.last_bank = sum(pattern.size for pattern in patterns)
        self.bans = sum(pattern.avoid for pattern in patterns)
        self.alphabet = alphabet
        #: The symbols that some automaton tells apart from others of their kind.
        self.symbols = {symbol for automaton in self.automata for symbol in automaton.symbols}
        self._states: dict[tuple[int, ...], State] = {}
        self.start = self.state((0,) * len(patterns))

    def state(self, parts: tuple[int, ...]) -> State:
        if parts not in self._states:
            self._states[parts] = State(self, parts)
        return self._states[parts]


class State:
    """`parts` has each automaton's state."""

    def __init__(self, matcher: Matcher, parts: tuple[int, ...]) -> None:
        self._matcher, self._parts = matcher, list(zip(matcher.automata, parts, strict=True))
        #: What `after` has given so far. Kinds of symbol are negative.
        self.moves: dict[int, State] = {}
        #: The symbols of the terms that are met, and those with the best open match's.
        self.covered = progress = 0
        for automaton, part in self._parts:
            covered, own = automaton.coverage[part]
            self.covered += _BROKEN if covered is None else covered
            progress = max(progress, own)
        self.bank = self.covered + progress

    def after(self, symbol: int) -> State:
        matcher = self._matcher
        key = symbol if symbol in matcher.symbols else matcher.alphabet.kinds[symbol]
        if key not in self.moves:
            parts = tuple([automaton.after(part, symbol) for automaton, part in self._parts])
            self.moves[key] = matcher.state(parts)
        self.moves[symbol] = self.moves[key]
        return self.moves[key]

    @cached_property
    def wants(self) -> tuple[list[int], bool]:
        """The symbols that would take a term further, and whether one waits for its word to end."""
        each = [automaton.wants[part] for automaton, part in self._parts]
        needed = dict.fromkeys(symbol for symbols, _ in each for symbol in symbols)
        return list(needed), any(waits for _, waits in each)
