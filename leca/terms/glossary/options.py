"""What a user can say about a glossary, as arguments or as flags."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, field, fields
from typing import Any

from leca.errors import LecaError


def _option(default: Any, help_: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": help_, "metavar": metavar})


@dataclass(frozen=True)
class GlossaryOptions:
    """Most files need none of these. Where one is needed, the error names it."""

    columns: str | None = _option(None, "the source's and target's, by number or name", "A,B")
    no_header: bool = _option(False, "the first row is an entry, whatever it looks like")
    separator: str | None = _option(None, "between columns: any text, or tab or space", "TEXT")
    encoding: str | None = _option(None, "of a text file, such as cp1250", "NAME")
    sheet: str | None = _option(None, "of a workbook", "NAME")
    synonyms: str | None = _option(None, "what parts several terms in one cell", "TEXT")
    keep_untranslated: bool = _option(False, "a term with no translation is not to be translated")
    plurals: bool = _option(False, "with --exact, an English entry still matches its plural")
    most_terms: int | None = _option(None, "keep only N matches of a sentence", "N")
    exact: bool = _option(False, "match sources and use targets only as written, never inflected")

    def __post_init__(self) -> None:
        if self.most_terms is not None and self.most_terms < 1:
            raise LecaError("--most-terms must be 1 or more")
        if "" in (self.separator, self.synonyms):
            raise LecaError("--separator and --synonyms cannot be empty")

    @classmethod
    def add_flags(cls, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("reading and matching a glossary")
        for option in fields(cls):
            flag, help_ = "--" + option.name.replace("_", "-"), option.metadata["help"]
            if option.default is False:
                group.add_argument(flag, action="store_true", help=help_)
            else:
                kind = int if option.name == "most_terms" else str
                group.add_argument(flag, type=kind, metavar=option.metadata["metavar"], help=help_)

    @classmethod
    def of_flags(cls, args: Namespace) -> GlossaryOptions:
        return cls(**{option.name: getattr(args, option.name) for option in fields(cls)})
