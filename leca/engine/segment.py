"""One sentence, parsed once. Masking, the checks and the repairs all read this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from leca.documents.paragraphs import free_spans
from leca.engine.literals import literals
from leca.engine.tags import worded_pairs
from leca.languages import Language, language_of
from leca.quantities import Quantity, in_digits, quantity_changes
from leca.terms.protected import BLANK, Protected, blanked
from leca.terms.term import Request
from leca.text.edits import Edit
from leca.text.words import WORD, Span, apart_from, overlap


@dataclass(frozen=True)
class Segment:
    request: Request
    #: The codes of the source's language and the target's.
    languages: tuple[str, str]

    @property
    def text(self) -> str:
        return self.request.text

    @property
    def source(self) -> Language:
        return language_of(self.languages[0])

    @property
    def target(self) -> Language:
        return language_of(self.languages[1])

    @cached_property
    def given(self) -> str:
        """The terms and the prefix, which a translation may copy as it may its source."""
        terms, prefix = self.request.terms, self.request.prefix
        return " ".join([*(spelling for term in terms for spelling in term.spellings), prefix])

    @cached_property
    def spans(self) -> Sequence[Protected]:
        """The protected spans, apart from those that belong to a term."""
        return free_spans(self.request)

    @cached_property
    def pairs(self) -> dict[int, int]:
        """The pairs of tags that hold words, as indices into `spans`."""
        return worded_pairs(self.text, self.spans) if self.spans else {}

    @cached_property
    def outside(self) -> str:
        """The text with `spans` blanked."""
        return blanked(self.text, self.spans)

    @cached_property
    def prose(self) -> str:
        """The text with spaces for `spans`, so that ``must <b>not</b>`` reads as a phrase."""
        return self.outside.replace(BLANK, " ")

    @cached_property
    def literals(self) -> list[Span]:
        """The words to copy, unless a term or the prefix says what becomes of them."""
        found = literals(self.outside, self.languages)
        return [s for s in found if self.text[slice(*s)] not in self.given and not self.is_tied(s)]

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Those whose value a translation must have, apart from any in a term's source words."""
        found = quantity_changes(self.text, "", self.languages).lost
        return [each for each in found if not self.is_tied((each.start, each.end))]

    @cached_property
    def digits(self) -> list[Edit]:
        """The edits that show the model a quantity in digits, which it then only has to copy."""
        tied = (term.span for term in self.request.terms if term.span)
        return in_digits(self.text, self.languages, [*tied, *self.literals])

    @cached_property
    def words(self) -> list[Span]:
        """The words that the model translates: no numbers, literals or protected spans."""
        found = (word.span() for word in WORD.finditer(self.outside) if word[0].isalpha())
        taken = [*self.literals, *(edit[:2] for edit in self.digits)]
        return apart_from(found, taken)

    @cached_property
    def negations(self) -> list[Span]:
        return self.source.negations(self.prose)

    def is_tied(self, span: Span) -> bool:
        """Whether a term is for any of these characters."""
        return any(overlap(span, term.span) for term in self.request.terms if term.span)
