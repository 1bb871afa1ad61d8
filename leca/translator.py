"""Translating raw text with a packed model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import starmap
from os import PathLike
from typing import Any

import torch

from leca.documents.paragraphs import Paragraph, refuse_dictionaries
from leca.documents.wrapping import rewrapped
from leca.engine.engine import Engine, check_mode
from leca.engine.faults import Draft, Fault
from leca.engine.foreign import without_foreign
from leca.engine.inspection import Inspection, inspect
from leca.engine.loop import translated
from leca.engine.plan import Settings
from leca.engine.recasing import recase
from leca.engine.steps import Result, Steps, Task, apart, caught, numbered
from leca.engine.texts import Texts
from leca.engine.workers import Call
from leca.errors import InputError, LecaError, TranslationWarning, each_sentence
from leca.inference.linear import dtype_of
from leca.inference.network import Network
from leca.loading import load_model, model_for
from leca.search.options import SearchOptions
from leca.terms.glossary import Glossary
from leca.terms.presence import Place
from leca.terms.term import FORMAL, INFORMAL, Request, Term
from leca.text.words import Span

_DEFAULTS = SearchOptions()
_LONGEST_CAUSE = 200
#: Without `bare`, and with it.
_CUT_OFF = (
    "the model found no end for a word, which stands untranslated",
    "the translation ran into the length limit",
)

#: A `Glossary`, the path of a file, or a mapping of each source to its target or targets.
AnyGlossary = Glossary | str | PathLike[str] | Mapping[str, str | Sequence[str]]
#: A phrase, several of which any one will do, a `Term`, or a mapping of its fields.
Constraint = str | Sequence[str] | Term | Mapping[str, Any]


@dataclass(frozen=True)
class ConstraintResult:
    #: The form that stands in the translation or, if none does, the first spelling given.
    text: str
    found: bool
    #: The words of the source that it is for, if it is tied to some.
    source: str | None = None
    #: Where those words stand in `Translation.source`, and the term in `Translation.text`.
    source_span: Span | None = None
    target_span: Span | None = None


@dataclass(frozen=True)
class Translation:
    source: str
    text: str
    #: The mean natural log-probability of its subwords. For a paragraph, its sentences' mean.
    score: float
    constraints: tuple[ConstraintResult, ...] = ()
    #: Whether the length limit ended a search, rather than the model. Unless that was `bare`,
    #: the word for which the model found no end stands untranslated.
    cut_off: bool = False
    #: With `nbest`, the next best translations, each with a text of its own.
    alternatives: tuple[Translation, ...] = ()
    warnings: tuple[TranslationWarning, ...] = ()


class Translator:
    """A model with its text pipeline. Make one with `load`. Threads may share it."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.pipeline = engine, engine.pipeline

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        *,
        device: str = "cpu",
        precision: str = "auto",
        source: str | None = None,
        target: str | None = None,
    ) -> Translator:
        """Load any name that ``--model`` takes. The languages choose a public model's direction."""
        try:
            place = torch.empty(0, device=device).device
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).partition("\n")[0][:_LONGEST_CAUSE]
            raise LecaError(f"torch has no device {device!r} to use here: {cause}") from None
        dtype = dtype_of(precision, place)
        stored, pipeline = load_model(model, source, target)
        try:
            network = Network.of(stored, pipeline.target, dtype, place)
        except (KeyError, RuntimeError, ZeroDivisionError) as error:
            if place.type != "cpu":
                # A device's errors have no type of their own. Bad weights fail on the CPU too.
                cls.load(model, precision="fp32", source=source, target=target)
                raise LecaError(f"{place} could not load the model: {error}") from None
            cause = f"its weights do not fit its settings ({error})"
            raise InputError(model_for(model, source, target), None, cause) from None
        return cls(Engine([network], pipeline))

    @property
    def languages(self) -> tuple[str, str]:
        return self.pipeline.source.language, self.pipeline.target.language

    def translate(
        self,
        texts: Sequence[str],
        constraints: Sequence[Sequence[Constraint]] | None = None,
        avoid: Sequence[Sequence[str]] | None = None,
        *,
        prefix: Sequence[str] | None = None,
        glossary: AnyGlossary | None = None,
        formality: str = FORMAL,
        split: bool | None = None,
        bare: bool = False,
        enforce: str = "hard",
        beam: int = SearchOptions.beam,
        nbest: int = 1,
        batch_size: int = SearchOptions.batch_size,
        early_stop: bool = False,
        full_grid: bool = False,
    ) -> list[Translation]:
        """Translate each text. ``constraints[i]``, ``avoid[i]`` and ``prefix[i]`` are for text i.

        A constraint is a phrase, a list of phrases of which any one will do, or a `Term`, which
        may name its source words and inflect. With `enforce` ``hard`` or ``grid`` every
        constraint is in the result; with ``soft`` the model decides.
        `formality` is ``formal`` or ``informal``: whether to say *Sie* or *du*.
        `bare` turns off all handling of the text, and `split` then defaults to False.
        """
        self.check_request(Request("", formality=formality))
        columns = {"texts": texts, "constraints": constraints, "avoid": avoid, "prefix": prefix}
        for name, lists in columns.items():
            if isinstance(lists, str) or not (lists is None or hasattr(lists, "__len__")):
                raise LecaError(f"{name} must be a list, not a {type(lists).__name__}")
            if lists is not None and len(lists) != len(texts):
                raise LecaError(f"{len(texts)} texts, but {len(lists)} items in {name}")
        given = {name: lists for name, lists in columns.items() if lists is not None}
        names = ["text", *list(given)[1:]]
        rows = (dict(zip(names, row, strict=True)) for row in zip(*given.values(), strict=True))
        requests = each_sentence(lambda row: Request.of(**row, formality=formality), rows)
        if isinstance(glossary, Mapping):
            glossary = Glossary.of(glossary)
        elif isinstance(glossary, str | PathLike):
            glossary = Glossary.load(glossary, *self.languages)
        elif not isinstance(glossary, Glossary | None):
            raise LecaError("a glossary must be a Glossary, a path or a mapping")
        options = SearchOptions(
            beam, nbest, early_stop=early_stop, full_grid=full_grid, batch_size=batch_size
        )
        return self.translate_requests(requests, enforce, options, glossary, split, bare)

    def translate_requests(
        self,
        requests: Sequence[Request],
        enforce: str = "hard",
        options: SearchOptions = _DEFAULTS,
        glossary: Glossary | None = None,
        split: bool | None = None,
        bare: bool = False,
    ) -> list[Translation]:
        """As `translate`, for texts that already carry their terms."""
        if glossary is not None:
            refuse_dictionaries(glossary, requests)
        steps = (
            self._steps(request, enforce, options, glossary, split, bare) for request in requests
        )
        return self._run(apart(starmap(numbered, enumerate(steps))), enforce, options)

    def try_requests(
        self,
        requests: Sequence[Request],
        enforce: str = "hard",
        options: SearchOptions = _DEFAULTS,
        glossary: Glossary | None = None,
        split: bool | None = None,
        bare: bool = False,
    ) -> list[Translation | LecaError]:
        """As `translate_requests`, but a bad request gets its error, and costs no other."""
        steps = (
            self._steps(request, enforce, options, glossary, split, bare) for request in requests
        )
        return self._run(apart(map(caught, steps)), enforce, options)

    def begin_requests(
        self,
        call: Call,
        requests: Sequence[Request],
        enforce: str,
        options: SearchOptions,
        glossary: Glossary | None = None,
    ) -> Task[list[Translation | LecaError]]:
        """As `try_requests`, for a caller that must not wait, such as an event loop."""
        check_mode(enforce)
        steps = (self._steps(each, enforce, options, glossary, None, False) for each in requests)
        return self._engine.begin(apart(map(caught, steps)), options.for_text(), call)

    def check_request(
        self,
        request: Request,
        glossary: Glossary | None = None,
        split: bool | None = None,
        bare: bool = False,
    ) -> None:
        """Raise the error that `request` would get before its first search, and search nothing."""
        if glossary is None and not request.prefix and request.formality == FORMAL:
            # A text that the model can take whole need not be taken apart, which costs far more.
            with suppress(LecaError):
                self._engine.packer.job(request)
                return
        task = Task(self._steps(request, "hard", _DEFAULTS, glossary, split, bare), lambda *_: None)
        if task.is_done:
            task.result()

    def recase(self, sources: Sequence[str], targets: Sequence[str]) -> list[str]:
        """Give `targets`, the translations of `sources`, the model's likeliest case."""
        if len(sources) != len(targets):
            raise LecaError(f"{len(sources)} sources, but {len(targets)} targets")
        jobs = each_sentence(lambda text: self._engine.packer.job(Request.of(text)), sources)
        return recase(self._engine, jobs, targets)

    def inspect(
        self, text: str, constraints: Sequence[Constraint] = (), *, enforce: str = "hard"
    ) -> Inspection:
        """Translate one sentence, and return the attention and gate behind each subword."""
        request = Request.of(text, constraints)
        if not request.text.strip():
            raise LecaError("the sentence is empty")
        job = self._engine.packer.job(request)
        [found] = self._engine.translate([job], enforce, _DEFAULTS.for_text())
        if isinstance(found, LecaError):
            raise found
        return inspect(self._engine, found[0])

    def _run(self, steps: Steps[Result], enforce: str, options: SearchOptions) -> Result:
        check_mode(enforce)  # Even if no text needs a search.
        return self._engine.complete(steps, options.for_text())

    def _steps(
        self,
        request: Request,
        enforce: str,
        options: SearchOptions,
        glossary: Glossary | None,
        split: bool | None,
        bare: bool,
    ) -> Steps[Translation]:
        if request.formality == INFORMAL and not self._engine.packer.formality:
            raise LecaError("this model has not learned the informal address")
        split = not bare if split is None else split
        paragraph = Paragraph.of(request, self.languages, glossary, split, bare)
        settings = Settings(self._engine.packer, enforce, options.for_text(), bare)
        foreign: list[Fault] = []
        if not bare:
            paragraph, foreign = without_foreign(paragraph, request, self.languages)
        texts = Texts(settings, lambda sentence: translated(sentence, settings), apart)
        distinct: dict[str, Translation] = {}
        for draft in (yield from texts.translated(paragraph.request, paragraph.passages)):
            if paragraph.unwrapping:
                draft = _rewrapped(request, paragraph, draft)
            terms = zip(paragraph.request.terms, draft.places, strict=True)
            results = tuple(_result(request.text, paragraph, *term) for term in terms)
            warnings = [
                TranslationWarning(f.kind.name, f.message) for f in (*foreign, *draft.faults)
            ]
            if draft.cut_off:
                warnings.append(TranslationWarning("cut-off", _CUT_OFF[bare]))
            translation = Translation(
                request.text,
                draft.text,
                draft.score,
                results,
                draft.cut_off,
                warnings=tuple(dict.fromkeys(warnings)),
            )
            distinct.setdefault(draft.text, translation)
        best, *others = distinct.values()
        return replace(best, alternatives=tuple(others)) if others else best


def _rewrapped(request: Request, paragraph: Paragraph, draft: Draft) -> Draft:
    whole = [(0, len(request.prefix)), *(place[:2] for place in draft.places if place)]
    edited = rewrapped(request.text, paragraph.unwrapping, draft.text, whole)
    places = [place and Place(*edited.forward(place[:2]), place.form) for place in draft.places]
    return replace(draft, text=edited.text, places=places)


def _result(source: str, paragraph: Paragraph, term: Term, place: Place | None) -> ConstraintResult:
    span = term.span and paragraph.cleaning.back(term.span)
    return ConstraintResult(
        place.form if place else term.target[0],
        bool(place),
        source[slice(*span)] if span else None,
        span,
        place[:2] if place else None,
    )
