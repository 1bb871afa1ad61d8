"""Translating raw text with a packed model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike

import torch

from leca.errors import InputError, LecaError, SentenceError
from leca.nn.stored_model import read_folder
from leca.paths import model_path
from leca.search.decoder import Decoder, Job, Output
from leca.search.layers import PRECISIONS, Weights
from leca.search.network import Network
from leca.search.options import SearchOptions
from leca.search.recasing import recase
from leca.text.terms import Request, locate

# Generous for any language pair, and far tighter on a loop than fairseq's flat 200.
_MAX_LEN_A, _MAX_LEN_B = 3.0, 20
_DEFAULTS = SearchOptions()


@dataclass(frozen=True)
class ConstraintResult:
    #: The spelling that stands in the translation or, if none does, the first one given.
    text: str
    found: bool


@dataclass(frozen=True)
class Translation:
    source: str
    text: str
    #: The mean natural log-probability of its subwords.
    score: float
    constraints: tuple[ConstraintResult, ...] = ()
    #: Whether the length limit ended it, rather than the model.
    cut_off: bool = False


class Translator:
    """A model with its text pipeline. Make one with `load`."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder, self.pipeline = decoder, decoder.pipeline

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        *,
        device: str = "cpu",
        precision: str = "fp32",
    ) -> Translator:
        """Load a folder from ``leca pack``, by default the bundled English-German model."""
        if precision not in PRECISIONS:
            raise LecaError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
        try:
            place = torch.empty(0, device=device).device
        except (RuntimeError, AssertionError):
            raise LecaError(f"torch has no device {device!r} on this machine") from None
        folder = model_path(model)
        stored, pipeline = read_folder(folder)
        weights = Weights(stored.weights, PRECISIONS[precision], place)
        try:
            network = Network(stored.settings, weights, pipeline.sep)
        except (KeyError, RuntimeError, ZeroDivisionError) as error:
            raise InputError(
                folder, None, f"its weights do not fit its settings ({error})"
            ) from None
        return cls(Decoder([network], pipeline))

    def translate(
        self,
        texts: Sequence[str],
        constraints: Sequence[Sequence[str | Sequence[str]]] | None = None,
        avoid: Sequence[Sequence[str]] | None = None,
        *,
        enforce: str = "hard",
        beam: int = SearchOptions.beam,
        batch_size: int = SearchOptions.batch_size,
        early_stop: bool = False,
        full_grid: bool = False,
    ) -> list[Translation]:
        """Translate each text. ``constraints[i]`` and ``avoid[i]`` belong to ``texts[i]``.

        A constraint is a phrase, or a list of phrases of which any one will do. With `enforce`
        ``hard`` or ``grid`` every constraint is in the result; with ``soft`` the model decides.
        """
        if isinstance(texts, str):
            raise LecaError("give a list of texts, not one string")
        for name, lists in (("constraints", constraints), ("avoid", avoid)):
            if lists is not None and len(lists) != len(texts):
                raise LecaError(f"{len(texts)} texts, but {len(lists)} lists in {name}")
        requests = []
        for index, text in enumerate(texts):
            try:
                requests.append(
                    Request.of(text, *(own[index] if own else () for own in (constraints, avoid)))
                )
            except LecaError as error:
                raise SentenceError(index, str(error)) from None
        options = SearchOptions(
            beam, early_stop=early_stop, full_grid=full_grid, batch_size=batch_size
        )
        return self.translate_requests(requests, enforce, options)

    def translate_requests(
        self, requests: Sequence[Request], enforce: str = "hard", options: SearchOptions = _DEFAULTS
    ) -> list[Translation]:
        """As `translate`, for sentences that already carry their terms."""
        options = replace(options, max_len_a=_MAX_LEN_A, max_len_b=_MAX_LEN_B)
        outputs = self._decoder.decode(self._jobs(requests), enforce, options)
        return [
            self._result(request, own[0]) for request, own in zip(requests, outputs, strict=True)
        ]

    def recase(self, sources: Sequence[str], targets: Sequence[str]) -> list[str]:
        """Give `targets`, the translations of `sources`, the model's likeliest case."""
        if len(sources) != len(targets):
            raise LecaError(f"{len(sources)} sources, but {len(targets)} targets")
        return recase(self._decoder, self._jobs([Request(text) for text in sources]), targets)

    def _jobs(self, requests: Sequence[Request]) -> list[Job]:
        jobs = []
        for index, request in enumerate(requests):
            try:
                jobs.append(self._decoder.job(request))
            except LecaError as error:
                raise SentenceError(index, str(error)) from None
        return jobs

    def _result(self, request: Request, output: Output) -> Translation:
        places = locate(request.terms, output.text, self._decoder.pipeline.target.unspaced)
        constraints = tuple(
            ConstraintResult(output.text[slice(*place)] if place else term[0], place is not None)
            for term, place in zip(request.terms, places, strict=True)
        )
        return Translation(
            request.text, output.text, output.hypothesis.score, constraints, output.cut_off
        )
