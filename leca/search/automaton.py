"""A small automaton for each term, which follows a hypothesis symbol by symbol.

Everything subtle about a term (word boundaries, alternatives, repeats, a match that overlaps
a failed one) is settled here in plain Python, once. The search only looks states up in tables.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

Spelling = tuple[int, ...]


class Edges(NamedTuple):
    """How a symbol's text meets its neighbours'."""

    #: It begins with a letter or digit, so it would run on from a word before it.
    starts_word: bool
    #: It ends in a letter or digit.
    ends_word: bool
    #: It begins, or ends, with a space: a term has its boundary on that side, whatever is there.
    space_before: bool = False
    space_after: bool = False


#: The kinds of symbol that an automaton can tell apart outside its own term.
OTHER_SYMBOLS = tuple(Edges(starts, ends) for starts in (False, True) for ends in (False, True))


@dataclass(frozen=True)
class Pattern:
    """A term as symbols: any one of `spellings`, `times` times."""

    spellings: tuple[Spelling, ...]
    times: int = 1
    #: Spellings that count too, but that the search does not aim for: after a quote, say.
    variants: tuple[Spelling, ...] = ()
    avoid: bool = False
    #: Whether it counts inside a longer word.
    anywhere: bool = False

    @property
    def length(self) -> int:
        return max(map(len, self.spellings))

    @property
    def size(self) -> int:
        """How many banks it adds to the grid."""
        return 0 if self.avoid else self.times * self.length


class _State(NamedTuple):
    met: int
    #: (spelling, symbols matched). A whole match stays here until the next symbol shows a boundary.
    matches: frozenset[tuple[Spelling, int]]
    after_word: bool


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start. A column of `moves` is one of `OTHER_SYMBOLS`, then of `alphabet`."""

    alphabet: list[int]
    moves: list[list[int]]
    met: list[int]
    #: How far the best open match has come, counted so that a whole one gives `Pattern.length`.
    progress: list[int]
    awaits_boundary: list[bool]
    #: The symbols that would take the term further or start it anew.
    wanted: list[list[int]]


def build_automaton(pattern: Pattern, edges: list[Edges]) -> Automaton:
    spellings = pattern.spellings + pattern.variants
    alphabet = list(dict.fromkeys(symbol for spelling in spellings for symbol in spelling))
    inputs = [*((-1, kind) for kind in OTHER_SYMBOLS), *((s, edges[s]) for s in alphabet)]
    states = [_State(0, frozenset(), False)]
    numbers = {states[0]: 0}
    moves = []
    for state in states:  # Grows as new states are reached.
        row = []
        for symbol, kind in inputs:
            following = _move(pattern, state, symbol, kind)
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            row.append(numbers[following])
        moves.append(row)
    return Automaton(
        alphabet,
        moves,
        [state.met for state in states],
        [_progress(pattern, state) for state in states],
        [_awaits_boundary(state) for state in states],
        [_wanted(pattern, state) for state in states],
    )


def _awaits_boundary(state: _State) -> bool:
    return any(matched == len(spelling) for spelling, matched in state.matches)


def _move(pattern: Pattern, state: _State, symbol: int, edges: Edges) -> _State:
    met, matches = state.met, state.matches
    if _awaits_boundary(state) and not edges.starts_word:
        met, matches = met + 1, frozenset()  # The next repeat needs a place of its own.
    if met < pattern.times:
        if pattern.anywhere or edges.space_before or not state.after_word:
            matches |= {(spelling, 0) for spelling in pattern.spellings + pattern.variants}
        matches = frozenset((s, n + 1) for s, n in matches if s[n : n + 1] == (symbol,))
        if any(n == len(s) for s, n in matches) and (pattern.anywhere or edges.space_after):
            met, matches = met + 1, frozenset()
    return _State(met, matches, edges.ends_word and met < pattern.times)


def _progress(pattern: Pattern, state: _State) -> int:
    missing = min((len(s) - n for s, n in state.matches), default=pattern.length)
    return 0 if pattern.avoid else max(0, pattern.length - missing)


def _wanted(pattern: Pattern, state: _State) -> list[int]:
    if pattern.avoid or state.met == pattern.times:
        return []
    onward = sorted(s[n] for s, n in state.matches if n < len(s))
    return list(dict.fromkeys([*onward, *(spelling[0] for spelling in pattern.spellings)]))
