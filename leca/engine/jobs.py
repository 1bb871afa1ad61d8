"""A sentence as the model reads it, and the translations that come back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from leca.errors import LecaError
from leca.search.loop import Hypothesis
from leca.terms.term import Request
from leca.text.packed import pack
from leca.text.pipeline import Pipeline


@dataclass(frozen=True)
class Job:
    """A request that the model can take."""

    request: Request
    #: The symbols of its text, without the end token.
    source: list[int]
    #: The symbols with which the translation must begin.
    prefix: Sequence[int] = ()


@dataclass(frozen=True)
class Output:
    text: str
    hypothesis: Hypothesis
    #: The packed source that the model read for it.
    source: list[int]
    #: Whether the length limit ended it, rather than the model.
    cut_off: bool


@dataclass(frozen=True)
class Packer:
    """Puts a sentence and its terms together in the way that one model has learned."""

    pipeline: Pipeline
    reads_constraints: bool
    #: In symbols: a packed source with its end token, and a translation without.
    longest_source: int
    longest_target: int

    def job(self, request: Request, source: list[int] | None = None) -> Job:
        """Refuse what the model cannot take. `source` is for a text that is cut already."""
        target = self.pipeline.target
        request = request.without_clashes(target.language)
        if source is None:
            source = self.pipeline.source.encode(request.text.strip())
        job = Job(request, source)

        def length(spelling: str) -> int:
            return len(target.encode_term(spelling))

        longest = [max(term.spellings + term.capitals, key=length) for term in request.terms]
        if (size := len(self.pack(job, longest))) > self.longest_source:
            with_terms = longest and self.reads_constraints
            what = "the sentence and its terms have" if with_terms else "the sentence has"
            raise LecaError(f"{what} {size} subwords, but the model takes {self.longest_source}")
        if (size := sum(map(length, longest))) >= self.longest_target:
            limit = self.longest_target - 1
            raise LecaError(f"the terms have {size} subwords, but the model writes {limit}")
        return job

    def first_spellings(self, request: Request) -> list[str]:
        """The spelling of each term to show the model, until a draft tells a better one."""
        spellings = []
        for term in request.terms:
            # The model copies what it sees, and puts a capitalised term first.
            opens = term.span and not any(map(str.isalnum, request.text[: term.span[0]]))
            spellings.append(term.capitals[0] if opens and term.capitals else term.spellings[0])
        return spellings

    def pack(self, job: Job, spellings: Sequence[str | None]) -> list[int]:
        """The packed source that shows one spelling of each term, or None to hide that term."""
        shown = filter(None, spellings if self.reads_constraints else ())
        return pack(job.source, map(self.pipeline.target.encode_term, shown), self.pipeline.sep)
