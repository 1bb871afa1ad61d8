"""Glossaries: reading the files that people have, and finding their entries in a sentence."""

from leca.text.glossary.entries import Entry
from leca.text.glossary.matching import Glossary
from leca.text.glossary.options import GlossaryOptions

__all__ = ["Entry", "Glossary", "GlossaryOptions"]
