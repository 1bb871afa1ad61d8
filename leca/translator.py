"""Translating raw text with a packed model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from statistics import fmean
from typing import Any

import torch

from leca.documents.paragraphs import Paragraph, refuse_dictionaries
from leca.documents.sentences import joined
from leca.engine.engine import Engine
from leca.engine.inspection import Inspection, inspect
from leca.engine.jobs import Output
from leca.engine.recasing import recase
from leca.errors import InputError, LecaError, SentenceError, each_sentence
from leca.inference.layers import Weights
from leca.inference.linear import dtype_of
from leca.inference.network import Network
from leca.loading import load_model
from leca.paths import model_path
from leca.search.options import SearchOptions
from leca.terms.glossary import Glossary
from leca.terms.presence import locate
from leca.terms.term import Request, Term
from leca.text.words import Span, is_southeast_asian

# Generous for any language pair, and far tighter on a loop than fairseq's flat 200.
_LENGTH_LIMITS: dict[str, Any] = {"max_len_a": 3.0, "max_len_b": 20}
_DEFAULTS = SearchOptions()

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
    #: Whether the length limit ended it, rather than the model.
    cut_off: bool = False
    #: With `nbest`, the next best translations, each with a text of its own.
    alternatives: tuple[Translation, ...] = ()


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
        except (RuntimeError, AssertionError, ImportError):
            raise LecaError(f"torch has no device {device!r} on this machine") from None
        dtype = dtype_of(precision, place)
        stored, pipeline = load_model(model, source, target)
        weights = Weights(stored.weights, dtype, place)
        try:
            network = Network(stored.settings, weights, pipeline.sep)
        except (KeyError, RuntimeError, ZeroDivisionError) as error:
            raise InputError(
                model_path(model), None, f"its weights do not fit its settings ({error})"
            ) from None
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
        glossary: AnyGlossary | None = None,
        split: bool | None = None,
        enforce: str = "hard",
        beam: int = SearchOptions.beam,
        nbest: int = 1,
        batch_size: int = SearchOptions.batch_size,
        early_stop: bool = False,
        full_grid: bool = False,
    ) -> list[Translation]:
        """Translate each text. ``constraints[i]`` and ``avoid[i]`` belong to ``texts[i]``.

        A constraint is a phrase, a list of phrases of which any one will do, or a `Term`, which
        may name its source words and inflect. With `enforce` ``hard`` or ``grid`` every
        constraint is in the result; with ``soft`` the model decides.
        With `split`, which a glossary turns on, a text without constraints of its own is
        translated sentence by sentence.
        """
        for name, lists in (("texts", texts), ("constraints", constraints), ("avoid", avoid)):
            if isinstance(lists, str) or not (lists is None or hasattr(lists, "__len__")):
                raise LecaError(f"{name} must be a list, not a {type(lists).__name__}")
            if lists is not None and len(lists) != len(texts):
                raise LecaError(f"{len(texts)} texts, but {len(lists)} lists in {name}")
        columns = ([()] * len(texts) if lists is None else lists for lists in (constraints, avoid))
        requests = each_sentence(lambda row: Request.of(*row), zip(texts, *columns, strict=True))
        if isinstance(glossary, Mapping):
            glossary = Glossary.of(glossary)
        elif isinstance(glossary, str | PathLike):
            glossary = Glossary.load(glossary, *self.languages)
        elif not isinstance(glossary, Glossary | None):
            raise LecaError("a glossary must be a Glossary, a path or a mapping")
        options = SearchOptions(
            beam, nbest, early_stop=early_stop, full_grid=full_grid, batch_size=batch_size
        )
        return self.translate_requests(requests, enforce, options, glossary, split)

    def translate_requests(
        self,
        requests: Sequence[Request],
        enforce: str = "hard",
        options: SearchOptions = _DEFAULTS,
        glossary: Glossary | None = None,
        split: bool | None = None,
    ) -> list[Translation]:
        """As `translate`, for texts that already carry their terms."""
        if glossary is not None:
            refuse_dictionaries(glossary, requests)
        split = glossary is not None if split is None else split
        paragraphs = each_sentence(
            lambda request: Paragraph.of(request, self.languages, glossary, split), requests
        )
        owners = [index for index, p in enumerate(paragraphs) for _ in p.sentences]
        sentences = [sentence for p in paragraphs for sentence in p.sentences]
        try:
            outputs = iter(self._outputs(sentences, enforce, options))
        except SentenceError as error:
            raise SentenceError(owners[error.index], error.cause) from None
        return [
            self._with_alternatives(
                request.text, paragraph, list(islice(outputs, len(paragraph.sentences)))
            )
            for request, paragraph in zip(requests, paragraphs, strict=True)
        ]

    def try_requests(
        self,
        requests: Sequence[Request],
        enforce: str = "hard",
        options: SearchOptions = _DEFAULTS,
        glossary: Glossary | None = None,
        split: bool | None = None,
    ) -> list[Translation | LecaError]:
        """As `translate_requests`, but a bad request gets its error, and costs no other."""
        try:
            return list(self.translate_requests(requests, enforce, options, glossary, split))
        except SentenceError as error:
            others = [*requests[: error.index], *requests[error.index + 1 :]]
            results = self.try_requests(others, enforce, options, glossary, split)
            results.insert(error.index, LecaError(error.cause))
            return results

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
        [[output]] = self._outputs([request], enforce, _DEFAULTS)
        return inspect(self._engine, output)

    def _outputs(
        self, sentences: Sequence[Request], enforce: str, options: SearchOptions
    ) -> list[list[Output]]:
        """Raises the error of the first sentence that has one."""
        jobs, outputs = each_sentence(self._engine.packer.job, sentences), []
        options = replace(options, unkpen=math.inf, **_LENGTH_LIMITS)  # <unk> is no text.
        for index, result in enumerate(self._engine.translate(jobs, enforce, options)):
            if isinstance(result, LecaError):
                raise SentenceError(index, str(result))
            outputs.append(result)
        return outputs

    def _with_alternatives(
        self, source: str, paragraph: Paragraph, outputs: list[list[Output]]
    ) -> Translation:
        """A paragraph's n-th translation is made of each sentence's n-th, or of its last."""
        distinct: dict[str, Translation] = {}
        for rank in range(max(map(len, outputs))):
            nth = self._translation_of(
                source, paragraph, [o[min(rank, len(o) - 1)] for o in outputs]
            )
            distinct.setdefault(nth.text, nth)
        best, *others = distinct.values()
        return replace(best, alternatives=tuple(others))

    def _translation_of(
        self, source: str, paragraph: Paragraph, outputs: list[Output]
    ) -> Translation:
        target = self.pipeline.target
        constraints: list[ConstraintResult] = []
        for sentence, output in zip(paragraph.sentences, outputs, strict=True):
            places = locate(sentence.terms, output.text, target.language)
            constraints += (
                ConstraintResult(place.form if place else term.target[0], bool(place), term.source)
                for term, place in zip(sentence.terms, places, strict=True)
            )
        unspaced = target.unspaced and not is_southeast_asian(target.language)
        return Translation(
            source,
            joined([output.text for output in outputs], paragraph.gaps, unspaced),
            fmean(output.hypothesis.score for output in outputs),
            tuple(constraints),
            any(output.cut_off for output in outputs),
        )
