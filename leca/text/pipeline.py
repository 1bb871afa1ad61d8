"""The way from raw text to token ids and back, stored with prepared data and with models."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from leca.errors import InputError, LecaError
from leca.text.files import read_versioned_json, write_json
from leca.text.subwords import CONTINUES, SUBWORDS, BytePairs, LongestMatch, SentencePiece, Subwords
from leca.text.tokenizers import Tokenizer, make_tokenizer
from leca.text.vocabulary import UNK, Vocabulary
from leca.text.words import is_chinese, is_han, occurrences

FORMAT_VERSION = 1
SETTINGS_FILE = "pipeline.json"
_SIDES = ("source", "target")
_LOOSE_OPENING = re.compile(r"""(?<!\S)[„‚“‘"'(\[] """)


@dataclass(frozen=True)
class Codec:
    """One language's text to ids and back."""

    tokenizer: Tokenizer
    subwords: Subwords
    vocabulary: Vocabulary

    @property
    def language(self) -> str:
        return self.tokenizer.language

    @property
    def unspaced(self) -> bool:
        """Whether a term may stand anywhere, rather than between word boundaries."""
        return is_chinese(self.language)

    @cached_property
    def surfaces(self) -> list[bytes]:
        """What each id adds to the text, with its space. Special symbols add nothing."""
        return [
            self.subwords.surface(symbol) if self.vocabulary.is_text(id_) else b""
            for id_, symbol in enumerate(self.vocabulary.symbols)
        ]

    def encode(self, text: str) -> list[int]:
        return self.encode_tokenized(self.tokenizer.tokenize(text))

    def encode_tokenized(self, text: str, attached: bool = False) -> list[int]:
        pieces = self.subwords.encode(text, attached)
        ids = self.vocabulary.ids(pieces)
        if UNK in ids and not self.subwords.marks_starts:
            return self.vocabulary.ids(self._with_unknown_as_letters(pieces))
        return ids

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
        tokenized = self.tokenizer.tokenize(term)
        raw_chinese = self.unspaced and self.tokenizer.name == "none" and is_han(term[:1])
        ids = self.encode_tokenized(tokenized, attached=raw_chinese)
        if UNK in ids or "".join(self._join(ids).split()) != "".join(term.split()):
            unknown = [c for c in term if not c.isspace() and UNK in self.encode_tokenized(c)]
            detail = f": it has no {unknown[0]!r}" if unknown else ""
            raise LecaError(f"the model's vocabulary cannot spell the term {term!r}{detail}")
        return ids

    def _join(self, ids: Iterable[int]) -> str:
        text = b"".join([self.surfaces[id_] for id_ in ids]).decode(errors="replace")
        return text.removeprefix(" ") if self.subwords.marks_starts else text.removesuffix(" ")

    def decode(self, ids: Iterable[int], terms: Sequence[str] = ()) -> str:
        """The final text. Any of `terms` in it is spaced as given, whatever the pipeline did."""
        text = self._join(ids)
        plain = self.tokenizer.detokenize(text)
        if self.tokenizer.name == "none" and self.subwords.name == SentencePiece.name:
            return _closed_up_to_quotes(plain, terms)
        altered = {
            term: spelled
            for term in sorted(terms, key=len, reverse=True)
            if (spelled := self._join(self.encode_term(term))) in text
            and self._count(term, plain) < self._count(spelled, text)
        }
        return self._detokenize_around(text, altered) if altered else plain

    def _count(self, term: str, text: str) -> int:
        return sum(1 for _ in occurrences(term, text, self.unspaced))

    def _detokenize_around(self, text: str, spelled_terms: dict[str, str]) -> str:
        """Hide terms from the detokenizer behind plain words, then put them back."""
        stem = "term"
        while stem in text:
            stem += "x"
        hidden: list[str] = []
        for term, spelled in spelled_terms.items():
            while span := next(occurrences(spelled, text, self.unspaced), None):
                text = f"{text[: span[0]]}{stem}{len(hidden)}{stem}{text[span[1] :]}"
                hidden.append(term)
        text = self.tokenizer.detokenize(text)
        return re.sub(rf"{stem}(\d+){stem}", lambda match: hidden[int(match.group(1))], text)


def _closed_up_to_quotes(text: str, terms: Sequence[str]) -> str:
    """A term's first piece carries a space, which a model copies after an opening quote too."""
    if not any(f" {term}" in text for term in terms):
        return text
    places = [span for term in terms for span in occurrences(term, text)]
    for match in reversed(list(_LOOSE_OPENING.finditer(text))):
        space = match.end() - 1
        if any(a == space + 1 for a, _ in places) and not any(a <= space <= b for a, b in places):
            text = text[:space] + text[space + 1 :]
    return text


