"""One language's text to symbols and back."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from leca.errors import LecaError
from leca.text.subwords import CONTINUES, WORD_START, SentencePiece, Subwords, byte_pieces
from leca.text.term_forms import closed_up_to_quotes, finished_around
from leca.text.tokenizers import Tokenizer
from leca.text.vocabulary import UNK, UNK_SYMBOL, Vocabulary
from leca.text.words import is_unspaced, is_unspaced_script

_TERMS_KEPT = 2**13


@dataclass(frozen=True)
class Codec:
    """Keeps text in its own case. `leca.text.case_codecs` has the other ways."""

    tokenizer: Tokenizer
    subwords: Subwords
    vocabulary: Vocabulary

    #: Whether the symbols hold the text's case in full.
    keeps_case: ClassVar[bool] = True

    @property
    def language(self) -> str:
        return self.tokenizer.language

    @property
    def unspaced(self) -> bool:
        """Whether a term may stand anywhere, rather than between word boundaries."""
        return is_unspaced(self.language)

    @property
    def spells_everything(self) -> bool:
        """Whether there is a symbol for each byte, so that no text needs ``<unk>``."""
        return self.subwords.has_bytes and "<0xFF>" in self.vocabulary.index

    @cached_property
    def surfaces(self) -> list[bytes]:
        """What each symbol adds to the text, with its space. Special symbols add nothing."""
        return [
            self.subwords.surface(symbol) if self.vocabulary.is_text(id_) else b""
            for id_, symbol in enumerate(self.vocabulary.symbols)
        ]

    def beginning_with(self, text: str) -> list[int]:
        """The symbols whose surfaces do."""
        wanted, ordered, key = text.encode(), self._by_surface, self.surfaces.__getitem__
        # No text has the byte 255, so nothing that begins with `wanted` sorts behind this.
        first, last = (bisect_left(ordered, end, key=key) for end in (wanted, wanted + b"\xff"))
        return sorted(ordered[first:last])

    @cached_property
    def _by_surface(self) -> list[int]:
        return sorted(range(len(self.surfaces)), key=self.surfaces.__getitem__)

    @property
    def markers_before(self) -> Sequence[int]:
        """The symbols that change the case of what follows them."""
        return ()

    @property
    def markers_after(self) -> Sequence[int]:
        """The symbols that change the case of what precedes them."""
        return ()

    def encode(self, text: str) -> list[int]:
        return self.encode_tokenized(self.tokenizer.tokenize(text))

    def encode_tokenized(self, sentence: str) -> list[int]:
        return self.encode_phrase(sentence)

    def encode_phrase(self, text: str, attached: bool = False) -> list[int]:
        """Encode tokenized text from inside a sentence. With `attached`, no space precedes it."""
        return self._cut(self.tokenizer.escape(text), attached)

    def _cut(self, text: str, attached: bool, continued: bool = False) -> list[int]:
        """With `continued`, the last word goes on after `text`."""
        pieces = self.subwords.encode(text, attached)
        if continued and pieces and not self.subwords.marks_starts:
            pieces[-1] += CONTINUES
        ids = self.vocabulary.ids(pieces)
        if all(map(self._is_known, ids)):
            return ids
        pairs = zip(pieces, ids, strict=True)
        spelled = ([id_] if self._is_known(id_) else self._unknown(p) for p, id_ in pairs)
        return [id_ for symbols in spelled for id_ in symbols]

    def _is_known(self, id_: int) -> bool:
        return UNK < id_ < self.vocabulary.stock_size

    def _unknown(self, piece: str) -> list[int]:
        """Spell out a piece that the vocabulary lacks."""
        if piece == UNK_SYMBOL and not self.spells_everything:
            return [UNK]
        if self.subwords.marks_starts:
            return (
                self._letters(piece.replace(WORD_START, " ")) if self.spells_everything else [UNK]
            )
        text = piece.removesuffix(CONTINUES)
        return self._letters(text if text != piece else text + " ")

    def _letters(self, text: str) -> list[int]:
        """`text` with its spaces, letter by letter, and in bytes where a letter has no symbol."""
        if self.subwords.marks_starts:
            letters = [(c, WORD_START if c == " " else c) for c in text]
        else:  # A word's last letter carries the space after it.
            parts = re.findall("(?s). ?", text)
            letters = [(part, part[0] if part[1:] else part + CONTINUES) for part in parts]
        ids: list[int] = []
        for letter, piece in letters:
            id_ = self.vocabulary.index.get(piece, UNK)
            if self.spells_everything and self.surfaces[id_] != letter.encode():
                ids += self.vocabulary.ids(byte_pieces(letter))
            else:
                ids.append(id_)
        return ids

    def encode_term(self, term: str) -> list[int]:
        """Cut a term as it would be inside a sentence, or refuse one that cannot be spelled."""
        if (ids := self._terms.get(term)) is None:
            if len(self._terms) >= _TERMS_KEPT:
                self._terms.clear()
            ids = self._terms[term] = self._encoded_term(term)
        return list(ids)

    @cached_property
    def _terms(self) -> dict[str, list[int]]:
        """A sentence's searches and checks ask for each term several times."""
        return {}

    def _encoded_term(self, term: str) -> list[int]:
        text = self.tokenizer.unescape(term)  # Terms for stock data may be written as it is.
        attached = self.unspaced and self.tokenizer.name == "none" and is_unspaced_script(text[:1])
        ids = self.encode_phrase(self.tokenizer.tokenize(text), attached=attached)
        if self.spells(ids, text):
            return ids
        if self.spells_everything:
            words = enumerate(text.split())
            ids = [id_ for i, word in words for id_ in self._unchanged(word, attached and not i)]
        if not self.spells(ids, text):
            unknown = [c for c in text if not c.isspace() and UNK in self.encode_phrase(c)]
            detail = f": it has no {unknown[0]!r}" if unknown else ""
            raise LecaError(f"the model's vocabulary cannot spell the term {term!r}{detail}")
        return ids

    def _unchanged(self, word: str, attached: bool) -> list[int]:
        """Letter by letter if normalising would change the word, as it does ``ﬁ`` to ``fi``."""
        ids = self.encode_phrase(self.tokenizer.tokenize(word), attached)
        if self.spells(ids, word):
            return ids
        return self._letters(
            " " * (not attached) + word if self.subwords.marks_starts else word + " "
        )

    def spells(self, ids: Sequence[int], text: str) -> bool:
        """Apart from spaces, and from any case that the codec drops: `decode` restores both."""
        spelled, wanted = ("".join(side.split()) for side in (self.join(ids), text))
        return UNK not in ids and (
            spelled == wanted or (not self.keeps_case and spelled.casefold() == wanted.casefold())
        )

    def join(self, ids: Iterable[int]) -> str:
        """The text that the symbols spell, still tokenized."""
        return self.tokenizer.unescape(self._trimmed(self._spelled(ids)))

    def _spelled(self, ids: Iterable[int]) -> str:
        return b"".join([self.surfaces[id_] for id_ in ids]).decode(errors="replace")

    def _trimmed(self, text: str) -> str:
        return text.removeprefix(" ") if self.subwords.marks_starts else text.removesuffix(" ")

    def finish(self, joined: str) -> str:
        return self.tokenizer.detokenize(joined)

    def decode(self, ids: Iterable[int], terms: Sequence[str] = ()) -> str:
        """The final text. Any of `terms` in it is spaced and cased as given."""
        text = self.join(ids)
        exact = self.keeps_case and self.subwords.name == SentencePiece.name
        if not (exact and self.tokenizer.name == "none"):
            spelled = [(term, self.join(self.encode_term(term))) for term in terms]
            text = finished_around(text, spelled, self.finish, self.unspaced)
        return closed_up_to_quotes(text, terms)
