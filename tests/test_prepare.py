"""`leca prepare`."""

import tracemalloc

import pytest
from fairseq.data.data_utils import load_indexed_dataset

from leca.data.prepare import prepare
from leca.data.prepare_settings import PrepareSettings
from leca.text.pipeline import Pipeline
from tests import toy
from tests.commands import refusal, run
from tests.toy import lines_of, write_lines

EN_DE = ("leca", "prepare", "-s", "en", "-t", "de")


def texts(folder, split, side):
    """A split as fairseq's own reader sees it."""
    pipeline = Pipeline.load(folder)
    codec = getattr(pipeline, side)
    pair = f"{pipeline.source.language}-{pipeline.target.language}"
    dataset = load_indexed_dataset(str(folder / f"{split}.{pair}.{codec.language}"))
    return [codec.decode(dataset[index].tolist()) for index in range(len(dataset))]


def test_fairseq_reads_back_the_text(corpus, data):
    for split in ("train", "valid", "test"):
        assert texts(data, split, "source") == lines_of(corpus / f"{split}.en")
        assert texts(data, split, "target") == lines_of(corpus / f"{split}.de")


def test_drops_are_reported_and_only_from_training_text(tmp_path):
    write_lines(tmp_path / "a.en", ["One dog.", "", "a b c d e f", "A\ttab."])
    write_lines(tmp_path / "a.de", ["Ein Hund.", "Leer.", "Lang.", "@@"])
    files = tmp_path / "a"
    done = run(*EN_DE, "--train", files, "--test", files, "--max-words", 5, "-o", tmp_path / "out")
    assert "train: 2 pairs; dropped 1 with an empty side, 1 with over 5 words" in done.err
    assert lines_of(tmp_path / "out/dropped.tsv") == ["2\tan empty side", "3\tover 5 words"]
    assert texts(tmp_path / "out", "train", "source") == ["One dog.", "A\ttab."]
    assert texts(tmp_path / "out", "test", "source") == lines_of(tmp_path / "a.en")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (b"x\n", "a.en:2: has no counterpart"),
        (b"x\ny\nz\n", "a.de:3: has no counterpart"),
        (b"x\n\xffy\n", "a.de:2: byte 0xFF is not valid UTF-8"),
        (b"\n\n", "no pair is usable: 2 with an empty side"),
    ],
)
def test_bad_files_are_refused_and_nothing_is_left(tmp_path, target, message):
    write_lines(tmp_path / "a.en", ["a", "b"])
    (tmp_path / "a.de").write_bytes(target)
    assert message in refusal(*EN_DE, "--train", tmp_path / "a", "-o", tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.de", "a.en"]


def test_an_existing_folder_is_not_overwritten(corpus, data):
    assert "already exists" in refusal(*EN_DE, "--train", corpus / "train", "-o", data)


def test_too_small_a_vocabulary_names_a_size_that_works(corpus, tmp_path):
    command = (*EN_DE, "--train", corpus / "train", "-o", tmp_path / "out", "--vocab-size")
    needed = int(refusal(*command, 50).split()[-1])
    run(*command, needed)
    assert len(Pipeline.load(tmp_path / "out").target.vocabulary) == needed


def test_workers_keep_the_order(tmp_path, data):
    toy.write_corpus(tmp_path, {"train": 12_000})
    flags = ("--like", data, "--train", tmp_path / "train", "--workers", 2)
    run("leca", "prepare", *flags, "-o", tmp_path / "out")
    assert texts(tmp_path / "out", "train", "target") == lines_of(tmp_path / "train.de")
    assert (
        Pipeline.load(tmp_path / "out").target.vocabulary == Pipeline.load(data).target.vocabulary
    )


def test_nothing_is_kept_for_each_line(tmp_path, data):
    def objects_at_peak(count):
        folder = tmp_path / str(count)
        folder.mkdir()
        toy.write_corpus(folder, {"train": count})
        splits = {"train": (folder / "train.en", folder / "train.de")}
        tracemalloc.start()
        prepare(
            splits,
            folder / "out",
            PrepareSettings("en", "de", sample_size=100),
            Pipeline.load(data),
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    objects_at_peak(500)  # Fills the caches, which would count against the first measurement.
    assert objects_at_peak(20_000) < 1.2 * objects_at_peak(5_000)


def test_joined_pairs_stay_parallel_and_reach_the_length(corpus, tmp_path):
    run(*EN_DE, "--train", corpus / "train", "--joined-pairs", 100, "-o", tmp_path / "out")
    sources, targets = (
        texts(tmp_path / "out", "train", side)[1500:] for side in ("source", "target")
    )
    known = set(zip(lines_of(corpus / "train.en"), lines_of(corpus / "train.de"), strict=True))
    for source, target in zip(sources, targets, strict=True):
        parts = (text.replace(". ", ".\n").split("\n") for text in (source, target))
        assert set(zip(*parts, strict=True)) <= known
    assert len(sources) == 100
    assert 90 <= max(len(text.split()) for text in sources) <= 110


def test_the_papers_setup_with_jieba_moses_and_bpe(tmp_path):
    write_lines(tmp_path / "a.zh", ["我喜欢北京。", "他不喜欢我的狗。"] * 3)
    write_lines(tmp_path / "a.en", ["I like Beijing.", "He doesn't like my dog."] * 3)
    flags = ("--tokenizer", "moses", "--subwords", "subword-nmt", "-o", tmp_path / "out")
    run("leca", "prepare", "-s", "zh", "-t", "en", "--train", tmp_path / "a", *flags)
    pipeline = Pipeline.load(tmp_path / "out")
    assert pipeline.source.tokenizer.tokenize("我喜欢北京。") == "我 喜欢 北京 。"
    assert pipeline.target.vocabulary.spell(pipeline.target.encode("like.")) == ["like", "."]
    assert texts(tmp_path / "out", "train", "source") == lines_of(tmp_path / "a.zh")
    assert texts(tmp_path / "out", "train", "target") == lines_of(tmp_path / "a.en")
