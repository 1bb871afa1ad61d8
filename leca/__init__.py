"""LeCA: translation that uses your terms, as a fairseq plugin.

Importing this package loads neither torch nor fairseq. fairseq registers the plugin by
importing `leca.tasks` and `leca.models` itself.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leca.errors import InputError, LecaError, SentenceError, TranslationWarning

if TYPE_CHECKING:
    from leca.terms.glossary import Glossary, GlossaryOptions
    from leca.terms.term import Term
    from leca.translator import Translation, Translator

__version__ = "0.1.0"
__all__ = [
    "Glossary",
    "GlossaryOptions",
    "InputError",
    "LecaError",
    "SentenceError",
    "Term",
    "Translation",
    "TranslationWarning",
    "Translator",
]


def __getattr__(name: str) -> Any:
    if name in ("Translation", "Translator"):
        return getattr(import_module("leca.translator"), name)
    if name in ("Glossary", "GlossaryOptions"):
        return getattr(import_module("leca.terms.glossary"), name)
    if name == "Term":
        return import_module("leca.terms.term").Term
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
