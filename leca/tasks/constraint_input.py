"""Users' terms on their way into fairseq's commands: from a file, a glossary, or after tabs."""

from __future__ import annotations

import logging
import shlex
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from leca.errors import InputError, LecaError
from leca.tasks.dataset import GivenTerms
from leca.terms.glossary import Glossary, GlossaryOptions
from leca.terms.term import Request, check_length
from leca.text.files import read_lines
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS

logger = logging.getLogger(__name__)


class ConstraintInput:
    def __init__(self, pipeline: Pipeline, cfg: Any) -> None:
        self._pipeline, self._cfg = pipeline, cfg
        self._typed_lines = 0

    @cached_property
    def _glossary(self) -> Glossary | None:
        if not self._cfg.glossary:
            return None
        parser = ArgumentParser("--glossary-options", add_help=False)
        parser.add_argument("-s", "--source-lang", default=self._pipeline.source.language)
        parser.add_argument("-t", "--target-lang", default=self._pipeline.target.language)
        GlossaryOptions.add_flags(parser)
        args = parser.parse_args(shlex.split(self._cfg.glossary_options))
        languages = args.source_lang, args.target_lang
        glossary = Glossary.load(self._cfg.glossary, *languages, GlossaryOptions.of_flags(args))
        for note in glossary.notes:
            logger.warning("%s: %s", self._cfg.glossary, note)
        return glossary

    def of_split(
        self, split: str, sources: Any, sizes: Sequence[int], limit: int
    ) -> list[GivenTerms]:
        """For binarized `sources`: the terms of ``--constraints-file`` and of ``--glossary``."""
        path = self._cfg.constraints_file
        lines = list(read_lines(path)) if path else [""] * len(sizes)
        if len(lines) != len(sizes):
            cause = (
                f"has {len(lines)} lines for {len(sizes)} sentences; "
                "give each sentence a line, empty if it has no constraints"
            )
            raise InputError(path, min(len(lines), len(sizes)) + 1, cause)
        constraints = []
        for number, row in enumerate(zip(self._texts(sources), lines, sizes, strict=True), 1):
            try:
                request = self._with_glossary(Request.of(row[0], row[1].split("\t")))
                # Without terms, a long sentence is for fairseq's own flags to skip or refuse.
                constraints.append(self._encoded(request, row[2] if request.terms else 0, limit))
            except LecaError as error:
                raise InputError(path or split, number, str(error)) from None
        return constraints

    def _texts(self, sources: Any) -> Iterable[str]:
        """Only a glossary needs the sources as text again."""
        if self._glossary is None:
            return [""] * len(sources)
        if self._pipeline.casing.lowers_source:
            logger.warning(
                "the data's source is lowercased, so glossary entries with capitals cannot match; "
                "`leca translate --glossary` and fairseq-interactive see the text as it was"
            )
        return (self._pipeline.source.decode(sources[i].tolist()) for i in range(len(sources)))

    def of_typed_line(
        self, line: str, encode: Callable[[str], list[int]], limit: int
    ) -> tuple[list[int], GivenTerms]:
        """The source and terms of ``sentence<TAB>constraint<TAB>constraint``."""
        self._typed_lines += 1
        try:
            request = self._with_glossary(Request.from_tabs(line))
            source = [*encode(request.text.strip()), EOS]
            return source, self._encoded(request, len(source), limit)
        except LecaError as error:
            raise InputError("<input>", self._typed_lines, str(error)) from None

    def _with_glossary(self, request: Request) -> Request:
        anywhere = self._pipeline.target.unspaced
        return self._glossary.applied(request, anywhere) if self._glossary else request

    def _encoded(self, request: Request, source_size: int, limit: int) -> GivenTerms:
        target = self._pipeline.target
        terms = request.allowed_terms(target.unspaced)
        spelled = [list(map(target.encode_term, term)) for term in terms]
        check_length(source_size, [max(map(len, own)) for own in spelled], limit)
        return GivenTerms(replace(request, text=""), [own[0] for own in spelled])
