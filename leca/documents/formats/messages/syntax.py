"""Which kinds of syntax a message may have, by its file's format and its own flags."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Flag, auto


class Syntax(Flag):
    PLAIN = 0
    #: ``{n, plural, one {…} other {…}}``, with ``select``, ``selectordinal`` and ``choice``.
    ICU = auto()
    #: ``one file | many files``
    PIPES = auto()
    #: Accelerators: ``E&xit``, and ``E_xit`` or ``E~xit``.
    AMPERSAND = auto()
    UNDERSCORE = auto()
    #: Inline Markdown and BBCode, and placeholders that come in pairs.
    MARKUP = auto()
    RST = auto()
    PO4A = auto()
    #: ``$t(key)``, ``@:key``, ``$NAME$`` and ``:name``.
    REFERENCES = auto()
    #: Every ``$1`` is a placeholder, and none is money.
    DOLLARS = auto()
    #: A format string, in which each ``%``, or each brace, belongs to a placeholder.
    PRINTF = auto()
    BRACES = auto()
    #: Java's MessageFormat, which drops a single apostrophe wherever it stands.
    JAVA = auto()

    @property
    def reserved(self) -> str:
        """The signs of which a translation must have as many as its source."""
        signs = {Syntax.PRINTF: "%", Syntax.BRACES: "{}", Syntax.PIPES: "|"}
        return "".join(sign for syntax, sign in signs.items() if syntax in self)


_ANY = Syntax.ICU | Syntax.MARKUP
_ACCELERATORS = Syntax.AMPERSAND | Syntax.UNDERSCORE
_WEB = _ANY | Syntax.PIPES | Syntax.REFERENCES | Syntax.BRACES
_FORMATS = {
    "android": _ANY,
    "json": _WEB | Syntax.AMPERSAND,
    # Sphinx and po4a set no flag, but their markup is hardly ever anything else.
    "po": _ANY | _ACCELERATORS | Syntax.RST | Syntax.PO4A,
    "properties": _ANY | _ACCELERATORS | Syntax.BRACES | Syntax.JAVA,
    "xliff": _ANY | _ACCELERATORS | Syntax.PIPES,
    "yaml": _WEB,
}
#: What each flag adds. The first pattern that fits counts.
_FLAGS = {
    "chrome": Syntax.DOLLARS,
    "no-.*": Syntax.PLAIN,
    "java-format": Syntax.BRACES | Syntax.JAVA,
    "(.*-brace|csharp|icu.*|rust|c[+][+])-format": Syntax.BRACES,
    "sh-format": Syntax.PLAIN,
    ".+-format": Syntax.PRINTF,
}


def syntax_of(format_: str, flags: Iterable[str] = (), comment: str = "") -> Syntax:
    """`flags` and `comment` are a PO message's. A message of Chrome's has the flag ``chrome``."""
    syntax = _FORMATS.get(format_, Syntax.PLAIN)
    for flag in flags:
        syntax |= next((s for name, s in _FLAGS.items() if re.fullmatch(name, flag)), Syntax.PLAIN)
        if flag == "markdown-text":
            syntax &= ~(_ACCELERATORS | Syntax.RST | Syntax.PO4A)
    # po4a says this of each paragraph of a document, which has no menus.
    return syntax & ~_ACCELERATORS if comment.startswith("type: ") else syntax
