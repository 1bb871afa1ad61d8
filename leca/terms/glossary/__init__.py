"""Glossaries: reading the files that people have, and finding their entries in a sentence."""

from leca.terms.glossary.entries import Entry
from leca.terms.glossary.matching import Glossary
from leca.terms.glossary.options import GlossaryOptions

__all__ = ["Entry", "Glossary", "GlossaryOptions"]
