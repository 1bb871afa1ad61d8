"""One language's text to symbols and back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from leca.errors import LecaError
from leca.text.subwords import CONTINUES, SentencePiece, Subwords, byte_pieces
from leca.text.term_forms import closed_up_to_quotes, finished_around
from leca.text.tokenizers import Tokenizer
from leca.text.vocabulary import UNK, Vocabulary
from leca.text.words import is_unspaced, is_unspaced_script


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
        return "<0xFF>" in self.vocabulary.index

    @cached_property
    def surfaces(self) -> list[bytes]:
        """What each symbol adds to the text, with its space. Special symbols add nothing."""
        return [
            self.subwords.surface(symbol) if self.vocabulary.is_text(id_) else b""
            for id_, symbol in enumerate(self.vocabulary.symbols)
        ]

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
        return self._cut(text, attached)

    def _cut(self, text: str, attached: bool, continued: bool = False) -> list[int]:
        """With `continued`, the last word goes on after `text`."""
        pieces = self.subwords.encode(text, attached)
        if self.subwords.marks_starts:
            ids = self.vocabulary.ids(pieces)
            if self.spells_everything and not all(map(self._is_known, ids)):
                pairs = zip(pieces, ids, strict=True)
                spelled = ([id_] if self._is_known(id_) else self._letters(p) for p, id_ in pairs)
                return [id_ for symbols in spelled for id_ in symbols]
            return ids
        if continued and pieces:
            pieces[-1] += CONTINUES
        return self.vocabulary.ids(self._with_unknown_as_letters(pieces))

    def _is_known(self, id_: int) -> bool:
        return UNK < id_ < self.vocabulary.stock_size

    def _letters(self, piece: str) -> list[int]:
        """A SentencePiece piece letter by letter, and in bytes where a letter has no symbol."""
        known = self.vocabulary.index
        return [known[p] for c in piece for p in ([c] if c in known else byte_pieces(c))]

    def _with_unknown_as_letters(self, pieces: Iterable[str]) -> Iterable[str]:
        for piece in pieces:
            if piece in self.vocabulary.index:
                yield piece
                continue
            text = piece.removesuffix(CONTINUES)
            yield from (letter + CONTINUES for letter in text[:-1])
            yield piece[len(text) - 1 :]

    def encode_term(self, term: str) -> list[int]:
        """Cut a term as it would be inside a sentence, or refuse one that cannot be spelled."""
        attached = self.unspaced and self.tokenizer.name == "none" and is_unspaced_script(term[:1])
        ids = self.encode_phrase(self.tokenizer.tokenize(term), attached=attached)
        spelled, wanted = ("".join(text.split()) for text in (self.join(ids), term))
        if UNK in ids or (
            spelled != wanted and (self.keeps_case or spelled.casefold() != wanted.casefold())
        ):
            unknown = [c for c in term if not c.isspace() and UNK in self.encode_phrase(c)]
            detail = f": it has no {unknown[0]!r}" if unknown else ""
            raise LecaError(f"the model's vocabulary cannot spell the term {term!r}{detail}")
        return ids

    def join(self, ids: Iterable[int]) -> str:
        """The text that the symbols spell, still tokenized."""
        return self._trimmed(self._spelled(ids))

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
