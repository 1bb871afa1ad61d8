"""Raw parallel text to a folder that ``fairseq-train`` reads."""

from __future__ import annotations

import pickle
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from tqdm import tqdm

from case_nmt.methods import METHODS, is_lossless
from case_nmt.rules import CaseRules
from leca.data.binarized import open_binarized
from leca.data.prepare_settings import PrepareSettings
from leca.data.workers import map_chunks
from leca.errors import InputError, LecaError
from leca.text.case_codecs import Casing
from leca.text.cleaning import cleaned
from leca.text.codec import Codec
from leca.text.files import atomic_folder, read_parallel
from leca.text.pipeline import Pipeline
from leca.text.subwords import BytePairs, SentencePiece
from leca.text.tokenizers import Tokenizer, make_tokenizer
from leca.text.vocabulary import SPECIAL_SYMBOLS, UNK, Vocabulary
from leca.text.words import HAN

Pair = tuple[str, ...]
DROPPED_FILE = "dropped.tsv"
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\s{HAN}]+")  # Unspaced Chinese: two characters a word.


class Memory(NamedTuple):
    """The pairs of translation memories or catalogues."""

    #: The first of their files.
    name: str
    pairs: list[Pair]
    #: The file and line of each. Without them, the pairs are counted.
    places: Sequence[str] = ()


#: A source and a target file with a line for each pair, or pairs that were read already.
Corpus = tuple[Path, Path] | Memory


@dataclass
class SplitReport:
    kept: int = 0
    joined: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    tokens: int = 0
    unknown_tokens: int = 0


def prepare(
    splits: Mapping[str, Corpus],
    folder: Path,
    settings: PrepareSettings,
    like: Pipeline | None = None,
) -> dict[str, SplitReport]:
    """Tokenize, cut and binarize `splits`, which maps a name to its corpus.

    Only the split ``train`` is filtered: the others stay line for line with their references.
    With `like`, that pipeline is used and none is learned.
    """
    languages = (settings.source_language, settings.target_language)
    if languages[0] == languages[1] or not all(re.fullmatch(r"\w+", code) for code in languages):
        raise LecaError("give two different language codes of letters, digits and _, like zh_CN")
    if like is None and "train" not in splits:
        raise LecaError("give training text to learn subwords from, or --like MODEL")
    if like is None:
        names = (settings.source_tokenizer, settings.target_tokenizer)
        tokenizers = tuple(map(make_tokenizer, names, languages))
    else:
        like = like.for_direction(*languages)
        tokenizers = (like.source.tokenizer, like.target.tokenizer)

    with atomic_folder(folder) as staged:
        # Every file is checked before the slow work starts.
        totals = {name: _count_pairs(files) for name, files in splits.items()}
        reports = {name: SplitReport() for name in splits}
        pipeline = like
        if "train" in splits:
            report = reports["train"]
            with tempfile.TemporaryFile(dir=staged) as spool:
                pairs = _tokenized("train", splits["train"], totals["train"], tokenizers, settings)
                with open(staged / DROPPED_FILE, "w", encoding="utf-8") as log:
                    placed = zip(pairs, _places(splits["train"]), strict=False)
                    kept = _filtered(placed, settings.max_words, report.dropped, log)
                    sample = _spool_and_sample(kept, spool, settings)
                if not sample:
                    cause = f"no pair is usable: {describe_drops(report.dropped)}"
                    raise InputError(splits["train"][0], None, cause)
                pipeline = pipeline or _learn_pipeline(sample, tokenizers, settings)
                report.joined = settings.joined_pairs
                total = totals["train"] - report.dropped.total() + report.joined
                pairs = chain(_unspool(spool), _joined(sample, settings))
                pairs = iter(_progress(pairs, total, "train: encoding"))
                _binarize(pairs, staged / "train", pipeline, settings.workers, report)
        assert pipeline is not None
        for name in splits.keys() - {"train"}:
            pairs = _tokenized(name, splits[name], totals[name], tokenizers, settings)
            _binarize(pairs, staged / name, pipeline, settings.workers, reports[name])
        pipeline.save(staged)
    return reports


def describe_drops(dropped: Counter[str]) -> str:
    return ", ".join(f"{count} with {reason}" for reason, count in dropped.most_common())


def _count_pairs(files: Corpus) -> int:
    if isinstance(files, Memory):
        return len(files.pairs)
    for path in files:
        if path.exists() and not path.is_file():
            raise InputError(path, None, "is read twice, so it must be a plain file")
    total = sum(1 for _ in read_parallel(*files))
    if total == 0:
        raise InputError(files[0], None, "is empty")
    return total


def _places(files: Corpus) -> Iterable[object]:
    return files.places if isinstance(files, Memory) and files.places else count(1)


def _progress(pairs: Iterable[Pair], total: int, label: str) -> Iterable[Pair]:
    bar: Iterable[Pair] = tqdm(pairs, label, total, leave=False, unit=" pairs", disable=None)
    return bar


