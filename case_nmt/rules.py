"""The baselines that need no network: Moses-style truecasing, and naive rule-based restoring."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from case_nmt.casing import Case, recased

_WORD = re.compile(r"\w+")
# A full stop after a single letter or inside a word belongs to an abbreviation or a number.
_SENTENCE_END = re.compile(r"(?:[!?]|(?<!\b\w)\.)\W*\s\W*$")


def _words(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each word, and whether it opens a sentence. Quotes and brackets before it do not count."""
    previous = None
    for word in _WORD.finditer(text):
        yield word, previous is None or bool(_SENTENCE_END.search(text, previous, word.start()))
        previous = word.end()


def _rewritten(text: str, change: Callable[[str, bool], str]) -> str:
    parts: list[str] = []
    end = 0
    for word, opens in _words(text):
        parts += text[end : word.start()], change(word.group(), opens)
        end = word.end()
    return "".join(parts) + text[end:]


def _capitalised(word: str) -> str:
    return recased(word, Case.CAPITALISED) if word.islower() else word  # Not iPhone.


@dataclass(frozen=True)
class CaseRules:
    #: For each lowercased word that has capitals over half the time, its most frequent such form.
    usual_forms: dict[str, str]

    @classmethod
    def learn(cls, lines: Iterable[str]) -> CaseRules:
        """A sentence's first capital says nothing about its word, so it is not counted."""
        forms: dict[str, Counter[str]] = defaultdict(Counter)
        for line in lines:
            for match, opens in _words(line):
                word = match.group()
                if not opens or word != _capitalised(word.lower()):
                    forms[word.lower()][word] += 1
        usual = {}
        for lower, counts in sorted(forms.items()):
            if counts.pop(lower, 0) < counts.total():
                usual[lower] = counts.most_common(1)[0][0]
        return cls(usual)

    def truecase(self, text: str) -> str:
        """Lowercase each sentence's first word, unless it has its capital elsewhere too."""

        def change(word: str, opens: bool) -> str:
            lower = word.lower()
            only_for_its_place = word == _capitalised(lower) and self.usual_forms.get(lower) != word
            return lower if opens and only_for_its_place else word

        return _rewritten(text, change)

    def restore(self, text: str) -> str:
        """NRC: give lowercased words their usual form, and each sentence a capital."""
        return detruecase(_rewritten(text, lambda word, _: self.usual_forms.get(word, word)))


def detruecase(text: str) -> str:
    return _rewritten(text, lambda word, opens: _capitalised(word) if opens else word)
