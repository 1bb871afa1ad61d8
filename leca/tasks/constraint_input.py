"""Users' constraints on their way into fairseq's commands: from a file, or typed after tabs."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from torch import Tensor

from leca.errors import InputError, LecaError
from leca.text.files import read_lines
from leca.text.pipeline import Pipeline
from leca.text.terms import Request, pack, terms_of_line, unpack
from leca.text.vocabulary import PAD


class ConstraintInput:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._typed_lines = 0
        # Sentences with the same ids keep their order through fairseq's sorting, so they queue.
        self._given: dict[tuple[int, ...], deque[Sequence[str]]] = defaultdict(deque)

    def of_file(self, path: str, sources: Sequence[Tensor], limit: int) -> list[list[list[int]]]:
        lines = list(read_lines(path))
        if len(lines) != len(sources):
            cause = (
                f"has {len(lines)} lines for {len(sources)} sentences; "
                "give each sentence a line, empty if it has no constraints"
            )
            raise InputError(path, min(len(lines), len(sources)) + 1, cause)
        constraints = []
        for index, line in enumerate(lines):
            try:
                terms = terms_of_line(line)
                source = sources[index][:-1].tolist()
                constraints.append(self._encoded(source, terms, limit) if terms else [])
            except LecaError as error:
                raise InputError(path, index + 1, str(error)) from None
        return constraints

    def of_typed_lines(
        self, lines: Sequence[str], encode: Callable[[str], list[int]], limit: int
    ) -> list[list[int]]:
        """The packed ids of each ``sentence<TAB>constraint<TAB>constraint``."""
        self._given.clear()
        packed = []
        for line in lines:
            self._typed_lines += 1
            try:
                request = Request.from_tabs(line)
                source = encode(request.text.strip())
                terms = self._encoded(source, [term[0] for term in request.terms], limit)
            except LecaError as error:
                raise InputError("<input>", self._typed_lines, str(error)) from None
            packed.append(pack(source, terms, self._pipeline.sep))
        return packed

    def _encoded(self, source: list[int], terms: Sequence[str], limit: int) -> list[list[int]]:
        encoded = [self._pipeline.target.encode_term(term) for term in terms]
        packed = pack(source, encoded, self._pipeline.sep)
        if len(packed) > limit:
            size = f"{len(packed)} subwords, but the model takes {limit}"
            raise LecaError(f"the sentence and its terms have {size}")
        self._given[tuple(packed)].append(terms)
        return encoded

    def as_given(self, packed: Sequence[int]) -> Sequence[str]:
        """The terms of a packed source, as the user wrote them."""
        queue = self._given.get(tuple(id_ for id_ in packed if id_ != PAD))
        if not queue:
            return [
                self._pipeline.target.decode(ids) for ids in unpack(packed, self._pipeline.sep)[1]
            ]
        queue.rotate(-1)  # Validation comes by again.
        return queue[-1]
