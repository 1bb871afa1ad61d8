"""What the formats that hold a program's messages share: PO, XLIFF and the key-value formats."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.document import Content, Document, Fate, Note, Outcome, Recall
from leca.documents.formats.messages import Message
from leca.documents.formats.segments import Piece

_PLACEHOLDER = re.compile("[%{$]")


@dataclass(eq=False)
class Form:
    """A text that needs a translation: a message, or one of its plural forms."""

    #: With an empty target.
    pair: Pair
    message: Message
    #: What the memory has for it.
    reused: Pair | None = None

    @property
    def translation(self) -> str | None:
        if self.reused:
            return self.reused.target
        return self.message.written() if self.message.is_translated else None


class Catalogue(Document[Content]):
    """It counts messages and not segments, and asks the memory for whole messages first."""

    unit = "message"

    def __init__(self, languages: Languages) -> None:
        super().__init__()
        self.languages = languages
        #: The messages that need a translation, each with its forms.
        self._pending: list[Sequence[Form]] = []
        #: Those that stay as they are, and do not count as kept.
        self._unfinished: list[Outcome] = []

    def _form(
        self, pair: Pair, shown: str | list[Piece] | None = None, count: int | None = None
    ) -> Form:
        """`shown` and `count` are what the model gets in place of the pair's own."""
        count = pair.number if count is None else count
        message = Message(shown or pair.source, pair.syntax, self.languages, pair.line, count)
        self.segments += message.segments
        return Form(pair, message)

    def recall(self, recall: Recall) -> None:
        forms = [form for message in self._pending for form in message]
        for form in forms:
            found = recall(form.pair)
            form.reused = found if found and self._can_hold(form, found.target) else None
        self.segments = [each for f in forms if not f.reused for each in f.message.segments]
        super().recall(recall)

    def _can_hold(self, form: Form, translation: str) -> bool:
        """Whether a memory's `translation` can be written as that of `form`."""
        return True

    def _leave(self, line: int, source: str, cause: str) -> None:
        self.notes.append(Note(line, source, cause))
        self._unfinished.append(Outcome(Fate.LEFT, line, source))

    def _retire(self, place: str, translation: str, is_replaced: bool) -> None:
        """Show an old translation that the format has no place for."""
        if not is_replaced:
            self._unfinished.append(Outcome(Fate.REMOVED, None, translation))
        cause = "has a new source" if is_replaced else "is no longer in the source"
        self.remarks.append(f"{place} {cause}; it was {translation!r}")

    def _note_conflict(self, place: str, source: str, unused: str) -> None:
        """Nothing says which of two reviewed translations is the newer, so the output's stays."""
        cause = f"keeps its translation, although the input has {unused!r}; --overwrite takes that"
        self.remarks.append(f"{place}: warning: {source!r} {cause}")

    def _finish(self) -> None:
        for form in (form for message in self._pending for form in message):
            if form.message.cause and not form.reused:
                self.notes.append(Note(form.pair.line, form.pair.source, form.message.cause))

    def outcomes(self) -> Iterator[Outcome]:
        yield from self._unfinished
        for forms in self._pending:
            segments = [each for f in forms if not f.reused for each in f.message.segments]
            if any(form.translation is None for form in forms):
                fate = Fate.LEFT
            elif segments:
                fate = self._fate_of(segments)
            else:
                fate = Fate.REUSED if any(form.reused for form in forms) else Fate.COPIED
            yield Outcome(fate, forms[0].pair.line, forms[0].pair.source)


def singular_source(singular: str, plural: str, numbers: Collection[int]) -> tuple[str, int]:
    """The text to translate for the form of `numbers`, which 1 is among, and a number to show.

    In Russian 21 takes that form too, and in French 0, so "One file" would be wrong there.
    """
    others = sorted(set(numbers) - {1})
    has_number = len(_PLACEHOLDER.findall(singular)) >= len(_PLACEHOLDER.findall(plural))
    # A model would give 0 a plural, which French does not.
    return (plural, others[0] or 1) if others and not has_number else (singular, 1)
