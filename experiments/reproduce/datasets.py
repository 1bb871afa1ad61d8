"""A column's training data: plain, or aligned and code-switched."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from experiments.reproduce.alignment import Links, Pair, align
from experiments.reproduce.code_switching import learn_dictionary, switched_pairs
from experiments.reproduce.scales import Column, Stems
from experiments.reproduce.workspace import Workspace, fingerprint
from leca.data.prepare import prepare
from leca.evaluation.constraint_sets import WordSplitter
from leca.text.files import atomic_folder, read_lines, write_json
from leca.text.pipeline import Pipeline
from leca.text.tokenizers import Tokenizer, make_tokenizer
from leca.text.words import is_chinese

SEED = 1


@dataclass(frozen=True)
class Datasets:
    workspace: Workspace
    column: Column

    def fingerprint(self, case: str, switched: bool) -> str:
        column, corpus = self.column, self.column.corpus
        text = self.workspace.text_fingerprint(column, corpus.train + corpus.valid)
        plain = fingerprint(text, column.prepare_settings(case))
        return fingerprint(plain, "switched", column.frequent_words) if switched else plain

    def prepared(self, case: str, switched: bool) -> Path:
        name = f"data-{self.column.pair}-{self.fingerprint(case, switched)}"
        if switched:
            return self.workspace.made(name, self._prepare_switched)
        [train], [valid] = self.column.corpus.train, self.column.corpus.valid
        splits = {
            split: self.workspace.files(self.column, stem)
            for split, stem in (("train", train), ("valid", valid))
        }
        settings = self.column.prepare_settings(case)
        return self.workspace.made(name, lambda folder: prepare(splits, folder, settings))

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

    def _prepare_switched(self, folder: Path) -> None:
        """A mixed source suits neither language's tokenizer, so this model takes it tokenized."""
        plain = Pipeline.load(self.prepared("none", switched=False))
        source = replace(plain.source, tokenizer=Tokenizer(plain.source.language))
        corpus, splits = self.column.corpus, {}
        train = self.tokenized(corpus.train)
        extra = switched_pairs(train, self.links("train"), self.dictionary(), self.frequent, SEED)
        texts = {"train": [*train, *extra], "valid": self.tokenized(corpus.valid)}
        with tempfile.TemporaryDirectory(dir=self.workspace.runs) as scratch:
            for split, pairs in texts.items():
                splits[split] = Path(scratch, f"{split}.source"), Path(scratch, f"{split}.target")
                for side, path in enumerate(splits[split]):
                    _write_lines(path, (pair[side] for pair in pairs))
            target = replace(plain.target, tokenizer=Tokenizer(plain.target.language))
            with atomic_folder(folder) as staged:
                prepare(splits, staged, self.column.prepare_settings(), Pipeline(source, target))
                Pipeline(source, plain.target).save(staged)


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(line + "\n" for line in lines)
