"""The way from raw text to symbols and back, stored with prepared data and with models."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from case_nmt.methods import SCHEMES, is_lossless
from case_nmt.rules import CaseRules
from leca.errors import InputError, LecaError
from leca.paths import PIPELINE_FILE
from leca.text.case_codecs import Casing
from leca.text.codec import Codec
from leca.text.files import read_versioned_json, write_json
from leca.text.subwords import SUBWORDS, BytePairs, LongestMatch, SentencePiece, Subwords
from leca.text.tokenizers import make_tokenizer, tokenizer_behind
from leca.text.vocabulary import Vocabulary

FORMAT_VERSION = 2
_SIDES = ("source", "target")
# What fairseq's released models call their subword models.
_STOCK_SUBWORDS: dict[str, type[Subwords]] = {
    "bpecodes": BytePairs,
    "code": BytePairs,
    "sentencepiece.bpe.model": SentencePiece,
}


@dataclass(frozen=True)
class Pipeline:
    """The codecs of a language pair."""

    source: Codec
    target: Codec
    casing: Casing = field(default_factory=Casing)

    def cased(self, casing: Casing) -> Pipeline:
        return Pipeline(casing.source_codec(self.source), casing.target_codec(self.target), casing)

    def for_method(self, method: str) -> Pipeline:
        """This pipeline for a model with another case method, if the two store text alike."""
        if SCHEMES.get(method) != SCHEMES[self.casing.method]:
            raise LecaError(
                f"the data was prepared for --case {self.casing.method}, but the model has "
                f"--case {method}; prepare it with `leca prepare --case {method}`"
            )
        same = method == self.casing.method
        return self if same else self.cased(replace(self.casing, method=method))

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
        tokenizer: str | None = None,
    ) -> Pipeline:
        """The pipeline of a training data folder, in the given direction or its own.

        Stock ``fairseq-preprocess`` records none. Then text is cut by the given subword model,
        by one in the folder, or else into the longest pieces of the dictionary.
        """
        if source is None or target is None:
            found = sorted(folder.glob("*.*-*.*.idx"))
            if not found:
                raise InputError(
                    folder, None, "holds no binarized data that tells its languages; give -s and -t"
                )
            source, _, target = found[0].name.split(".")[1].partition("-")
        if cls.is_stored_in(folder):
            return cls.load(folder).for_direction(source, target)
        given: list[tuple[str | Path | None, type[Subwords]]]
        given = [(sentencepiece_model, SentencePiece), (bpe_codes, BytePairs)]
        given += [
            (folder / n, kind) for n, kind in _STOCK_SUBWORDS.items() if (folder / n).is_file()
        ]
        subwords = next((read_subwords(kind, Path(path)) for path, kind in given if path), None)
        vocabularies = [Vocabulary.load(folder / f"dict.{code}.txt") for code in (source, target)]
        detected = tokenizer_behind([vocabulary.pieces for vocabulary in vocabularies]).name
        # Which escapes Moses wrote is in the dictionaries, whoever says that it ran.
        name = detected if tokenizer in (None, "moses") and detected != "none" else tokenizer

        def codec(language: str, vocabulary: Vocabulary) -> Codec:
            cutter = subwords or LongestMatch.of(vocabulary.pieces)
            return Codec(make_tokenizer(name or "none", language), cutter, vocabulary)

        return cls(codec(source, vocabularies[0]), codec(target, vocabularies[1]))

    @staticmethod
    def is_stored_in(folder: Path) -> bool:
        return (folder / PIPELINE_FILE).exists()

    @classmethod
    def load(cls, folder: Path) -> Pipeline:
        settings = _read_settings(folder)
        try:
            kind = SUBWORDS[settings["subwords"]]
            sides = [(settings[s]["tokenizer"], settings[s]["language"]) for s in _SIDES]
            method = settings.get("case", "none")
            rules = None if is_lossless(method) else CaseRules(dict(settings["usual_forms"]))
            casing = Casing(method, bool(settings.get("source_case")), rules)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(folder / PIPELINE_FILE, None, f"is damaged at {error}") from None

        def codec(tokenizer: str, language: str, prefix: str) -> Codec:
            vocabulary = Vocabulary.load(folder / f"dict.{language}.txt")
            subwords: Subwords
            if kind is LongestMatch:
                subwords = LongestMatch.of(vocabulary.pieces)
            else:
                subwords = read_subwords(kind, folder / (prefix + kind.file_name))
            return Codec(make_tokenizer(tokenizer, language), subwords, vocabulary)

        source, target = _subword_prefixes(bool(settings.get("separate_subwords")))
        return cls(codec(*sides[0], source), codec(*sides[1], target)).cased(casing)

    def save(self, folder: Path) -> None:
        subwords = self.target.subwords
        settings: dict[str, object] = {"format_version": FORMAT_VERSION, "subwords": subwords.name}
        for side, codec in zip(_SIDES, (self.source, self.target), strict=True):
            settings[side] = {"language": codec.language, "tokenizer": codec.tokenizer.name}
            codec.vocabulary.save(folder / f"dict.{codec.language}.txt")
        settings.update(case=self.casing.method, source_case=self.casing.source_case)
        if self.casing.rules is not None:
            settings["usual_forms"] = self.casing.rules.usual_forms
        if not isinstance(subwords, LongestMatch):
            if separate := self.source.subwords.model != subwords.model:
                settings["separate_subwords"] = True
            models = self.source.subwords.model, subwords.model
            for prefix, model in zip(_subword_prefixes(separate), models, strict=True):
                (folder / (prefix + subwords.file_name)).write_bytes(model)
        write_json(folder / PIPELINE_FILE, settings)

    def for_direction(self, source: str, target: str) -> Pipeline:
        """fairseq reads a prepared folder in either direction; so does its pipeline."""
        codecs = {codec.language: codec for codec in (self.source, self.target)}
        if {source, target} != set(codecs):
            raise LecaError(f"the pipeline is for {'-'.join(codecs)}, not {source}-{target}")
        if source == self.source.language:
            return self
        if self.casing.method != "none":
            raise LecaError(
                f"data with --case {self.casing.method} works only from {target} to {source}"
            )
        return Pipeline(self.target, self.source)


def _subword_prefixes(separate: bool) -> tuple[str, str]:
    """Marian has a subword model for each side. Other pipelines share one file."""
    return ("source.", "target.") if separate else ("", "")


def _read_settings(folder: Path) -> dict[str, Any]:
    if not Pipeline.is_stored_in(folder):
        cause = f"has no {PIPELINE_FILE}" if folder.is_dir() else "is not a folder"
        raise InputError(folder, None, f"{cause}: expected one from `leca prepare` or `leca pack`")
    return read_versioned_json(folder / PIPELINE_FILE, FORMAT_VERSION)


def stored_languages(folder: Path) -> tuple[str, str]:
    """The source and target language, without loading the rest."""
    try:
        settings = _read_settings(folder)
        source, target = (settings[side]["language"] for side in _SIDES)
    except (KeyError, TypeError) as error:
        raise InputError(folder / PIPELINE_FILE, None, f"is damaged at {error}") from None
    return source, target


def read_subwords(kind: type[Subwords], path: Path) -> Subwords:
    try:
        subwords = kind(path.read_bytes())
        subwords.encode("a")  # The model loads on first use; fail here, where the path is known.
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    except (LecaError, RuntimeError):
        raise InputError(path, None, f"is not a whole {kind.name} model") from None
    return subwords
