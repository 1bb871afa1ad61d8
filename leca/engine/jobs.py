"""A sentence as the model reads it, and the translations that come back."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from leca.errors import LecaError
from leca.languages import language_of
from leca.search.loop import Hypothesis
from leca.terms.presence import Place
from leca.terms.term import INFORMAL, Request, Term
from leca.terms.ties import with_spans
from leca.text.packed import Shown, mark_ties, pack
from leca.text.pipeline import Pipeline


@dataclass(frozen=True)
class Job:
    """A request that the model can take."""

    request: Request
    #: The symbols of its text, without the end token.
    symbols: list[int]
    #: The symbols with which the translation must begin.
    prefix: Sequence[int] = ()


@dataclass(frozen=True)
class Output:
    text: str
    hypothesis: Hypothesis
    job: Job
    #: The packed source that the model read for it.
    packed: list[int]
    #: Whether the length limit ended it, rather than the model.
    cut_off: bool
    #: Where each term stands in `text`.
    places: Sequence[Place | None] = ()


@dataclass(frozen=True)
class Packer:
    """Puts a sentence and its terms together in the way that one model has learned."""

    pipeline: Pipeline
    reads_constraints: bool
    #: Whether it has learned terms that stand beside their source words; see `leca.text.packed`.
    ties: bool
    #: In symbols: a packed source with its end token, and a translation without.
    longest_source: int
    longest_target: int
    #: The characters for which a public model had no symbol.
    added_characters: str = ""
    #: Whether it has learned the mark that asks for the informal address.
    formality: bool = False

    def job(self, request: Request, source: list[int] | None = None) -> Job:
        """Refuse what the model cannot take. `source` is for a text that is cut already."""
        target = self.pipeline.target
        request = with_spans(request, self.pipeline.source.language).without_clashes(
            target.language
        )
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
            # A model without ties copies what it sees, and puts a capitalised term first.
            opens = term.span and not any(map(str.isalnum, request.text[: term.span[0]]))
            capitals = term.capitals if opens and not self.ties else ()
            spellings.append((*capitals, *term.spellings)[0])
        return spellings

    def pack(
        self, job: Job, spellings: Sequence[str | None], replaced: Collection[int] = ()
    ) -> list[int]:
        """The packed source that shows one spelling of each term, or hides a term with None.

        The terms whose indices are in `replaced` take the place of their source words.
        """
        pipeline, text, source = self.pipeline, job.request.text, job.symbols
        opening = [pipeline.source.vocabulary.marks.informal] * (job.request.formality == INFORMAL)
        visible = [
            (term, spelling, index in replaced)
            for index, (term, spelling) in enumerate(zip(job.request.terms, spellings, strict=True))
            if spelling
        ]
        if self.ties:
            shown = [self._shown(*arguments) for arguments in visible]
            has_ties = any(term.span for term in shown)
            marked, appended = mark_ties(text if has_ties else "", shown, pipeline.source)
            return pack(opening + (marked if has_ties else source), appended, pipeline.sep)
        # Without ties, replacing is code-switching, and a model tends to copy foreign words.
        switches = [(t.span, spelling) for t, spelling, replaces in visible if replaces and t.span]
        for (start, end), spelling in sorted(switches, reverse=True):
            text = text[:start] + spelling + text[end:]
        if switches:
            source = pipeline.source.encode(text.strip())
        appended = [pipeline.target.encode_term(spelling) for _, spelling, _ in visible]
        return pack(opening + source, appended if self.reads_constraints else (), pipeline.sep)

    def _shown(self, term: Term, spelling: str, replaces: bool) -> Shown:
        target = self.pipeline.target
        rules = language_of(target.language)
        article = None if term.is_plain else rules.article_of(spelling, term.gender_of(spelling))
        # A small model tends to copy a lemma that it does not know well, so it is shown the form.
        source = language_of(self.pipeline.source.language)
        if term.plural and (plural := rules.plural_of(spelling)):
            spelling, article = plural, None
        elif term.inflect and term.source and source.is_past(term.source.split()[0]):
            spelling = rules.participle_of(spelling) or spelling
        attached = []
        if term.span:
            attached = target.encode_phrase(target.tokenizer.tokenize(spelling), attached=True)
        return Shown(
            target.encode_term(spelling),
            term.span,
            term.inflect and rules.has_dictionary,
            target.encode_term(article) if article else (),
            replaces,
            attached if target.spells(attached, spelling) else (),
        )