def _tokenize_pair(tokenizers: tuple[Tokenizer, ...], pair: Pair) -> Pair:
    texts = (cleaned(text).strip() for text in pair)
    return tuple(t.tokenize(text) for t, text in zip(tokenizers, texts, strict=True))


def _tokenized(
    name: str,
    files: Corpus,
    total: int,
    tokenizers: tuple[Tokenizer, ...],
    settings: PrepareSettings,
) -> Iterator[Pair]:
    read = files.pairs if isinstance(files, Memory) else read_parallel(*files)
    pairs = _progress(read, total, f"{name}: reading")
    chunks = map_chunks(partial(_tokenize_pair, tokenizers), pairs, settings.workers)
    return chain.from_iterable(chunks)


def _word_count(pair: Pair) -> int:
    return max(len(_WORD.findall(text)) for text in pair)


def _filtered(
    pairs: Iterable[tuple[Pair, object]], max_words: int, dropped: Counter[str], log: TextIO
) -> Iterator[Pair]:
    for pair, place in pairs:
        if not all(pair):
            reason = "an empty side"
        elif _word_count(pair) > max_words:
            reason = f"over {max_words} words"
        else:
            yield pair
            continue
        dropped[reason] += 1
        log.write(f"{place}\t{reason}\n")


def _spool_and_sample(
    pairs: Iterable[Pair], spool: IO[bytes], settings: PrepareSettings
) -> list[Pair]:
    """Write the pairs to disk, and keep a uniform sample of them (a reservoir)."""
    rng = random.Random(settings.seed)
    sample: list[Pair] = []
    for index, pair in enumerate(pairs):
        pickle.dump(pair, spool)
        if index < settings.sample_size:
            sample.append(pair)
        elif (slot := rng.randrange(index + 1)) < settings.sample_size:
            sample[slot] = pair
    return sample


def _unspool(spool: IO[bytes]) -> Iterator[Pair]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _learn_pipeline(
    sample: list[Pair], tokenizers: tuple[Tokenizer, ...], settings: PrepareSettings
) -> Pipeline:
    if settings.case not in METHODS:
        raise LecaError(f"unknown case method {settings.case!r}; choose from {', '.join(METHODS)}")
    rules = None if is_lossless(settings.case) else CaseRules.learn(pair[1] for pair in sample)
    casing = Casing(settings.case, settings.source_case, rules)
    # Repeated lines would turn whole sentences' words into pieces.
    lines = list(dict.fromkeys(text for pair in sample for text in casing.as_cut(*pair)))
    if settings.subwords == SentencePiece.name:
        size = max(1, settings.vocab_size - len(SPECIAL_SYMBOLS))
        subwords, pieces = SentencePiece.learn(lines, size, settings.workers)
    elif settings.subwords == BytePairs.name:
        subwords, pieces = BytePairs.learn(lines, settings.vocab_size, settings.workers)
    else:
        raise LecaError(f"unknown subword method {settings.subwords!r}")
    vocabulary = Vocabulary(pieces)
    source, target = (Codec(tokenizer, subwords, vocabulary) for tokenizer in tokenizers)
    return Pipeline(source, target).cased(casing)


def _joined(sample: list[Pair], settings: PrepareSettings) -> Iterator[Pair]:
    """Runs of random pairs. Their lengths are log-uniform, so most are only a few sentences."""
    rng = random.Random(settings.seed)
    for _ in range(settings.joined_pairs):
        goal = settings.joined_words * 10 ** -rng.random()
        run = rng.choices(sample, k=2)
        words = sum(map(_word_count, run))
        while words < goal:
            run.append(rng.choice(sample))
            words += _word_count(run[-1])
        yield tuple(" ".join(side) for side in zip(*run, strict=True))


def _encode_pair(pipeline: Pipeline, pair: Pair) -> tuple[list[int], list[int]]:
    return pipeline.source.encode_tokenized(pair[0]), pipeline.target.encode_tokenized(pair[1])


def _binarize(
    pairs: Iterable[Pair], prefix: Path, pipeline: Pipeline, workers: int, report: SplitReport
) -> None:
    source, target = pipeline.source, pipeline.target
    stem = f"{prefix}.{source.language}-{target.language}"
    with (
        open_binarized(Path(f"{stem}.{source.language}"), len(source.surfaces)) as sources,
        open_binarized(Path(f"{stem}.{target.language}"), len(target.surfaces)) as targets,
    ):
        for chunk in map_chunks(partial(_encode_pair, pipeline), pairs, workers):
            for writer, sentences in zip((sources, targets), zip(*chunk, strict=True), strict=True):
                writer.write(sentences)
                report.tokens += sum(map(len, sentences))
                report.unknown_tokens += sum(ids.count(UNK) for ids in sentences)
        report.kept = sources.count - report.joined
