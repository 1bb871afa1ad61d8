"""What the grid must and must not say for one sentence. It grows with each search that fails."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from leca.engine.spelling import forms_of, pattern_of, spellable
from leca.languages import language_of
from leca.search.automaton import Pattern
from leca.terms.term import Request, Term
from leca.text.codec import Codec
from leca.text.words import first_present

#: Forcing one term may push out another. After this many grids have failed, all are forced.
_FAILURES_FOR_ALL = 3


@dataclass(frozen=True)
class Demands:
    """Terms go by their index. A request's terms to avoid are always banned."""

    forced: frozenset[int] = frozenset()
    #: A term is forced once more for each time that it is here: another has taken its place.
    extra: tuple[int, ...] = ()
    #: The terms whose capitalised forms do not count.
    lowercase: frozenset[int] = frozenset()
    bans: tuple[Pattern, ...] = ()
    #: Whether a ban acts before its word has ended, for when every hypothesis ran into one.
    bans_sooner: bool = False
    #: How many grids have failed so far.
    failures: int = 0

    def patterns(self, request: Request, codec: Codec, quoted: bool) -> list[Pattern]:
        """With `quoted`, a term may follow an opening quote."""
        terms = [
            replace(term, capitalise=False) if index in self.lowercase else term
            for index, term in enumerate(request.terms)
        ]

        def pattern(term: Term) -> Pattern:
            forms = forms_of(term, codec)
            allowed = [f for f in forms if not first_present(request.avoid, f, codec.unspaced)]
            return pattern_of(allowed, codec, quoted)

        def containing(term: Term, which: Callable[[Iterable[object]], bool]) -> list[Term]:
            """The terms, `term` among them, of which `all` or `any` spellings have it inside."""
            return [
                other
                for other in terms
                if not other.is_plain
                and which(first_present(term.spellings, s, codec.unspaced) for s in other.spellings)
            ]

        # Terms that differ only in what the pipeline loses, such as case, need a place each.
        counts: Counter[Pattern] = Counter()
        caps: list[Pattern] = []
        counted = set()
        for index in sorted(self.forced):
            term = terms[index]
            counts[pattern(term)] += self.extra.count(index) + term.is_plain
            if term.is_plain or term.target in counted:
                continue
            # Any other term is needed once for itself, and once for each term that contains it: the
            # grid counts "Windows" in "Windows Server" too. A cap stops the longer one repeating.
            counted.add(term.target)
            holders = containing(term, all)
            counts[pattern(term)] += len(holders)
            caps += (
                replace(pattern(longer), times=len(containing(longer, any)) + 1)
                for longer in holders
                if set(longer.spellings).isdisjoint(term.spellings)
            )
        needed = [replace(each, times=times) for each, times in counts.items() if times]
        caps = [replace(cap, avoid=True, anywhere=True) for cap in caps]
        bans = [ban for phrase in request.avoid for ban in _ban_on(phrase, request.terms, codec)]
        bans = [replace(ban, anywhere=True) if self.bans_sooner else ban for ban in bans]
        return list(dict.fromkeys([*needed, *caps, *bans, *self.bans]))

    def requiring(
        self, missed: Collection[int], terms: Sequence[Term], text: str, codec: Codec, failed: bool
    ) -> Demands:
        """Force the terms that `text` has missed. If a grid has `failed` at that, mend why."""
        lowercase, extra, failures = set(self.lowercase), list(self.extra), self.failures + failed
        for index in sorted(missed):
            uncapitalised = forms_of(replace(terms[index], capitalise=False), codec)
            capitals = set(forms_of(terms[index], codec)).difference(uncapitalised)
            if index not in lowercase and first_present(capitals, text, codec.unspaced):
                # The grid lets a capitalised form stand anywhere, but it counts only as first word.
                lowercase.add(index)
            elif failed and index in self.forced:
                extra.append(index)
        more = range(len(terms)) if missed and failures >= _FAILURES_FOR_ALL else missed
        return replace(
            self,
            forced=self.forced.union(more),
            extra=tuple(extra),
            lowercase=frozenset(lowercase),
            failures=failures,
        )


def _ban_on(phrase: str, terms: Sequence[Term], codec: Codec) -> list[Pattern]:
    """Its forms and cases. What the model cannot spell, it cannot say."""
    forms = [*language_of(codec.language).all_forms(phrase), phrase.lower(), phrase.capitalize()]
    required = "\n".join(form for term in terms for form in forms_of(term, codec))
    if not codec.keeps_case:
        forms, required = [form.lower() for form in forms], required.lower()
    others = (form for form in forms if not first_present([form], required, codec.unspaced))
    banned = spellable([phrase, *others], codec)
    return [replace(pattern_of(banned, codec, also_attached=True), avoid=True)] if banned else []
