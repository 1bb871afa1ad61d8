"""A codec for each way of storing case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from case_nmt.casing import MARKERS, Case, recased, recased_at_end, segments
from case_nmt.methods import SCHEMES, is_lossless
from case_nmt.rules import CaseRules, detruecase
from leca.text.codec import Codec


class LowerCodec(Codec):
    keeps_case = False

    def encode_phrase(self, text: str, attached: bool = False) -> list[int]:
        return self._cut(text.lower(), attached)


@dataclass(frozen=True)
class RestoringCodec(LowerCodec):
    rules: CaseRules

    def finish(self, joined: str) -> str:
        return super().finish(self.rules.restore(joined))


@dataclass(frozen=True)
class TruecaseCodec(Codec):
    rules: CaseRules
    keeps_case: ClassVar[bool] = False

    def encode_tokenized(self, sentence: str) -> list[int]:
        return self.encode_phrase(self.rules.truecase(sentence))

    def finish(self, joined: str) -> str:
        return super().finish(detruecase(joined))


class _SegmentCodec(Codec):
    def _segments(self, text: str, attached: bool) -> Iterator[tuple[str, Case, bool, bool]]:
        """Each segment with its case, and whether it is attached to the one before and after."""
        parts = segments(text, markers_follow=bool(self.markers_after))
        for index, (part, case) in enumerate(parts):
            last = index == len(parts) - 1
            # The space before a word belongs to the word's first piece.
            spaced = not last and part.endswith(" ")
            continued = not (last or part[-1].isspace() or parts[index + 1][0][0].isspace())
            if body := part[:-1] if spaced else part:
                yield body, case, attached, continued
            elif index == 0 and not attached:
                yield " ", case, True, False  # The text itself begins with a space.
            attached = not spaced


class MarkerCodec(_SegmentCodec):
    """LCT: ``<ca>`` or ``<ab>`` goes before a word's first subword."""

    @cached_property
    def _marker_ids(self) -> dict[Case, int]:
        return {case: self.vocabulary.index[marker] for case, marker in MARKERS.items()}

    @property
    def markers_before(self) -> Sequence[int]:
        return tuple(self._marker_ids.values())

    def encode_phrase(self, text: str, attached: bool = False) -> list[int]:
        ids: list[int] = []
        for part, case, *joints in self._segments(text, attached):
            pieces, marker = self._cut(part, *joints), [self._marker_ids[case]] if case else []
            ids += pieces + marker if self.markers_after else marker + pieces
        return ids

    def join(self, ids: Iterable[int]) -> str:
        """A marker with no letter to act on does nothing."""
        cases = {id_: case for case, id_ in self._marker_ids.items()}
        between: list[list[int]] = [[]]
        found = []
        for id_ in ids:
            if id_ in cases:
                found.append(cases[id_])
                between.append([])
            else:
                between[-1].append(id_)
        texts = map(self._spelled, between)
        if self.markers_after:
            return self._trimmed("".join(map(recased_at_end, texts, [*found, Case.LOWER])))
        return self._trimmed("".join(map(recased, texts, [Case.LOWER, *found])))


class RightMarkerCodec(MarkerCodec):
    """RCT: the marker goes after the word's last subword."""

    @property
    def markers_before(self) -> Sequence[int]:
        return ()

    @property
    def markers_after(self) -> Sequence[int]:
        return tuple(self._marker_ids.values())


class LabelCodec(_SegmentCodec):
    """A symbol is ``case × vocabulary size + token``, and the case is that of the piece itself."""

    @cached_property
    def surfaces(self) -> list[bytes]:
        plain = Codec(self.tokenizer, self.subwords, self.vocabulary).surfaces
        texts = [surface.decode(errors="surrogateescape") for surface in plain]
        return [
            recased(text, case).encode(errors="surrogateescape") for case in Case for text in texts
        ]

    def encode_phrase(self, text: str, attached: bool = False) -> list[int]:
        symbols: list[int] = []
        for part, case, *joints in self._segments(text, attached):
            ids = self._cut(part, *joints)
            if case:
                ids, wanted = self._labelled(ids, case), recased(part, case)
                if self._spelled(ids).strip(" ") != wanted:  # A byte of a letter has no case.
                    ids = self._cut(wanted, *joints)
            symbols += ids
        return symbols

    def _labelled(self, ids: list[int], case: Case) -> list[int]:
        size, symbols = len(self.vocabulary), []
        for id_ in ids:
            surface = self.surfaces[id_ + case * size]
            # The lowest label that spells the same: one letter is capitalised, not in capitals.
            symbols.append(
                next(s for s in range(id_, 3 * size, size) if self.surfaces[s] == surface)
            )
            if case == Case.CAPITALISED and surface.strip():
                case = Case.LOWER
        return symbols


_LOSSLESS: dict[str, type[Codec]] = {
    "cased": Codec,
    "markers before": MarkerCodec,
    "markers after": RightMarkerCodec,
    "labels": LabelCodec,
}


@dataclass(frozen=True)
class Casing:
    """A case method, with what was learned for it."""

    method: str = "none"
    #: Whether the source keeps its case, where the method would lowercase it.
    source_case: bool = False
    rules: CaseRules | None = None

    @property
    def lowers_source(self) -> bool:
        return self.method not in ("none", "tc") and not self.source_case

    def source_codec(self, plain: Codec) -> Codec:
        kind = LowerCodec if self.lowers_source else _LOSSLESS.get(SCHEMES[self.method], Codec)
        return kind(plain.tokenizer, plain.subwords, plain.vocabulary)

    def target_codec(self, plain: Codec) -> Codec:
        parts = plain.tokenizer, plain.subwords, plain.vocabulary
        if self.rules is not None and self.method in ("tc", "nrc"):
            return (TruecaseCodec if self.method == "tc" else RestoringCodec)(*parts, self.rules)
        return _LOSSLESS.get(SCHEMES[self.method], LowerCodec)(*parts)

    def as_cut(self, source: str, target: str) -> tuple[str, str]:
        """A pair as the subword model will see it."""

        def folded(text: str) -> str:
            return "".join(part for part, _ in segments(text, self.method == "rct"))

        folds = self.method != "none" and is_lossless(self.method)
        source = source.lower() if self.lowers_source else folded(source) if folds else source
        if self.rules is not None:
            return source, self.rules.truecase(target) if self.method == "tc" else target.lower()
        return source, folded(target) if folds else target
