"""Translating, updating and checking a key-value file, whatever its format."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from leca.documents.formats.bilingual import Bitext, Gap, Pair
from leca.documents.formats.catalogue import Catalogue, Form
from leca.documents.formats.document import Fate, Outcome
from leca.documents.formats.key_merging import Merge, Slot
from leca.documents.formats.key_plurals import Wanted
from leca.documents.formats.key_tree import Filler, KeyFile
from leca.documents.formats.messages import has_prose, syntax_of
from leca.errors import InputError, LecaError
from leca.languages import language_of
from leca.terms.term import refuse_long
from leca.text.words import WORD

#: A translation in which this share of the messages are their sources is a copy, made for a start.
_COPY = 0.8


class KeyValues(Catalogue[str]):
    """`old` is the translation to update, and `previous` the source that it was made from."""

    def __init__(
        self,
        source: KeyFile,
        old: KeyFile | None,
        previous: KeyFile | None,
        fillers: Collection[Filler],
    ) -> None:
        super().__init__(source.languages)
        self._source, self._merge = source, _merge_of(source, old, previous, fillers)
        copies = [Filler(s.keys, s.wanted.node.text) for s in self._merge.kept if self._is_copy(s)]
        if len(copies) >= max(2, _COPY * len(self._merge.kept)) and self._are_foreign(copies):
            self._merge = Merge(source, old, previous, {*fillers, *copies})
        for slot in self._merge.kept:
            self._keep(slot)
        self._forms = [(slot, self._new_form(slot)) for slot in self._merge.new]
        self._pending = [[form] for _, form in self._forms]
        # A key may only have been renamed, or be nested now where it had dots.
        by_name = {_name(slot.keys): slot for slot in self._merge.new if not previous}
        for keys, old_node, earlier in self._merge.retired:
            if (moved := by_name.get(_name(keys))) and moved.keys != keys:
                earlier = moved.wanted
            if earlier and earlier.node.is_message and old_node.is_message:
                self.known.append(_pair(source, earlier, old_node.text))

    def orphans(self) -> dict[tuple[Hashable, ...], str]:
        """The old translations whose keys the source lacks."""
        retired = (each for each in self._merge.retired if each.old.is_message)
        return {each.keys: each.old.text for each in retired if not each.previous}

    def adopt(self, orphans: Mapping[tuple[Hashable, ...], str]) -> None:
        """Reuse those of other files for the same keys here."""
        slots = (slot for slot in self._merge.new if slot.keys in orphans)
        self.known += (_pair(self._source, slot.wanted, orphans[slot.keys]) for slot in slots)

    def _is_copy(self, slot: Slot) -> bool:
        node = slot.wanted.node
        if not (slot.old and slot.old.text == node.text):
            return False
        return has_prose(node.text, _pair(self._source, slot.wanted).syntax, self.languages)

    def _are_foreign(self, copies: Sequence[Filler]) -> bool:
        """Whether most have a word that the target's language lacks. German has "Status" too."""
        source, target = map(language_of, self.languages)
        foreign = (
            any(source.is_real_word(w) and not target.is_listed(w) for w in WORD.findall(copy.text))
            for copy in copies
        )
        return 2 * sum(foreign) > len(copies)

    def _keep(self, slot: Slot) -> None:
        assert slot.old
        pair = _pair(self._source, slot.wanted, slot.old.text)
        if self._is_copy(slot):
            self._unfinished.append(Outcome(Fate.UNCHANGED, pair.line, pair.source))
        else:
            self.kept += 1
            self.known += [pair] * slot.old.is_message

    def _new_form(self, slot: Slot) -> Form:
        pair = _pair(self._source, slot.wanted)
        try:
            refuse_long(pair.source)
        except LecaError as error:
            raise InputError(self._source.name, pair.line, f"{_name(slot.keys)}: {error}") from None
        count = slot.wanted.shown[1] if slot.wanted.shown else None
        return self._form(pair, self._source.pieces(slot.source), count)

    def write(self) -> str:
        self._finish()
        for slot, form in self._forms:
            slot.text = form.translation
            if slot.text is None:
                self.fillers.append(Filler(slot.keys, slot.source.text))
        output, content = self._merge.output, self._merge.written()
        if content != output.original:
            try:  # Such as a YAML alias whose anchor the old file lacks.
                type(output)(content, output.name, self.languages)
            except InputError as error:
                cause = f"cannot be updated, since the result {error.cause}"
                raise InputError(output.name, None, cause) from None
        self._remark_on(output)
        return content

    def _remark_on(self, output: KeyFile) -> None:
        new = {slot.keys: slot for slot in self._merge.new}
        for keys, old, _ in self._merge.retired:
            if (slot := new.get(keys)) and old.text in (slot.text, slot.wanted.node.text):
                continue
            self._retire(f"{output.name}: {_name(keys)}", old.text, is_replaced=bool(slot))
        for slot in self._merge.shifted:
            self.remarks.append(
                f"{output.name}: warning: the list {_name(slot.keys)} has changed its length. "
                "Check its order, or give --previous"
            )


def read_key_values(
    source: KeyFile, translation: KeyFile | None, fillers: Collection[Filler]
) -> Bitext:
    merge = _merge_of(source, translation, None, fillers)
    pairs, gaps = [], []
    for slot in merge.kept:
        if slot.old and slot.old.is_message:
            pair, shown = _pair(source, slot.wanted, slot.old.text), source.shown
            pair = pair._replace(source=shown(pair.source), target=shown(pair.target))
            plural = pair.plural and shown(pair.plural)
            pairs.append(pair._replace(line=merge.output.line(slot.old.head), plural=plural))
    for slot in merge.new:
        line, text = merge.output.line(slot.old.head) if slot.old else None, slot.wanted.node.text
        if slot.has_forms:
            gaps.append(Gap(line, "plural", f"the plural form {_name(slot.keys)} is missing", text))
        else:
            gaps.append(Gap(line, "missing", f"{_name(slot.keys)} has no translation", text))
    return Bitext(pairs, source.languages, gaps)


def _merge_of(
    source: KeyFile, old: KeyFile | None, previous: KeyFile | None, fillers: Collection[Filler]
) -> Merge:
    """A file that has only other keys is no translation of this source."""
    merge = Merge(source, old, previous, fillers)
    known = {slot.keys for slot in merge.new}
    is_related = any(each.previous or each.keys in known for each in merge.retired)
    has_fillers = any(each.keys in known for each in fillers)
    if old and merge.retired and not (merge.kept or is_related or has_fillers):
        raise InputError(old.name, None, f"has no message with a key of {source.name}")
    return merge


def _pair(file: KeyFile, wanted: Wanted, target: str = "") -> Pair:
    """Nothing in these formats says that a translation was reviewed."""
    node, syntax = wanted.node, syntax_of(file.format, wanted.node.flags)
    return Pair(
        file.line(node.head), node.text, target, True, wanted.plural, syntax, None, wanted.number
    )


def _name(keys: Iterable[Hashable]) -> str:
    return repr(".".join(str(key) for key in keys if key is not None))