@dataclass(frozen=True)
class Pipeline:
    """The codecs of a language pair. They share one subword model."""

    source: Codec
    target: Codec

    @property
    def sep(self) -> int:
        """The id between a source and its terms. With two dictionaries it is text in neither."""
        return max(self.source.vocabulary.sep, self.target.vocabulary.sep)

    @classmethod
    def of_data(
        cls,
        folder: Path,
        source: str | None,
        target: str | None,
        sentencepiece_model: str | Path | None = None,
        bpe_codes: str | Path | None = None,
    ) -> Pipeline:
        """The pipeline of a training data folder, in the given direction or its own.

        Stock ``fairseq-preprocess`` records none. Then text is cut by the given subword model
        or, without one, into the longest pieces of the dictionary.
        """
        if source is None or target is None:
            found = sorted(folder.glob("*.*-*.*.idx"))
            if not found:
                raise InputError(folder, None, "holds no binarized data that tells its languages")
            source, _, target = found[0].name.split(".")[1].partition("-")
        if cls.is_stored_in(folder):
            return cls.load(folder).for_direction(source, target)
        subwords = None
        if sentencepiece_model:
            subwords = read_subwords(SentencePiece, Path(sentencepiece_model))
        elif bpe_codes:
            subwords = read_subwords(BytePairs, Path(bpe_codes))

        def codec(language: str) -> Codec:
            vocabulary = Vocabulary.load(folder / f"dict.{language}.txt")
            cutter = subwords or LongestMatch.of(vocabulary.pieces)
            return Codec(Tokenizer(language), cutter, vocabulary)

        return cls(codec(source), codec(target))

    @staticmethod
    def is_stored_in(folder: Path) -> bool:
        return (folder / SETTINGS_FILE).exists()

    @classmethod
    def load(cls, folder: Path) -> Pipeline:
        if not cls.is_stored_in(folder):
            cause = f"has no {SETTINGS_FILE}: expected a folder from `leca prepare` or `leca pack`"
            raise InputError(folder, None, cause)
        settings = read_versioned_json(folder / SETTINGS_FILE, FORMAT_VERSION)
        try:
            kind = SUBWORDS[settings["subwords"]]
            sides = [(settings[s]["tokenizer"], settings[s]["language"]) for s in _SIDES]
        except (KeyError, TypeError) as error:
            raise InputError(folder / SETTINGS_FILE, None, f"is damaged at {error}") from None

        def codec(tokenizer: str, language: str) -> Codec:
            vocabulary = Vocabulary.load(folder / f"dict.{language}.txt")
            subwords: Subwords
            if kind is LongestMatch:
                subwords = LongestMatch.of(vocabulary.pieces)
            else:
                subwords = read_subwords(kind, folder / kind.file_name)
            return Codec(make_tokenizer(tokenizer, language), subwords, vocabulary)

        return cls(*(codec(*side) for side in sides))

    def save(self, folder: Path) -> None:
        subwords = self.target.subwords
        settings: dict[str, object] = {"format_version": FORMAT_VERSION, "subwords": subwords.name}
        for side, codec in zip(_SIDES, (self.source, self.target), strict=True):
            settings[side] = {"language": codec.language, "tokenizer": codec.tokenizer.name}
            codec.vocabulary.save(folder / f"dict.{codec.language}.txt")
        if not isinstance(subwords, LongestMatch):
            (folder / subwords.file_name).write_bytes(subwords.model)
        write_json(folder / SETTINGS_FILE, settings)

    def for_direction(self, source: str, target: str) -> Pipeline:
        """fairseq reads a prepared folder in either direction; so does its pipeline."""
        codecs = {codec.language: codec for codec in (self.source, self.target)}
        if {source, target} != set(codecs):
            raise LecaError(f"the pipeline is for {'-'.join(codecs)}, not {source}-{target}")
        return Pipeline(codecs[source], codecs[target])


def read_subwords(kind: type[Subwords], path: Path) -> Subwords:
    try:
        subwords = kind(path.read_bytes())
        subwords.encode("a")  # The model loads on first use; fail here, where the path is known.
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    except (LecaError, RuntimeError):
        raise InputError(path, None, f"is not a whole {kind.name} model") from None
    return subwords
