"""A translation memory: translations that exist, to be used again where they pass the checks."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.messages.plurals import numbers_by_category
from leca.evaluation.findings import findings_in
from leca.terms.glossary import Glossary
from leca.terms.protected import Protected, protected_spans, tag_pairs
from leca.text.edits import Edited

#: A source, and for a plural form a number that takes it.
_Key = tuple[str, int | None]


class Memory:
    def __init__(self, languages: Languages, glossary: Glossary | None) -> None:
        self._languages, self._glossary = languages, glossary
        #: Each translation, with the contexts that it was made for.
        self._contexts: dict[Pair, set[str | None]] = {}
        self._pairs: dict[_Key, list[Pair]] = defaultdict(list)
        #: The first for each source with tags, whatever their names: each format has its own.
        self._by_shape: dict[_Key, Pair] = {}
        self._found: dict[Pair, Pair | None] = {}

    def add(self, pairs: Iterable[Pair]) -> None:
        """Those that were added earlier are preferred."""
        for each in pairs:
            pair = Pair(0, each.source, each.target, each.is_draft, number=each.number)
            if pair not in self._contexts:
                self._pairs[pair.source.strip(), pair.number].append(pair)
                if "<" in pair.source:
                    self._by_shape.setdefault((_shape(pair.source), pair.number), pair)
            self._contexts.setdefault(pair, set()).add(each.context)
        self._found.clear()

    def match(self, wanted: Pair | str) -> Pair | None:
        """`wanted` with a translation. One that was made for another context is a draft."""
        wanted = Pair(0, wanted, "") if isinstance(wanted, str) else wanted._replace(line=0)
        if wanted in self._found:
            return self._found[wanted]
        if not (fitted := dict.fromkeys(self._candidates(wanted))):
            return None
        best_first = sorted(fitted, key=lambda pair: pair.is_draft)
        self._found[wanted] = found = next(filter(self._passes, best_first), None)
        return found

    def _candidates(self, wanted: Pair) -> Iterator[Pair]:
        source = wanted.source.strip()
        found = self._pairs.get((source, wanted.number), [])
        # A memory without plural forms does not say which of several plurals it has.
        if wanted.number is not None and (wanted.number == 1 or self._has_one_plural()):
            found = found + self._pairs.get((source, None), [])
        for pair in found:
            yield _fitted(pair, wanted, self._contexts[pair])
        if "<" in source and (similar := self._by_shape.get((_shape(source), wanted.number))):
            yield _fitted(_retagged(similar, source), wanted, self._contexts[similar])

    def _has_one_plural(self) -> bool:
        return sum(map(bool, numbers_by_category(self._languages[1]).values())) <= 2

    def _passes(self, pair: Pair) -> bool:
        return not any(findings_in(pair, self._languages, self._glossary))


def _elements(text: str) -> list[list[Protected]]:
    """The two tags of each pair, and each empty element. A plural form's example is neither."""
    spans = protected_spans(text)
    ends = tag_pairs(spans)
    return [
        [span, spans[ends[index]]] if index in ends else [span]
        for index, span in enumerate(spans)
        if (index in ends and ' n="' not in span.text)
        or (span.kind == "tag" and span.text.endswith("/>"))
    ]


def _shape(text: str) -> str:
    edits = (
        (tag.start, tag.end, f"\0{len(tags)}{side}")
        for tags in _elements(text)
        for side, tag in enumerate(tags)
    )
    return Edited(text, sorted(edits)).text.strip()


def _retagged(pair: Pair, source: str) -> Pair:
    """With the tags of `source`. Twins may have changed places, so a pair with any is a draft."""
    new: dict[str, deque[list[Protected]]] = defaultdict(deque)
    for old, own in zip(_elements(pair.source), _elements(source), strict=True):
        new[old[0].text].append(own)
    edits = []
    for tags in _elements(pair.target):
        if queue := new.get(tags[0].text):
            edits += [(a.start, a.end, b.text) for a, b in zip(tags, queue[0], strict=False)]
            queue.rotate(-1)
    has_twins = any(len(queue) > 1 for queue in new.values())
    target = Edited(pair.target, sorted(edits)).text.strip()
    return pair._replace(source=source, target=target, is_draft=pair.is_draft or has_twins)


def _fitted(pair: Pair, wanted: Pair, contexts: set[str | None]) -> Pair:
    """With the white space that `wanted` has at its ends."""
    source, target = wanted.source, pair.target
    if pair.source != source:
        before, _, after = source.partition(source.strip())
        target = before + target.strip() + after
    is_elsewhere = wanted.context is not None and contexts.isdisjoint((None, wanted.context))
    return wanted._replace(target=target, is_draft=pair.is_draft or is_elsewhere)
