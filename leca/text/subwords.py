"""Cutting text into pieces and joining them again.

No piece holds white space, at which fairseq would split it, and text never yields a
special symbol: a typed ``<sep>``, ``@@`` or ``▁`` comes back as it went in.
"""

from __future__ import annotations

import io
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from functools import cached_property
from typing import Any

from leca.errors import LecaError
from leca.text.vocabulary import SPECIAL_SYMBOLS, UNK_SYMBOL

WORD_START = "▁"
CONTINUES = "@@"
_BYTE_PIECE = re.compile("<0x([0-9A-F]{2})>")
# Characters that SentencePiece or fairseq would take for a space, and control characters.
_SPELLED_AS_BYTES = re.compile(r"([^\S ]|[▁\x00-\x1f\x7f])")


#: The characters that get a symbol of their own where a public model lacks them. Any other is
#: spelled in bytes. Stored adapters rely on this list and its order.
ADDED_CHARACTERS = "".join(map(chr, (*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100))))
ADDED_CHARACTERS += "ŒœŸẞ‘’‚“”„‹›–—…•€™‰→"
#: Begins the names of a public model's symbols that are no text, such as its language codes.
NOT_TEXT = "<leca:"
_STAND_IN = "\ue000"  # For private use: no model knows it, and normalising leaves it alone.
_STAND_IN_BYTES = "<0xEE> <0x80> <0x80>"


def byte_pieces(text: str) -> list[str]:
    return [f"<0x{byte:02X}>" for byte in text.encode()]


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise LecaError(f"{text!r} holds a lone surrogate, which is not Unicode text") from None


class Subwords(ABC):
    """One way of cutting text. `model` is all that has to be stored."""

    name: str
    file_name: str
    #: Whether a piece carries the space before it (``▁x``) or after it (no ``@@``).
    marks_starts: bool

    def __init__(self, model: bytes) -> None:
        self.model = model

    def __reduce__(self) -> tuple[type[Subwords], tuple[bytes]]:
        return type(self), (self.model,)

    @property
    def has_bytes(self) -> bool:
        """Whether a piece such as ``<0xFF>`` stands for one byte."""
        return self.marks_starts

    @abstractmethod
    def encode(self, text: str, attached: bool = False) -> list[str]:
        """Cut `text`. With `attached`, it follows earlier text with no space between."""

    def surface(self, piece: str) -> bytes:
        """What a piece adds to the text, with its space."""
        if self.has_bytes and (byte := _BYTE_PIECE.fullmatch(piece)):
            return bytes.fromhex(byte.group(1))
        if self.marks_starts:
            return piece.replace(WORD_START, " ").encode()
        if piece.endswith(CONTINUES) and piece != CONTINUES:
            return piece.removesuffix(CONTINUES).encode()
        return piece.encode() + b" "


class SentencePiece(Subwords):
    """A unigram model with byte fallback and no normalisation, so it spells every string."""

    name = "sentencepiece"
    file_name = "sentencepiece.model"
    marks_starts = True

    @classmethod
    def learn(cls, lines: Sequence[str], size: int, workers: int) -> tuple[Subwords, list[str]]:
        """Learn at most `size` pieces. Returns the model and its pieces."""
        import sentencepiece

        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(" " + _SPELLED_AS_BYTES.sub(" ", line) for line in lines),
                model_writer=model,
                vocab_size=size + 1,  # Its own <unk> is not a piece of ours.
                hard_vocab_limit=False,
                byte_fallback=True,
                character_coverage=0.9999,
                split_digits=True,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                add_dummy_prefix=False,
                bos_id=-1,
                eos_id=-1,
                num_threads=workers,
                minloglevel=2,
            )
        except RuntimeError as error:
            needed = re.search(r"required_chars\. \d+ vs (\d+)", str(error))
            if needed is None:
                raise LecaError(f"SentencePiece could not learn from this text: {error}") from None
            least = int(needed.group(1)) + len(SPECIAL_SYMBOLS)
            raise LecaError(f"this text needs a --vocab-size of at least {least}") from None
        learned = cls(model.getvalue())
        engine = learned._engine
        return learned, [engine.id_to_piece(id_) for id_ in range(1, len(engine))]

    @cached_property
    def _engine(self) -> Any:
        import sentencepiece

        try:
            return sentencepiece.SentencePieceProcessor(model_proto=self.model)
        except RuntimeError:
            raise LecaError(f"{self.file_name} is damaged: not a SentencePiece model") from None

    @cached_property
    def _adds_space(self) -> bool:
        """Models from stock ``spm_train`` put the first space there themselves."""
        return bool(self._engine.encode("a", out_type=str)[0].startswith(WORD_START))

    def encode(self, text: str, attached: bool = False) -> list[str]:
        _utf8(text)
        if self._adds_space:
            return list(self._engine.encode(text, out_type=str))
        pieces: list[str] = []
        spaced = text if attached or not text else " " + text
        for index, part in enumerate(_SPELLED_AS_BYTES.split(spaced)):
            if index % 2:
                pieces += byte_pieces(part)
            else:
                pieces += self._engine.encode(part, out_type=str)
        return pieces


