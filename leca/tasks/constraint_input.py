"""Users' constraints on their way into fairseq's commands: from a file, or typed after tabs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from leca.errors import InputError, LecaError
from leca.text.files import read_lines
from leca.text.pipeline import Pipeline
from leca.text.terms import Request, pack, terms_of_line


class ConstraintInput:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._typed_lines = 0
        #: The terms that their ids do not give back exactly, such as ``C++`` after Moses.
        self.term_texts: dict[tuple[int, ...], str] = {}

    def of_file(self, path: str, source_sizes: Sequence[int], limit: int) -> list[list[list[int]]]:
        lines = list(read_lines(path))
        if len(lines) != len(source_sizes):
            cause = (
                f"has {len(lines)} lines for {len(source_sizes)} sentences; "
                "give each sentence a line, empty if it has no constraints"
            )
            raise InputError(path, min(len(lines), len(source_sizes)) + 1, cause)
        constraints = []
        for number, (line, size) in enumerate(zip(lines, source_sizes, strict=True), 1):
            try:
                terms = terms_of_line(line)
                constraints.append(self._encoded(terms, size, limit) if terms else [])
            except LecaError as error:
                raise InputError(path, number, str(error)) from None
        return constraints

    def of_typed_line(self, line: str, encode: Callable[[str], list[int]], limit: int) -> list[int]:
        """The packed ids of ``sentence<TAB>constraint<TAB>constraint``."""
        self._typed_lines += 1
        try:
            request = Request.from_tabs(line)
            source = encode(request.text.strip())
            terms = self._encoded([term[0] for term in request.terms], len(source) + 1, limit)
        except LecaError as error:
            raise InputError("<input>", self._typed_lines, str(error)) from None
        return pack(source, terms, self._pipeline.sep)

    def _encoded(self, terms: Sequence[str], source_size: int, limit: int) -> list[list[int]]:
        target = self._pipeline.target
        encoded = [target.encode_term(term) for term in terms]
        size = source_size + sum(len(ids) + 1 for ids in encoded)
        if size > limit:
            raise LecaError(
                f"the sentence and its terms have {size} subwords, but the model takes {limit}"
            )
        for term, ids in zip(terms, encoded, strict=True):
            if target.decode(ids) != term:
                self.term_texts[tuple(ids)] = term
        return encoded
