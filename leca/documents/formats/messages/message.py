"""One message, as its syntax and the sentences between that."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count as counting
from typing import NamedTuple

from leca.documents.formats.document import Passage
from leca.documents.formats.messages import icu, pipes
from leca.documents.formats.messages.accelerators import with_accelerator, without_accelerator
from leca.documents.formats.messages.inline import FIRST_PRIVATE, codes_in
from leca.documents.formats.messages.syntax import Syntax
from leca.documents.formats.messages.values import is_setting
from leca.documents.formats.segments import Code, Piece, Text, plain, segmented
from leca.documents.sentences import has_words
from leca.errors import LecaError
from leca.languages import Language, language_of
from leca.terms.protected import protected_spans

#: What shows that a file writes each apostrophe twice.
_DOUBLED = re.compile(r"\w''[\w{]|''\{[^{}]*\}''")


class Message(Passage):
    """`text` is without its file's escapes, and may have codes of its format.

    For one form of a plural that the format itself holds, `count` is a number that it is for.
    """

    def __init__(
        self,
        text: str | Sequence[Piece],
        syntax: Syntax,
        languages: tuple[str, str],
        line: int | None = None,
        count: int | None = None,
    ) -> None:
        self._source = [Text(text, line=line)] if isinstance(text, str) else text
        whole, self._codes = _as_text(self._source)
        #: Why it cannot be translated.
        self.cause: str | None = None
        try:
            parts = list(_parsed(whole, syntax, languages, count))
        except LecaError as error:
            parts, self.cause = [], str(error)
        # A form is written as text, so there a code's markup is its character.
        codes = {sign: replace(code, markup=sign) for sign, code in self._codes.items()}
        context = _Context(
            syntax, language_of(languages[0]), codes, line, _Quoting.of(whole, syntax)
        )
        self._forms = [part if isinstance(part, str) else _Form(*part, context) for part in parts]
        forms = (form for form in self._forms if isinstance(form, _Form))
        super().__init__(segment for form in forms for segment in form.segments)

    @property
    def is_translated(self) -> bool:
        return self.cause is None and super().is_translated

    def __iter__(self) -> Iterator[Piece]:
        if not self.is_changed:
            return iter(self._source)
        text = "".join(form if isinstance(form, str) else form.text() for form in self._forms)
        return _as_pieces(text, self._codes)


def _parsed(
    text: str, syntax: Syntax, languages: tuple[str, str], count: int | None
) -> Iterator[str | tuple[icu.Sentence, int | None]]:
    """Syntax, and sentences with the number that each is for."""
    if syntax and is_setting(text):
        return
    if Syntax.ICU in syntax and icu.CHOICE.search(text):
        for part in icu.as_sentences(icu.parsed(text), languages):
            if isinstance(part, str):
                yield part
            else:
                yield part, [count, *(n for n in part.values.values() if isinstance(n, int))][-1]
        return
    for before, form, own in pipes.forms_of(text) if Syntax.PIPES in syntax else [("", text, None)]:
        yield from (before, (icu.Sentence(form, {}, {}), count if own is None else own))


class _Quoting(NamedTuple):
    """What an apostrophe means in a message. For ICU, that of ``l'{name}`` starts a quotation."""

    has_choices: bool
    #: Whether the message writes each one twice.
    doubles: bool
    #: Otherwise, where to write a typographic one, which is right for any program.
    unsafe: re.Pattern[str] | None

    @classmethod
    def of(cls, text: str, syntax: Syntax) -> _Quoting:
        kinds = {kind for _, kind, _ in icu.CHOICE.findall(text) if Syntax.ICU in syntax}
        unsafe = None
        if "choice" in kinds or (Syntax.JAVA in syntax and re.search(r"\{\d", text)):
            unsafe = re.compile("'")
        elif kinds:
            unsafe = re.compile("'(?=[{}#<|']|$)|^'")
        elif Syntax.BRACES in syntax and "'{" not in text:
            unsafe = re.compile(r"'(?=\{)")
        return cls(bool(kinds), Syntax.ICU in syntax and bool(_DOUBLED.search(text)), unsafe)

    def quoted(self, text: str, after: str) -> str:
        """`after` is the character that follows it."""
        if self.doubles:
            return text.replace("'", "''")
        return self.unsafe.sub("’", text + after)[: len(text)] if self.unsafe else text


class _Context(NamedTuple):
    """What the forms of a message share."""

    syntax: Syntax
    source: Language
    codes: Mapping[str, Code]
    line: int | None
    quoting: _Quoting


class _Form(Passage):
    """A text without choices: the whole message, or one of its plural forms."""

    def __init__(self, sentence: icu.Sentence, count: int | None, context: _Context) -> None:
        syntax, source, codes, line, self._quoting = context
        text, self._accelerator = without_accelerator(sentence.text, syntax, source)
        is_icu, doubles, _ = self._quoting
        quotes = is_icu or doubles or Syntax.JAVA in syntax

        def pieces_of(text: str) -> Iterator[Piece]:
            return _as_pieces(text.replace("''", "'") if doubles else text, codes, line)

        pieces, done = list[Piece](), 0
        for start, end, code, _ in codes_in(text, syntax, source, sentence.examples, count, quotes):
            pieces += [*pieces_of(text[done:start]), code]
            done = end
        pieces += pieces_of(text[done:])
        super().__init__(segmented(pieces, False, syntax.reserved + "{}#|" * is_icu))

    def text(self) -> str:
        pieces = list(self)
        texts = [piece.text for piece in pieces if isinstance(piece, Text)]
        if self._accelerator and texts:
            texts = with_accelerator(texts, self._accelerator)
        after = ""
        parts: list[str] = []
        for piece in reversed(pieces):
            parts.append(
                self._quoting.quoted(texts.pop(), after)
                if isinstance(piece, Text)
                else piece.markup
            )
            after = parts[-1][:1] or after
        return "".join(reversed(parts))


def _as_text(pieces: Sequence[Piece]) -> tuple[str, dict[str, Code]]:
    """With a character for each code, so that the syntax can be read across them."""
    taken = set(plain(pieces))
    signs = (sign for sign in map(chr, counting(FIRST_PRIVATE)) if sign not in taken)
    codes, parts = {}, []
    for piece in pieces:
        if isinstance(piece, Code):
            codes[sign := next(signs)] = piece
        parts.append(piece.text if isinstance(piece, Text) else sign)
    return "".join(parts), codes


def _as_pieces(text: str, codes: Mapping[str, Code], line: int | None = None) -> Iterator[Piece]:
    done = 0
    for at, sign in enumerate(text) if codes else ():
        if sign in codes:
            yield from [Text(text[done:at], line=line)] * (at > done)
            yield codes[sign]
            done = at + 1
    yield from [Text(text[done:], line=line)] * (len(text) > done)


def has_prose(text: str | Sequence[Piece], syntax: Syntax, languages: tuple[str, str]) -> bool:
    """Whether a message has words to translate."""
    message = Message(text, syntax, languages)
    texts = (segment.text for segment in message.segments)
    return bool(message.cause) or any(has_words(each, protected_spans(each)) for each in texts)
