"""All the terms of one search as one automaton, whose states are made when they are reached."""

from __future__ import annotations

from collections.abc import Sequence

from leca.search.automaton import Alphabet, Automaton, Pattern


class Matcher:
    """Its states are numbered as they are reached, from 1 for the start.

    Objects that pointed at each other would keep Python's cycle collector busy.
    """

    start = 1

    def __init__(self, patterns: Sequence[Pattern], alphabet: Alphabet) -> None:
        self._automata = [Automaton(pattern, alphabet) for pattern in patterns]
        self.last_bank = sum(pattern.size for pattern in patterns)
        self.bans, self.kinds = sum(pattern.avoid for pattern in patterns), alphabet.kinds
        self.ends_word = alphabet.ends_word
        #: For each symbol of the terms, the automata that tell it apart from others of its kind.
        self.readers: dict[int, list[int]] = {}
        for index, automaton in enumerate(self._automata):
            for symbol in automaton.symbols:
                self.readers.setdefault(symbol, []).append(index)
        #: For each state, that of each automaton.
        self._parts: list[tuple[int, ...]] = [()]
        self._numbers: dict[tuple[int, ...], int] = {}
        #: For each state: the symbols of the terms that are met, and those with the best open
        #: match's.
        self.covered, self.banks = [0], [0]
        #: For each state, what `after` has given for the terms' symbols and for all others' kinds.
        self.moves: list[dict[int, int]] = [{}]
        self._wants: dict[int, tuple[tuple[int, ...], bool]] = {}
        self._number([0] * len(patterns), 0, 0)

    def _number(self, parts: list[int], covered: int, progress: int) -> int:
        if (known := self._numbers.get(key := tuple(parts))) is None:
            known = self._numbers[key] = len(self._parts)
            self._parts.append(key)
            self.covered.append(covered)
            self.banks.append(covered + progress)
            self.moves.append({})
        return known

    def after(self, state: int, symbol: int) -> int:
        """For a term's symbol or a kind. A symbol moves most automata just as its kind does."""
        usual, automata, before = state, self._automata, self._parts[state]
        if symbol >= 0:
            usual = self.moves[state].get(kind := self.kinds[symbol]) or self.after(state, kind)
        parts, covered = list(self._parts[usual]), self.covered[usual]
        progress = 0  # No match goes on with a symbol that its automaton does not know.
        for index in self.readers[symbol] if symbol >= 0 else range(len(automata)):
            automaton = automata[index]
            part = automaton.after(before[index], symbol)
            covered += automaton.covered[part] - automaton.covered[parts[index]]
            parts[index], progress = part, max(progress, automaton.progress[part])
        following = self.moves[state][symbol] = self._number(parts, covered, progress)
        return following

    def wants(self, state: int) -> tuple[tuple[int, ...], bool]:
        """The symbols that would take a term further, and whether one waits for its word to end."""
        if (known := self._wants.get(state)) is None:
            needed: list[int] = []
            waits = False
            for automaton, part in zip(self._automata, self._parts[state], strict=True):
                needed += automaton.wants[part][0]
                waits |= automaton.wants[part][1]
            known = self._wants[state] = tuple(dict.fromkeys(needed)), waits
        return known
