"""Users' terms on their way into fairseq's commands: from a file, a glossary, or after tabs."""

from __future__ import annotations

import logging
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from leca.engine.jobs import Job, Packer
from leca.errors import InputError, LecaError
from leca.tasks.dataset import GivenTerms
from leca.terms.glossary import Glossary, GlossaryOptions
from leca.terms.term import Request
from leca.text.files import read_lines
from leca.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


class ConstraintInput:
    def __init__(self, pipeline: Pipeline, cfg: Any) -> None:
        self._pipeline, self._cfg = pipeline, cfg
        self._typed_lines = 0
        #: Every sentence that has been given terms. A batch carries only their numbers.
        self.jobs: list[Job] = []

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

    def of_split(self, split: str, sources: Any, packer: Packer) -> list[GivenTerms]:
        """For binarized `sources`: the terms of ``--constraints-file`` and of ``--glossary``."""
        path, count = self._cfg.constraints_file, len(sources)
        lines = list(read_lines(path)) if path else [""] * count
        if len(lines) != count:
            cause = (
                f"has {len(lines)} lines for {count} sentences; "
                "give each sentence a line, empty if it has no constraints"
            )
            raise InputError(path, min(len(lines), count) + 1, cause)
        if self._glossary and self._pipeline.casing.lowers_source:
            logger.warning(
                "the data's source is lowercased, so glossary entries with capitals cannot match; "
                "`leca translate --glossary` and fairseq-interactive see the text as it was"
            )
        # Without terms, a long sentence is for fairseq's own flags to skip or refuse.
        unlimited = replace(packer, longest_source=sys.maxsize)
        given = []
        for index, line in enumerate(lines):
            source = sources[index].tolist()[:-1]
            text = self._pipeline.source.decode(source) if self._glossary else ""
            try:
                request = self._with_glossary(Request.of(text, line.split("\t")))
                given.append(self._kept(request, source, packer if request.terms else unlimited))
            except LecaError as error:
                raise InputError(path or split, index + 1, str(error)) from None
        return given

    def of_typed_lines(
        self, lines: Sequence[str], read: Callable[[str], tuple[str, list[int]]], packer: Packer
    ) -> list[GivenTerms]:
        """For lines of ``sentence<TAB>constraint<TAB>constraint``.

        `read` gives a sentence as plain text, and as symbols.
        """
        self.jobs.clear()  # fairseq-interactive has answered the lines before these.
        given = []
        for line in lines:
            self._typed_lines += 1
            try:
                request = Request.from_tabs(line)
                text, source = read(request.text.strip())
                request = self._with_glossary(replace(request, text=text))
                given.append(self._kept(request, source, packer))
            except LecaError as error:
                raise InputError("<input>", self._typed_lines, str(error)) from None
        return given

    def _with_glossary(self, request: Request) -> Request:
        languages = self._pipeline.source.language, self._pipeline.target.language
        return self._glossary.applied(request, languages) if self._glossary else request

    def _kept(self, request: Request, source: list[int], packer: Packer) -> GivenTerms:
        job = packer.job(request, source)
        self.jobs.append(job)
        return GivenTerms(packer.pack(job, packer.first_spellings(job.request)), len(self.jobs) - 1)
