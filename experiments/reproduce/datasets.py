"""A column's training data: plain, or aligned and code-switched."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from experiments.reproduce.alignment import Links, Pair, align
from experiments.reproduce.code_switching import (
    Switch,
    learn_dictionary,
    switched,
    switched_raw,
    training_switches,
)
from experiments.reproduce.scales import Column, Stems
from experiments.reproduce.workspace import Workspace, fingerprint
from leca.data.prepare import Memory, prepare
from leca.errors import LecaError
from leca.evaluation.constraint_sets import WordSplitter, draw_constraints
from leca.loading import load_pipeline
from leca.text.codec import Codec
from leca.text.files import atomic_file, atomic_folder, read_lines, write_json
from leca.text.pipeline import Pipeline
from leca.text.tokenizers import Tokenizer, make_tokenizer
from leca.text.words import is_chinese

SEED = 1


@dataclass(frozen=True)
class Datasets:
    workspace: Workspace
    column: Column

    def fingerprint(self, case: str, is_switched: bool) -> str:
        column, corpus = self.column, self.column.corpus
        text = self.workspace.text_fingerprint(column, corpus.train + corpus.valid)
        plain = fingerprint(text, column.prepare_settings(case))
        plain = fingerprint(plain, column.base) if column.base else plain
        return fingerprint(plain, "switched", column.frequent_words) if is_switched else plain

    def prepared(self, case: str, is_switched: bool) -> Path:
        name = f"data-{self.column.pair}-{self.fingerprint(case, is_switched)}"
        if self.column.base and case != "none":
            raise LecaError(f"a public model keeps its own text, so it cannot have --case {case}")
        if is_switched:
            return self.workspace.made(name, self._prepare_switched)
        [train], [valid] = self.column.corpus.train, self.column.corpus.valid
        splits = {
            split: self.workspace.files(self.column, stem)
            for split, stem in (("train", train), ("valid", valid))
        }
        settings = self.column.prepare_settings(case)
        return self.workspace.made(
            name, lambda folder: prepare(splits, folder, settings, self._base)
        )

    @cached_property
    def _base(self) -> Pipeline | None:
        column = self.column
        return load_pipeline(column.base, *column.languages) if column.base else None

    @cached_property
    def tokenizers(self) -> tuple[Tokenizer, Tokenizer]:
        settings = self.column.prepare_settings()
        return (
            make_tokenizer(settings.source_tokenizer, settings.source_language),
            make_tokenizer(settings.target_tokenizer, settings.target_language),
        )

    @cached_property
    def splitters(self) -> tuple[WordSplitter, WordSplitter]:
        source, target = (WordSplitter(is_chinese(code)) for code in self.column.languages)
        return source, target

    @cached_property
    def frequent(self) -> set[str]:
        targets = (pair[1] for pair in self.workspace.pairs(self.column, self.column.corpus.train))
        return self.splitters[1].most_frequent(targets, self.column.frequent_words)

    def validation_terms(self) -> Path:
        """For choosing a checkpoint. They are not those that ``--split valid`` scores with."""

        def write(path: Path) -> None:
            pairs = self.workspace.pairs(self.column, self.column.corpus.valid)
            references, codec = [p[1] for p in pairs], Pipeline.load(data).target
            drawn = draw_constraints(references, self.splitters[1], self.frequent, SEED + 1)
            with atomic_file(path) as stream:
                for terms in drawn:
                    print(*(t for t in terms if can_spell(codec, t)), sep="\t", file=stream)

        data = self.prepared("none", is_switched=False)
        return self.workspace.made(f"terms-{data.name}-{self.column.frequent_words}", write)

    def tokenized(self, stems: Stems) -> list[Pair]:
        source, target = self.tokenizers
        pairs = self.workspace.pairs(self.column, stems)
        return [(source.tokenize(pair[0]), target.tokenize(pair[1])) for pair in pairs]

    def links(self, split: str) -> list[Links]:
        """The word alignment of ``train``, ``valid`` or ``test``."""
        lines = read_lines(self._aligned / f"{split}.links")
        return [[(i, j) for i, j in json.loads(line)] for line in lines]

    def dictionary(self) -> set[Pair]:
        """Tokenized phrase pairs, learned from the training split alone."""
        entries = json.loads((self._aligned / "dictionary.json").read_text("utf-8"))
        return {(source, target) for source, target in entries}

    @cached_property
    def _aligned(self) -> Path:
        test = self.workspace.text_fingerprint(self.column, self.column.corpus.test)
        name = f"links-{self.column.pair}-{fingerprint(self.fingerprint('none', True), test)}"
        return self.workspace.made(name, self._align)

    def _align(self, folder: Path) -> None:
        corpus = self.column.corpus
        train, valid, test = map(self.tokenized, (corpus.train, corpus.valid, corpus.test))
        links = list(align(train, valid + test))
        with atomic_folder(folder) as staged:
            start = 0
            for split, pairs in (("train", train), ("valid", valid), ("test", test)):
                split_links = links[start : start + len(pairs)]
                _write_lines(staged / f"{split}.links", map(json.dumps, split_links))
                start += len(pairs)
            dictionary = learn_dictionary(train, links[: len(train)], self.frequent)
            write_json(staged / "dictionary.json", sorted(dictionary))

    def switched(self, raw: str, source: str, switches: Iterable[Switch]) -> str:
        """A code-switching model's input. `source` is `raw`, tokenized.

        A mixed source suits neither language's tokenizer, so a small model takes it tokenized.
        A public model knows only raw text, and tokens would handicap it.
        """
        if not self.column.base:
            return switched(source, switches)
        detokenize = self.tokenizers[1].detokenize
        return switched_raw(
            raw, source, (s._replace(phrase=detokenize(s.phrase)) for s in switches)
        )

    def _prepare_switched(self, folder: Path) -> None:
        corpus, read = self.column.corpus, partial(self.workspace.pairs, self.column)
        raw, tokenized = read(corpus.train), self.tokenized(corpus.train)
        train, valid = (
            (raw, read(corpus.valid)) if self._base else (tokenized, self.tokenized(corpus.valid))
        )
        chosen = training_switches(
            tokenized, self.links("train"), self.dictionary(), self.frequent, SEED
        )
        extra = [(self.switched(raw[i][0], tokenized[i][0], s), train[i][1]) for i, s in chosen]
        splits = {"train": Memory("train", [*train, *extra]), "valid": Memory("valid", [*valid])}
        plain = Pipeline.load(self.prepared("none", is_switched=False))
        source, target = (
            codec if self._base else replace(codec, tokenizer=Tokenizer(codec.language))
            for codec in (plain.source, plain.target)
        )
        with atomic_folder(folder) as staged:
            prepare(splits, staged, self.column.prepare_settings(), Pipeline(source, target))
            Pipeline(source, plain.target).save(staged)


def can_spell(codec: Codec, term: str) -> bool:
    """BPE lacks letters that training did not show. Such a term is withheld, and so is missed."""
    try:
        codec.encode_term(term)
    except LecaError:
        return False
    return True


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(line + "\n" for line in lines)
