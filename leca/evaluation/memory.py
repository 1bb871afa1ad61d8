"""A translation memory: translations that exist, to be used again where they pass the checks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.messages.plurals import numbers_by_category
from leca.evaluation.findings import findings_in
from leca.terms.glossary import Glossary


class Memory:
    def __init__(self, languages: Languages, glossary: Glossary | None) -> None:
        self._languages, self._glossary = languages, glossary
        self._pairs: dict[tuple[str, int | None], list[Pair]] = defaultdict(list)
        self._found: dict[Pair, Pair | None] = {}

    def add(self, pairs: Iterable[Pair]) -> None:
        """Those that were added earlier are preferred."""
        for pair in pairs:
            self._pairs[pair.source.strip(), pair.number].append(pair)
        self._found.clear()

    def match(self, wanted: Pair | str) -> Pair | None:
        """`wanted` with a translation. One that was made for another context is a draft."""
        wanted = Pair(0, wanted, "") if isinstance(wanted, str) else wanted
        if not (candidates := self._candidates(wanted)):
            return None
        if (wanted := wanted._replace(line=0)) not in self._found:
            fitted = dict.fromkeys(_fitted(pair, wanted) for pair in candidates)
            best_first = sorted(fitted, key=lambda pair: pair.is_draft)
            self._found[wanted] = next(filter(self._passes, best_first), None)
        return self._found[wanted]

    def _candidates(self, wanted: Pair) -> list[Pair]:
        source = wanted.source.strip()
        found = self._pairs.get((source, wanted.number), [])
        # A memory without plural forms does not say which of several plurals it has.
        if wanted.number is not None and (wanted.number == 1 or self._has_one_plural()):
            found = found + self._pairs.get((source, None), [])
        return found

    def _has_one_plural(self) -> bool:
        return sum(map(bool, numbers_by_category(self._languages[1]).values())) <= 2

    def _passes(self, pair: Pair) -> bool:
        return not any(findings_in(pair, self._languages, self._glossary))


def _fitted(pair: Pair, wanted: Pair) -> Pair:
    """With the white space that `wanted` has at its ends."""
    source, target = wanted.source, pair.target
    if pair.source != source:
        before, _, after = source.partition(source.strip())
        target = before + target.strip() + after
    is_elsewhere = None not in (pair.context, wanted.context) and pair.context != wanted.context
    return wanted._replace(target=target, is_draft=pair.is_draft or is_elsewhere)
