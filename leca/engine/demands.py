"""What the grid must and must not say for one sentence. It grows with each search that fails."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from leca.engine.spelling import forms_of, pattern_of, patterns_in, spellable
from leca.languages import language_of
from leca.search.automaton import Pattern
from leca.terms.term import Request, Term
from leca.text.codec import Codec
from leca.text.words import first_present

#: Forcing one term may push out another. After this many searches, all are forced.
_SEARCHES_FOR_SOME = 3


class Demands:
    def __init__(self, request: Request, codec: Codec, forced: set[int], quoted: bool) -> None:
        """`forced` has indices of terms. With `quoted`, a term may follow an opening quote."""
        self._terms, self._avoid = list(request.terms), request.avoid
        self._codec, self._forced, self._quoted = codec, forced, quoted
        #: How many more times to say a term, whose place another has taken.
        self._extra: Counter[int] = Counter()
        self._bans = [ban for phrase in request.avoid for ban in self._ban_on(phrase)]
        self._grid_searches = 0

    def patterns(self) -> list[Pattern]:
        """For the next search, which this call counts."""
        self._grid_searches += 1
        # Terms that differ only in what the pipeline loses, such as case, need a place each.
        counts: Counter[Pattern] = Counter()
        caps: list[Pattern] = []
        counted = set()
        for index in sorted(self._forced):
            term = self._terms[index]
            counts[self._pattern(term)] += self._extra[index] + term.is_plain
            if term.is_plain or term.target in counted:
                continue
            # Any other term is needed once for itself, and once for each term that contains it: the
            # grid counts "Windows" in "Windows Server" too. A cap stops the longer one repeating.
            counted.add(term.target)
            holders = self._terms_containing(term, all)
            counts[self._pattern(term)] += len(holders)
            caps += (
                replace(self._pattern(longer), times=len(self._terms_containing(longer, any)) + 1)
                for longer in holders
                if set(longer.spellings).isdisjoint(term.spellings)
            )
        needed = [replace(pattern, times=times) for pattern, times in counts.items() if times]
        caps = [replace(cap, avoid=True, anywhere=True) for cap in caps]
        return list(dict.fromkeys([*needed, *caps, *self._bans]))

    def _terms_containing(
        self, term: Term, which: Callable[[Iterable[object]], bool]
    ) -> list[Term]:
        """The terms, `term` among them, of which `all` or `any` spellings have it inside."""
        anywhere = self._codec.unspaced
        return [
            other
            for other in self._terms
            if not other.is_plain
            and which(first_present(term.spellings, s, anywhere) for s in other.spellings)
        ]

    def _pattern(self, term: Term) -> Pattern:
        forms = forms_of(term, self._codec)
        allowed = [f for f in forms if not first_present(self._avoid, f, self._codec.unspaced)]
        return pattern_of(allowed, self._codec, self._quoted)

    def _ban_on(self, phrase: str) -> list[Pattern]:
        """Its likely forms and cases. What the model cannot spell, it cannot say."""
        codec = self._codec
        forms = [
            *language_of(codec.language).likely_forms(phrase),
            phrase.lower(),
            phrase.capitalize(),
        ]
        required = "\n".join(form for term in self._terms for form in forms_of(term, codec))
        if not codec.keeps_case:
            forms, required = [form.lower() for form in forms], required.lower()
        others = (form for form in forms if not first_present([form], required, codec.unspaced))
        banned = spellable([phrase, *others], codec)
        return (
            [replace(pattern_of(banned, codec, also_attached=True), avoid=True)] if banned else []
        )

    def require(self, missed: Collection[int], text: str) -> None:
        """Force the terms that `text` has missed, or mend why forcing them was not enough."""
        for index in missed:
            term = self._terms[index]
            lowercase = replace(term, capitalise=False)
            capitals = set(forms_of(term, self._codec)) - set(forms_of(lowercase, self._codec))
            if first_present(capitals, text, self._codec.unspaced):
                # The grid lets a capitalised form stand anywhere, but it counts only as first word.
                self._terms[index] = lowercase
            elif index in self._forced and self._grid_searches:
                self._extra[index] += 1
        self._forced.update(missed)
        if missed and self._grid_searches >= _SEARCHES_FOR_SOME:
            self._forced.update(range(len(self._terms)))

    def ban(self, words: Sequence[str], symbols: Sequence[int]) -> None:
        """Rule out the way in which `symbols` spell `words`: models find unforeseen ones."""
        if not self._grid_searches:  # The first bans have not been tried yet.
            return
        for word in words:
            self._bans += patterns_in(symbols, word, self._codec)

    def ban_sooner(self) -> None:
        """For when every hypothesis ran into a ban: it then acts before the word has ended."""
        self._bans += [replace(ban, anywhere=True) for ban in self._bans]
