"""Which searches run together. It changes their speed, and none of their results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from leca.search.automaton import Pattern
from leca.search.options import SearchOptions

# The most rows and source tokens in a batch, as multiples of the batch size.
_ROWS_A_SENTENCE, _TOKENS_A_SENTENCE = 10, 48
#: On validation text, a lean grid scored as well with banks of three as of five, but not of two.
_NARROW_BANK = 3


class Query(NamedTuple):
    """One search of one sentence, all in symbols."""

    #: The sentence with the terms that the model is to see.
    packed: list[int]
    #: What the grid must meet and avoid. Without any, the search is a plain beam.
    patterns: Sequence[Pattern]
    prefix: Sequence[int]
    #: The most symbols outside terms, and in all.
    most_free: int
    limit: int
    #: If there are any, one of these must come right after the prefix.
    next_symbols: Sequence[int] = ()
    #: Whether its grid may have narrow banks.
    narrow: bool = False
    bans_repeats: bool = False
    #: A translation with its end token, which is then scored, and nothing is searched.
    given: Sequence[int] = ()

    @classmethod
    def scoring(cls, packed: list[int], given: Sequence[int]) -> Query:
        return cls(packed, (), (), len(given), len(given), given=given)

    @property
    def kind(self) -> tuple[bool, ...]:
        """A grid has a chooser of its own, and a prefix needs the whole output layer."""
        has_prefix = bool(self.prefix or self.next_symbols)
        return bool(self.given), bool(self.patterns), has_prefix, self.bans_repeats

    @property
    def banks(self) -> int:
        return 1 + sum(pattern.size for pattern in self.patterns)

    def bank_width(self, options: SearchOptions) -> int:
        width = 1 if self.given else options.bank_width(self.banks)
        return min(width, _NARROW_BANK) if self.narrow and options.prunes else width


def batches_of(queries: Sequence[Query], options: SearchOptions, workers: int) -> list[list[int]]:
    """Indices of queries that need about as many rows and steps. Their kinds never mix.

    A batch ends once it has one worker's share of all the work. The costliest batches come first,
    so that no worker is left with one at the end.
    """
    shapes = sorted(
        (q.kind, q.banks * q.bank_width(options), len(q.packed), index)
        for index, q in enumerate(queries)
    )
    share = sum(rows * length for _, rows, length, _ in shapes) / workers
    batches: list[list[int]] = []
    longest = work = 0
    for kind, rows, length, index in shapes:
        batch = batches[-1] if batches else []
        count, longest = len(batch) + 1, max(length, longest)
        if (
            batch
            and kind == queries[batch[0]].kind
            and count <= options.batch_size
            and count * rows <= options.batch_size * max(_ROWS_A_SENTENCE, options.beam)
            and count * longest <= options.batch_size * _TOKENS_A_SENTENCE
            and work + rows * length / 2 <= share
        ):
            batch.append(index)
        else:
            batches.append([index])
            longest, work = length, 0
        work += rows * length
    return batches[::-1]
