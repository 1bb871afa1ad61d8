"""Users' constraints on their way into fairseq's commands: from a file, or typed after tabs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from leca.data.dataset import GivenTerms
from leca.errors import InputError, LecaError
from leca.text.files import read_lines
from leca.text.pipeline import Pipeline
from leca.text.terms import Request, terms_of_line
from leca.text.vocabulary import EOS


class ConstraintInput:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._typed_lines = 0

    def of_file(self, path: str, source_sizes: Sequence[int], limit: int) -> list[GivenTerms]:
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
                # Without terms, a long sentence is for fairseq's own flags to skip or refuse.
                constraints.append(self._encoded(terms, size if terms else 0, limit))
            except LecaError as error:
                raise InputError(path, number, str(error)) from None
        return constraints

    def of_typed_line(
        self, line: str, encode: Callable[[str], list[int]], limit: int
    ) -> tuple[list[int], GivenTerms]:
        """The source and terms of ``sentence<TAB>constraint<TAB>constraint``."""
        self._typed_lines += 1
        try:
            request = Request.from_tabs(line)
            source = [*encode(request.text.strip()), EOS]
            return source, self._encoded([term[0] for term in request.terms], len(source), limit)
        except LecaError as error:
            raise InputError("<input>", self._typed_lines, str(error)) from None

    def _encoded(self, terms: Sequence[str], source_size: int, limit: int) -> GivenTerms:
        encoded = [self._pipeline.target.encode_term(term) for term in terms]
        size = source_size + sum(len(ids) + 1 for ids in encoded)
        if size > limit:
            raise LecaError(
                f"the sentence and its terms have {size} subwords, but the model takes {limit}"
            )
        return GivenTerms(terms, encoded)
