"""Choosing among the letters that a public model lacked, such as T5's Ä and Ö.

The model learned them all as ``<unk>``. So it knows where one belongs, and how the word goes on,
far better than which one it is. The language's word list knows that.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain

from leca.languages import language_of
from leca.text.codec import Codec
from leca.text.words import base_language

#: What a stray byte decodes to.
_BROKEN = "\ufffd"
_SHORTEST_PART, _LONGEST_WORD = 4, 40
#: For each of T5's languages, the commonest of its letters that T5 lacks.
_COMMONEST = {"de": "Ä", "fr": "À", "ro": "Î"}


class LackingLetter:
    """A model that was not fine-tuned writes only the added symbols of its source and terms.

    Where those have none, it gets one letter for ``<unk>``, which `with_listed_letters` corrects.
    """

    def __init__(self, codec: Codec, added: int) -> None:
        """`added` counts the vocabulary's last symbols."""
        pieces, letter = codec.vocabulary.pieces, _COMMONEST.get(base_language(codec.language))
        self._added = range(len(pieces) - added, len(pieces))
        self._letter = [symbol for symbol in self._added if pieces[symbol] == letter]

    def allowed_with(self, spelled: list[int], source: Sequence[int]) -> list[int]:
        if not self._letter or any(symbol in self._added for symbol in chain(source, spelled)):
            return spelled
        return spelled + self._letter


def with_listed_letters(text: str, added: str, given: str, language: str) -> str:
    """`text`, with ``Äffnen`` and ``<ffnen`` as ``Öffnen``.

    `added` are the characters that the model lacked. A word that stands in `given`, the source and
    its terms, is left as it is.
    """
    if not added or set(added + _BROKEN).isdisjoint(text):
        return text
    letters = [letter for letter in added if letter.isalpha()]

    def mended(match: re.Match[str]) -> str:
        before, written, after = match.groups()
        # A sign that the source has, as in "Haus</b>" or "m²", is wrong only before a word's rest.
        is_sign = written in given and not written.isalpha()
        if match[0] in given or not (before or after) or not language_of(language).has_dictionary:
            return match[0]
        if is_sign and (before or language_of(language).is_listed(after)):
            return match[0]
        upper = (before + after).isupper() or not (before or written.islower())
        # Of equally good words the first wins, so the model's own letter goes first.
        choices = sorted(letters, key=lambda letter: (letter.isupper() != upper, letter != written))
        # The word list ignores case, and would take "groẞe" for "große".
        words = (before + c + after for c in choices if upper or not (before and c.isupper()))
        lengths = {word: _listed_length(word, len(before), language) for word in words}
        return max(lengths, key=lengths.__getitem__) if any(lengths.values()) else match[0]

    run = rf"[^\W\d_]{{0,{_LONGEST_WORD}}}"
    return re.sub(rf"(?<!\w)({run}?)([{re.escape(added)}{_BROKEN}])({run})", mended, text)


def _listed_length(word: str, place: int, language: str) -> int:
    """The length of the longest listed start of `word` that covers `place`. Compounds have one."""
    shortest = max(place + 1, min(len(word), _SHORTEST_PART))
    ends = range(len(word), shortest - 1, -1)
    return next((end for end in ends if language_of(language).is_listed(word[:end])), 0)
