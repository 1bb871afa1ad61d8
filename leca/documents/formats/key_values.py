"""Translating, updating and checking a key-value file, whatever its format."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from leca.documents.formats.bilingual import Bitext, Gap, Pair
from leca.documents.formats.catalogue import Catalogue, Form
from leca.documents.formats.document import Fate, Outcome
from leca.documents.formats.key_merging import Merge, Slot
from leca.documents.formats.key_plurals import Wanted
from leca.documents.formats.key_tree import KeyFile
from leca.documents.formats.messages import has_prose, syntax_of
from leca.errors import InputError, LecaError
from leca.terms.term import refuse_long

#: A translation in which this share of the messages are their sources is a copy, made for a start.
_COPY = 0.8


class KeyValues(Catalogue):
    """`old` is the translation to update, and `previous` the source that it was made from."""

    def __init__(
        self, source: KeyFile, old: KeyFile | None = None, previous: KeyFile | None = None
    ) -> None:
        super().__init__(source.languages)
        self._source, self._merge = source, _merge_of(source, old, previous)
        copies = sum(map(self._is_copy, self._merge.kept))
        if copies >= max(2, _COPY * len(self._merge.kept)):
            self._merge = Merge(source, old, previous, drops_copies=True)
        for slot in self._merge.kept:
            self._keep(slot)
        self._forms = [(slot, self._new_form(slot)) for slot in self._merge.new]
        self._pending = [[form] for _, form in self._forms]
        for _, old_node, earlier in self._merge.retired:
            if earlier and earlier.node.is_message:  # Its key may only have been renamed.
                self.known.append(_pair(source, earlier, old_node.text))

    def _is_copy(self, slot: Slot) -> bool:
        node = slot.wanted.node
        if not (slot.old and slot.old.text == node.text):
            return False
        return has_prose(node.text, _pair(self._source, slot.wanted).syntax, self.languages)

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
        node, count = slot.wanted.shown or (slot.wanted.node, None)
        return self._form(pair, self._source.pieces(node), count)

    def write(self) -> str:
        self._finish()
        for slot, form in self._forms:
            slot.text = form.translation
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
        """These formats have no place for an old translation, so it is at least shown."""
        new = {slot.keys: slot for slot in self._merge.new}
        for keys, old, _ in self._merge.retired:
            if (slot := new.get(keys)) and old.text in (slot.text, slot.wanted.node.text):
                continue
            if not slot:
                self._unfinished.append(Outcome(Fate.REMOVED, None, old.text))
            cause = "has a new source" if slot else "is no longer in the source"
            self.remarks.append(f"{output.name}: {_name(keys)} {cause}; it was {old.text!r}")
        for slot in self._merge.shifted:
            self.remarks.append(
                f"{output.name}: warning: the list {_name(slot.keys)} has changed its length. "
                "Check its order, or give --previous"
            )


def read_key_values(source: KeyFile, translation: KeyFile | None) -> Bitext:
    merge = _merge_of(source, translation, None)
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


def _merge_of(source: KeyFile, old: KeyFile | None, previous: KeyFile | None) -> Merge:
    """A file that has only other keys is no translation of this source."""
    merge = Merge(source, old, previous)
    known = {slot.keys for slot in merge.new}
    is_related = (each.previous or each.keys in known for each in merge.retired)
    if old and merge.retired and not merge.kept and not any(is_related):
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