class PublicSentencePiece(SentencePiece):
    """A public model's own SentencePiece model, which normalises text and has unknown letters.

    An unknown letter comes back as itself, for the codec to spell with the symbols that we add.
    """

    name = "public-sentencepiece"

    @cached_property
    def _held_back(self) -> re.Pattern[str]:
        """The characters that we have a symbol for, and that normalising would lose: ², ™, …"""
        lost = (c for c in ADDED_CHARACTERS if c not in "".join(self._pieces(c)))
        return re.compile(f"[{re.escape(''.join(lost))}{WORD_START}{_STAND_IN}]")

    def _pieces(self, text: str) -> list[str]:
        spaced = " ".join(self._engine.encode(text, out_type=str))
        # A model with byte fallback has spelled the stand-in out.
        return spaced.replace(_STAND_IN_BYTES, _STAND_IN).split(" ") if spaced else []

    def encode(self, text: str, attached: bool = False) -> list[str]:
        _utf8(text)
        # The model puts a space before the text, so a stand-in takes that space away with it.
        text = _STAND_IN * attached + text
        held = [""] * attached + self._held_back.findall(text)[attached:]
        originals = iter(held)
        pieces: list[str] = []
        for piece in self._pieces(self._held_back.sub(_STAND_IN, text)):
            if _STAND_IN not in piece:
                pieces.append(piece)
                continue
            for letter in (next(originals) if c == _STAND_IN else c for c in piece):
                pieces += byte_pieces(letter) if letter in ("", WORD_START) else [letter]
        return pieces[1:] if attached and pieces[:1] == [WORD_START] else pieces

    def surface(self, piece: str) -> bytes:
        return b"" if piece.startswith(NOT_TEXT) else super().surface(piece)


class BytePairs(Subwords):
    """The BPE of subword-nmt or fastBPE: ``@@`` ends every piece of a word but the last."""

    name = "subword-nmt"
    file_name = "bpe.codes"
    marks_starts = False

    @classmethod
    def learn(cls, lines: Sequence[str], size: int, workers: int) -> tuple[Subwords, list[str]]:
        """Learn `size` merges. Returns the model and the pieces that it cuts `lines` into."""
        from subword_nmt.learn_bpe import learn_bpe

        words = Counter(word for line in lines for word in line.split())
        codes = io.StringIO()
        if any(len(word) > 1 for word in words):
            with redirect_stderr(io.StringIO()):
                learn_bpe([f"{word} {n}" for word, n in words.items()], codes, size, is_dict=True)
        if codes.getvalue().count("\n") < 2:
            raise LecaError("this text is too short for BPE: no pair of letters occurs twice")
        learned = cls(codes.getvalue().encode())
        pieces: Counter[str] = Counter()
        for word, count in words.items():
            for piece in learned.encode(word):
                pieces[piece] += count
        # Every character in both forms, so that new words can be spelled letter by letter.
        for character in sorted(set("".join(words))):
            pieces.update({character: 0, character + CONTINUES: 0})
        return learned, [piece for piece, _ in pieces.most_common()]

    @cached_property
    def _engine(self) -> Any:
        from subword_nmt.apply_bpe import BPE

        try:
            with redirect_stderr(io.StringIO()):
                return BPE(io.StringIO(self._codes()))
        except (SystemExit, ValueError):
            raise LecaError(f"{self.file_name} is damaged: not a list of BPE merges") from None

    def _codes(self) -> str:
        """fastBPE's codes are subword-nmt's second version, with a count after each merge."""
        codes = self.model.decode()
        is_counted = len(codes.partition("\n")[0].strip().split(" ")) == 3
        return _second_version(codes) if is_counted else codes

    def encode(self, text: str, attached: bool = False) -> list[str]:
        _utf8(text)
        pieces: list[str] = []
        for word in text.split():
            *inner, last = self._engine.segment_tokens([word])
            if last in SPECIAL_SYMBOLS or last.endswith(CONTINUES):
                inner, last = [*inner, last[:-1] + CONTINUES], last[-1]
            pieces += (*inner, last)
        return pieces


def _second_version(codes: str) -> str:
    merges = (line.split(" ")[:2] for line in codes.split("\n") if not line.startswith("#version:"))
    return "#version: 0.2\n" + "\n".join(map(" ".join, merges))


class PublicBytePairs(BytePairs):
    """A public model's merges. Its vocabulary has our bytes, of which ``<0x20>`` ends a word."""

    name = "public-bpe"
    has_bytes = True

    def _codes(self) -> str:
        return _second_version(self.model.decode())

    def surface(self, piece: str) -> bytes:
        return b"" if piece.startswith(NOT_TEXT) else super().surface(piece)


class LongestMatch(Subwords):
    """Cuts text into the longest pieces of a dictionary whose subword model is not at hand."""

    name = "longest-match"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self._pieces = set(model.decode().split("\n")) - SPECIAL_SYMBOLS
        self._longest = max(map(len, self._pieces), default=0)
        starts = sum(piece.startswith(WORD_START) for piece in self._pieces)
        self.marks_starts = starts > sum(piece.endswith(CONTINUES) for piece in self._pieces)

    @classmethod
    def of(cls, pieces: Iterable[str]) -> LongestMatch:
        return cls("\n".join(pieces).encode())

    def encode(self, text: str, attached: bool = False) -> list[str]:
        _utf8(text)
        pieces: list[str] = []
        for index, word in enumerate(text.split()):
            starts = self.marks_starts and (index > 0 or not attached)
            pieces += self._cut(WORD_START + word if starts else word)
        return pieces

    def _cut(self, word: str) -> list[str]:
        # Filled from the right, so a long piece is taken only if the rest can be spelled.
        rest: dict[int, list[str]] = {len(word): []}
        for start in reversed(range(len(word))):
            for end in range(min(len(word), start + self._longest), start, -1):
                inner = end < len(word) and not self.marks_starts
                piece = word[start:end] + (CONTINUES if inner else "")
                if piece in self._pieces and end in rest:
                    rest[start] = [piece, *rest[end]]
                    break
        return rest.get(0, [UNK_SYMBOL])


SUBWORDS: dict[str, type[Subwords]] = {
    cls.name: cls
    for cls in (SentencePiece, PublicSentencePiece, BytePairs, PublicBytePairs, LongestMatch)
}
