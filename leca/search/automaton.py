"""A small automaton for each term, which follows a hypothesis symbol by symbol.

Everything subtle about a term (word boundaries, alternatives, repeats, a match that overlaps
a failed one) is settled here, once for each state. The search then only looks its moves up.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Spelling = tuple[int, ...]

_BROKEN = -(2**20)  # The coverage of a hypothesis that has said something to avoid.


class Edges(NamedTuple):
    """How a symbol's text meets its neighbours'."""

    #: It begins with a letter or digit, so it would run on from a word before it.
    starts_word: bool
    #: It ends in a letter or digit.
    ends_word: bool
    #: It begins, or ends, with a space: a term has its boundary on that side, whatever is there.
    space_before: bool = False
    space_after: bool = False
    #: It is no text, but changes the case of a neighbour.
    marker: bool = False


MARKER_BEFORE = Edges(starts_word=False, ends_word=False, marker=True)
MARKER_AFTER = Edges(starts_word=True, ends_word=False, marker=True)
#: The kinds of symbol that an automaton can tell apart outside its own term.
_OTHER_SYMBOLS = (
    *(Edges(starts, ends) for starts in (False, True) for ends in (False, True)),
    MARKER_BEFORE,
    MARKER_AFTER,
)


class Alphabet:
    def __init__(self, edges: list[Edges]) -> None:
        self.edges, self.markers_follow = edges, MARKER_AFTER in edges
        self.ends_word = bytes(not own.starts_word for own in edges)
        numbers = {
            own: _OTHER_SYMBOLS.index(own._replace(space_before=False, space_after=False))
            for own in set(edges)
        }
        #: For each symbol, its index from the end of `_OTHER_SYMBOLS`, which is negative.
        self.kinds = [numbers[own] - len(_OTHER_SYMBOLS) for own in edges]


@dataclass(frozen=True)
class Pattern:
    """A term as symbols: any one of `spellings`, `times` times."""

    spellings: tuple[Spelling, ...]
    times: int = 1
    #: Spellings that count too, but that the search does not aim for: after a quote, say.
    variants: tuple[Spelling, ...] = ()
    #: Whether saying it `times` times is banned, rather than needed.
    avoid: bool = False
    #: Whether it counts inside a longer word.
    anywhere: bool = False

    @cached_property
    def length(self) -> int:
        return max(map(len, self.spellings))

    @property
    def size(self) -> int:
        """How many banks it adds to the grid."""
        return 0 if self.avoid else self.times * self.length


class _State(NamedTuple):
    #: How many times the term has been said.
    met: int
    #: (spelling, symbols matched). A whole match stays here until the next symbol shows a boundary.
    matches: frozenset[tuple[Spelling, int]]
    after_word: bool = False
    after_marker: bool = False
    #: The kind of case marker that may yet undo the last match. A marker before the next piece
    #: may turn out to be inside the word, and a marker after the match would recase it.
    pending_marker: Edges | None = None


class Automaton:
    """Its states are numbered as they are reached, from 0 for the start."""

    def __init__(self, pattern: Pattern, alphabet: Alphabet) -> None:
        self._pattern, self._alphabet = pattern, alphabet
        self.symbols = {s for spelling in pattern.spellings + pattern.variants for s in spelling}
        self._states: list[_State] = []
        self._numbers: dict[_State, int] = {}
        self._moves: dict[tuple[int, int], int] = {}
        #: For each state: the symbols of the times that the term was met, and how far the best
        #: open match has come, which is `Pattern.length` for a whole one.
        self.covered: list[int] = []
        self.progress: list[int] = []
        #: For each state: the symbols that would take the term further or start it anew, and
        #: whether it waits for its word to end.
        self.wants: list[tuple[list[int], bool]] = []
        self._number(_State(0, frozenset()))

    def after(self, state: int, symbol: int) -> int:
        """`symbol` is one of the term's own, or else the kind of another."""
        if (known := self._moves.get((state, symbol))) is None:
            edges = self._alphabet.edges[symbol] if symbol >= 0 else _OTHER_SYMBOLS[symbol]
            following = _move(self._pattern, self._states[state], symbol, edges, self._alphabet)
            known = self._moves[state, symbol] = self._number(following)
        return known

    def _number(self, state: _State) -> int:
        if (known := self._numbers.get(state)) is not None:
            return known
        pattern, self._numbers[state] = self._pattern, len(self._states)
        self._states.append(state)
        if pattern.avoid:
            self.covered.append(_BROKEN * (state.met == pattern.times))
            self.progress.append(0)
            self.wants.append(([], False))
        else:
            waits = _is_spelled(state) or state.pending_marker is not None
            self.covered.append(state.met * pattern.length)
            self.progress.append(_progress(pattern, state))
            self.wants.append((_wanted(pattern, state), waits))
        return len(self._states) - 1


def _is_spelled(state: _State) -> bool:
    return any(matched == len(spelling) for spelling, matched in state.matches)


def _move(pattern: Pattern, state: _State, symbol: int, kind: Edges, alphabet: Alphabet) -> _State:
    """The state after `symbol`, whose edges are `kind`. Any symbol outside the term is negative."""
    edges, markers_follow = alphabet.edges, alphabet.markers_follow
    met, matches, pending = state.met, state.matches, None
    if state.pending_marker == kind == MARKER_BEFORE:
        pending = MARKER_BEFORE
    elif state.pending_marker == kind == MARKER_AFTER or (
        state.pending_marker == MARKER_BEFORE and kind.starts_word
    ):
        met -= 1
    if _is_spelled(state) and not kind.starts_word:
        met, matches = met + 1, frozenset()  # The next repeat needs a place of its own.
        pending = kind if kind == MARKER_BEFORE else None
    if symbol < 0:
        matches = frozenset()
    elif met < pattern.times:
        spellings = pattern.spellings + pattern.variants
        matches |= {(s, 0) for s in spellings if _may_start(s, state, edges, pattern.anywhere)}
        matches = frozenset((s, n + 1) for s, n in matches if s[n : n + 1] == (symbol,))
        whole = [s for s, n in matches if n == len(s)]
        if any(pattern.anywhere or _pieces(s, edges)[-1].space_after for s in whole):
            met, matches = met + 1, frozenset()
            pending = MARKER_AFTER if markers_follow and not kind.marker else None
    if met == pattern.times:
        return _State(met, matches, pending_marker=pending)
    after_word = state.after_word if kind.marker else kind.ends_word
    return _State(met, matches, after_word, kind == MARKER_BEFORE, pending)


def _pieces(spelling: Spelling, edges: list[Edges]) -> list[Edges]:
    return [edges[symbol] for symbol in spelling if not edges[symbol].marker]


def _may_start(spelling: Spelling, state: _State, edges: list[Edges], anywhere: bool) -> bool:
    first = edges[spelling[0]]
    if first.marker:
        first = edges[spelling[1]]
    elif state.after_marker:  # It would come out in another case.
        return False
    return anywhere or first.space_before or not state.after_word


def _progress(pattern: Pattern, state: _State) -> int:
    missing = min((len(s) - n for s, n in state.matches), default=pattern.length)
    return max(0, pattern.length - missing)


def _wanted(pattern: Pattern, state: _State) -> list[int]:
    if state.met == pattern.times:
        return []
    next_symbols = sorted(s[n] for s, n in state.matches if n < len(s))
    return list(dict.fromkeys([*next_symbols, *(spelling[0] for spelling in pattern.spellings)]))
