"""All the terms of one search as one automaton, whose states are made when they are reached."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from leca.search.automaton import Alphabet, Automaton, Pattern


class Matcher:
    def __init__(self, patterns: Sequence[Pattern], alphabet: Alphabet) -> None:
        self.automata = [Automaton(pattern, alphabet) for pattern in patterns]
        self.last_bank = sum(pattern.size for pattern in patterns)
        self.bans, self.kinds = sum(pattern.avoid for pattern in patterns), alphabet.kinds
        self.ends_word = alphabet.ends_word
        #: For each symbol of the terms, the automata that tell it apart from others of its kind.
        self.readers: dict[int, list[int]] = defaultdict(list)
        for index, automaton in enumerate(self.automata):
            for symbol in automaton.symbols:
                self.readers[symbol].append(index)
        self._states: dict[tuple[int, ...], State] = {}
        self.start = self.state([0] * len(patterns), 0, 0)

    def state(self, parts: list[int], covered: int, progress: int) -> State:
        if (known := self._states.get(key := tuple(parts))) is None:
            known = self._states[key] = State(self, key, covered, covered + progress)
        return known


class State:
    def __init__(self, matcher: Matcher, parts: tuple[int, ...], covered: int, bank: int) -> None:
        #: Each automaton's state.
        self._matcher, self._parts = matcher, parts
        #: The symbols of the terms that are met, and those with the best open match's.
        self.covered, self.bank = covered, bank
        #: What `after` has given for the terms' symbols, and for the kinds of all others.
        self.moves: dict[int, State] = {}

    def after(self, symbol: int) -> State:
        """For a term's symbol or a kind. A symbol moves most automata just as its kind does."""
        matcher, automata = self._matcher, self._matcher.automata
        if symbol < 0:
            parts, covered, readers = list(self._parts), self.covered, [*range(len(automata))]
        else:
            usual = self.moves.get(kind := matcher.kinds[symbol]) or self.after(kind)
            parts, covered, readers = list(usual._parts), usual.covered, matcher.readers[symbol]
        progress = 0  # No match goes on with a symbol that its automaton does not know.
        for index in readers:
            automaton = automata[index]
            part = automaton.after(self._parts[index], symbol)
            covered += automaton.covered[part] - automaton.covered[parts[index]]
            parts[index], progress = part, max(progress, automaton.progress[part])
        state = self.moves[symbol] = matcher.state(parts, covered, progress)
        return state

    @cached_property
    def wants(self) -> tuple[list[int], bool]:
        """The symbols that would take a term further, and whether one waits for its word to end."""
        each = [a.wants[part] for a, part in zip(self._matcher.automata, self._parts, strict=True)]
        needed = dict.fromkeys([symbol for symbols, _ in each for symbol in symbols])
        return list(needed), any(waits for _, waits in each)
