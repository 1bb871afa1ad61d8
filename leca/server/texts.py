"""One text of a request, as the pieces to translate, and their translations as its answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from leca.documents.formats.html import Html
from leca.errors import LecaError
from leca.terms.term import Request

if TYPE_CHECKING:
    from leca.translator import Translation

#: A line without the white space at its ends.
_LINE = re.compile(r"(\S(?:[^\r\n]*\S)?)")


class Answer(NamedTuple):
    text: str
    alternatives: Sequence[str] = ()
    warnings: Sequence[str] = ()
    details: dict[str, Any] | None = None


class PlainText:
    """Its lines go their own ways, unless it is to stay `whole`."""

    def __init__(self, request: Request, whole: bool) -> None:
        #: Pieces at the odd places, and white space at the even ones.
        self._parts = ["", request.text, ""] if whole else _LINE.split(request.text)
        self.requests = [replace(request, text=piece) for piece in self._parts[1::2]]
        self._is_whole = whole

    def answer(self, results: Sequence[Translation | LecaError]) -> Answer:
        """The n-th alternative is made of each line's n-th, or of its last."""
        ranked = []
        for result in results:
            if isinstance(result, LecaError):
                raise result
            ranked.append([result, *result.alternatives])
        texts, parts = [], list(self._parts)
        for rank in range(max(map(len, ranked), default=1)):
            parts[1::2] = [each[min(rank, len(each) - 1)].text for each in ranked]
            texts.append("".join(parts))
        warnings = [warning.message for best, *_ in ranked for warning in best.warnings]
        return Answer(
            texts[0], texts[1:], warnings, _details(ranked[0][0]) if self._is_whole else None
        )


class HtmlText:
    def __init__(self, request: Request, language: str) -> None:
        self._document = Html(request.text, language)
        self.requests = [replace(request, text=s.text) for s in self._document.segments]

    def answer(self, results: Sequence[Translation | LecaError]) -> Answer:
        document = self._document
        page = document.translated(
            [getattr(result, "text", result) for result in results],
            [[w.message for w in getattr(result, "warnings", ())] for result in results],
        )
        warnings = [f"line {note.line} is left as it is: {note.cause}" for note in document.notes]
        warnings += (f"line {s.line}: {text}" for s in document.segments for text in s.warnings)
        return Answer(page, warnings=warnings)


def _details(translation: Translation) -> dict[str, Any]:
    return {
        "score": round(translation.score, 4),
        "cut_off": translation.cut_off,
        "constraints": list(map(asdict, translation.constraints)),
        "warnings": list(map(asdict, translation.warnings)),
    }
