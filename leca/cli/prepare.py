"""Turn raw parallel text into a folder that fairseq-train reads.

Each of --train, --valid and --test takes two files, source and target, or the prefix that
they share: `corpus` stands for corpus.en and corpus.de. Or it takes translation memories and
catalogues: any number of TMX, XLIFF and PO files.
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from case_nmt.methods import METHODS
from leca.cli.arguments import at_least, tell
from leca.data.prepare_settings import PrepareSettings
from leca.documents.formats.opening import BILINGUAL_FORMATS, File, format_of, read_bitext
from leca.errors import InputError, LecaError
from leca.loading import is_public, load_pipeline
from leca.text.tokenizers import TOKENIZERS
from leca.text.words import counted, is_chinese

if TYPE_CHECKING:
    from leca.data.prepare import Corpus, Pair

_SPLITS = ("train", "valid", "test")
_PIPELINE_FLAGS = (
    "tokenizer",
    "source_tokenizer",
    "target_tokenizer",
    "subwords",
    "vocab_size",
    "case",
    "source_case",
)


def add_arguments(parser: ArgumentParser) -> None:
    add, defaults = parser.add_argument, PrepareSettings
    add("-s", "--source-lang", metavar="LANG", help="needed without --like")
    add("-t", "--target-lang", metavar="LANG", help="needed without --like")
    for split in _SPLITS:
        add(f"--{split}", f"--{split}pref", nargs="+", metavar="FILE")
    add("-o", "--output", "--destdir", type=Path, required=True, metavar="DIR", help="a new folder")
    add(
        "--like",
        metavar="MODEL",
        help="reuse the pipeline of prepared data, or of any name that --model takes",
    )
    add(
        "--tokenizer",
        choices=["none", "moses"],
        help="moses means jieba for Chinese (default: none)",
    )
    add("--source-tokenizer", choices=list(TOKENIZERS))
    add("--target-tokenizer", choices=list(TOKENIZERS))
    add(
        "--subwords", choices=["sentencepiece", "subword-nmt"], help=f"default: {defaults.subwords}"
    )
    add("--case", choices=METHODS, help="how the target's letter case is stored (default: none)")
    add("--source-case", action="store_true", default=None, help="do not lowercase the source")
    for flag, least, meaning in (
        ("vocab-size", 1, "symbols for sentencepiece, merges for subword-nmt"),
        ("sample-size", 1, "pairs held in memory to learn subwords from"),
        ("max-words", 1, "drop training pairs with a longer side"),
        ("joined-pairs", 0, "add this many training pairs, each joined from several"),
        ("joined-words", 1, "about the most words in a joined pair"),
        ("seed", 0, "for the sample and the joined pairs"),
    ):
        default = getattr(defaults, flag.replace("-", "_"))
        add(f"--{flag}", type=at_least(least), metavar="N", help=f"{meaning} (default: {default})")
    workers = min(8, os.cpu_count() or 1)
    add("--workers", type=at_least(1), default=workers, metavar="N", help=f"default: {workers}")


def run(args: Namespace) -> None:
    from leca.data.prepare import DROPPED_FILE, describe_drops, prepare

    like = (
        None if args.like is None else load_pipeline(args.like, args.source_lang, args.target_lang)
    )
    if like is not None:
        for name in _PIPELINE_FLAGS:
            if getattr(args, name) is not None:
                raise LecaError(f"--like settles --{name.replace('_', '-')}; leave one of them out")
    source = args.source_lang or (like and like.source.language)
    target = args.target_lang or (like and like.target.language)
    if not source or not target:
        raise LecaError("give the languages with -s and -t")
    if args.tokenizer == "moses":
        args.source_tokenizer = args.source_tokenizer or (
            "jieba" if is_chinese(source) else "moses"
        )
        args.target_tokenizer = args.target_tokenizer or (
            "jieba" if is_chinese(target) else "moses"
        )
    given = {f.name: getattr(args, f.name, None) for f in fields(PrepareSettings)}
    languages = source, target
    if like is not None and is_public(args.like):  # It also knows de as deu_Latn.
        languages = like.source.language, like.target.language
    settings = PrepareSettings(*languages, **{k: v for k, v in given.items() if v is not None})
    splits = {
        split: corpus_of(f"--{split}", paths, source, target)
        for split in _SPLITS
        if (paths := getattr(args, split))
    }
    if not splits:
        raise LecaError("give at least one of --train, --valid and --test")

    for split, report in prepare(splits, args.output, settings, like).items():
        parts = [f"{split}: {report.kept} pairs"]
        if report.joined:
            parts.append(f"{report.joined} joined pairs added")
        if report.dropped:
            listed = args.output / DROPPED_FILE
            parts.append(f"dropped {describe_drops(report.dropped)} (lines in {listed})")
        if report.unknown_tokens:
            parts.append(f"{report.unknown_tokens} of {report.tokens} subwords are unknown")
        tell("; ".join(parts))


def corpus_of(flag: str, paths: list[str], source: str, target: str) -> Corpus:
    from leca.data.prepare import Memory

    formats = [format_of(Path(path)) for path in paths]
    if all(format_ in BILINGUAL_FORMATS for format_ in formats):
        pairs: dict[Pair, str] = {}
        for path in paths:
            for pair, line in _reviewed(Path(path), source, target):
                pairs.setdefault(pair, f"{path}:{line}")
        if not pairs:
            raise InputError(paths[0], None, "has no reviewed translations")
        return Memory(paths[0], list(pairs), list(pairs.values()))
    if len(paths) > 2 or any(format_ in BILINGUAL_FORMATS for format_ in formats):
        raise LecaError(
            f"{flag} takes a source and a target file, the prefix that they share, "
            "or files that are all TMX, XLIFF or PO"
        )
    if len(paths) == 1:
        return Path(f"{paths[0]}.{source}"), Path(f"{paths[0]}.{target}")
    return Path(paths[0]), Path(paths[1])


def _reviewed(path: Path, source: str, target: str) -> Iterator[tuple[Pair, int]]:
    """Each pair on one line. Drafts may be a model's own output, so they are left out."""
    pairs = read_bitext(File(path, format_of(path) or ""), source, target).pairs
    if drafts := sum(pair.is_draft for pair in pairs):
        tell(f"{path}: left out {counted(drafts, 'translation')} marked for review")
    for pair in pairs:
        texts = " ".join(pair.source.split()), " ".join(pair.target.split())
        if all(texts) and not pair.is_draft:
            yield texts, pair.line
