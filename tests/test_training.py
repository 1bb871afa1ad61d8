"""Training through `fairseq-train`."""

import json
import re

import pytest
import torch

from leca import Translator
from leca.nn.checkpoints import read_checkpoint
from leca.nn.stored_model import read_folder
from leca.tasks.config import LecaTranslationConfig
from leca.tasks.translation import LecaTranslationTask
from tests import toy
from tests.commands import (
    STOCK,
    decoding,
    generate,
    refusal,
    run,
    run_together,
    train,
    train_command,
)
from tests.conftest import preprocess

TINY = ("--arch", "leca_transformer_tiny", "--frequent-words", toy.FREQUENT_WORDS)
FROZEN = ("--lr", 0)


def logs(done, kind):
    return [json.loads(line) for line in re.findall(rf"\b{kind}[ |:]+(\{{\".*)", done.log)]


def last(folder):
    return read_checkpoint(folder / "checkpoint_last.pt")[0]


@pytest.fixture(scope="module")
def small_data(tmp_path_factory, data):
    folder = toy.write_corpus(tmp_path_factory.mktemp("small"), {"train": 120, "valid": 8})
    splits = ("--train", folder / "train", "--valid", folder / "valid")
    run("leca", "prepare", "--like", data, *splits, "-o", folder / "data")
    return folder / "data"


def test_a_tiny_model_learns_to_copy(corpus, data, checkpoint):
    def exact(*flags):
        pairs = zip(
            generate(data, checkpoint, *flags).field("D"),
            toy.lines_of(corpus / "test.de"),
            strict=True,
        )
        return sum(output == reference for output, reference in pairs) / 40

    assert exact() < 0.35  # One chance in nine of guessing both nouns.
    assert exact("--constraints-file", corpus / "test.terms") >= 0.9


@pytest.mark.parametrize("workers", [0, 1])
def test_each_epoch_sees_new_constraints(small_data, tmp_path, workers):
    """With frozen weights and no dropout, only the constraints can change an epoch's loss."""
    flags = ("--dropout", 0, "--sampler", "paper", "--max-epoch", 3, "--num-workers", workers)
    done = train(small_data, tmp_path, *TINY, *FROZEN, *flags, "--cpu-bf16", "off", updates=0)
    assert len({log["train_loss"] for log in logs(done, "train")}) == 3


@pytest.mark.parametrize("optimizer", ["adam", "leca_muon"])
def test_a_resumed_run_matches_an_unbroken_one(small_data, tmp_path, optimizer):
    flags = (
        *TINY,
        "--optimizer",
        optimizer,
        "--criterion",
        "leca_cross_entropy",
        "--max-tokens",
        300,
    )
    done = train(small_data, tmp_path / "whole", *flags, updates=20)
    assert len(logs(done, "train")) >= 2
    for updates in (6, 20):
        train(small_data, tmp_path / "broken", *flags, updates=updates)
    torch.testing.assert_close(
        last(tmp_path / "broken").weights, last(tmp_path / "whole").weights, atol=0, rtol=0
    )


def test_batches_with_their_constraints_respect_max_tokens(small_data):
    fairseqs = {"train_subset": "train", "dataset_impl": "mmap", "required_seq_len_multiple": 1}
    config = LecaTranslationConfig(data=str(small_data), seed=1, frequent_words=2, **fairseqs)
    task = LecaTranslationTask.setup_task(config)
    task.load_dataset("train")
    batches = list(task.get_batch_iterator(task.dataset("train"), max_tokens=24).next_epoch_itr())
    sources = [batch["net_input"]["src_tokens"] for batch in batches]
    assert sum(map(len, sources)) == 120
    assert max(source.numel() for source in sources) <= 24
    assert any(source.eq(task.pipeline.source.vocabulary.sep).any() for source in sources)


def test_eval_bleu_follows_the_weights_and_its_checkpoint_loads(corpus, data, tmp_path):
    done = train(
        *(data, tmp_path, *TINY, "--sampler", "paper", "--optimizer", "leca_muon", "--lr", 0.01),
        *("--eval-bleu", "--eval-bleu-args", '{"beam": 2, "max_len_b": 12}', "--update-freq", 2),
        *("--best-checkpoint-metric", "bleu", "--maximize-best-checkpoint-metric"),
        *("--constraints-file", corpus / "valid.terms", "--max-tokens", 1200),
        updates=40,
    )
    scores = [float(log["valid_bleu"]) for log in logs(done, "valid")]
    assert scores[-1] > scores[0] + 10
    assert len(generate(data, tmp_path / "checkpoint_best.pt").field("D")) == 40


@pytest.mark.parametrize("optimizer", ["adam", "leca_muon"])
def test_fp16_trains_and_decodes(small_data, data, tmp_path, optimizer):
    flags = (
        "--fp16",
        "--fp16-init-scale",
        4,
        "--fp16-no-flatten-grads",
        "--optimizer",
        optimizer,
        "--log-interval",
        1,
    )
    done = train(small_data, tmp_path, *TINY, *flags, "--max-tokens", 200, updates=8)
    losses = [float(log["loss"]) for log in logs(done, "train_inner")]
    assert "overflow" not in done.log
    assert losses[-1] < losses[0]
    assert (
        len(generate(data, tmp_path / "checkpoint_last.pt", "--fp16", "--max-len-b", 3).field("D"))
        == 40
    )


@pytest.mark.parametrize(
    ("flags", "switches"),
    [
        (["--no-pointer"], (False, True, "restart")),
        (
            ["--no-pointer", "--no-segments", "--constraint-positions", "consecutive"],
            (False, False, "consecutive"),
        ),
        (["--no-segments", "--checkpoint-activations"], (True, False, "restart")),
    ],
)
def test_each_part_has_a_switch_that_the_checkpoint_remembers(
    corpus, small_data, data, tmp_path, flags, switches
):
    train(small_data, tmp_path, *TINY, *flags)
    stored = last(tmp_path)
    assert (
        stored.settings.pointer,
        stored.settings.segments,
        stored.settings.constraint_positions,
    ) == switches
    assert (
        "decoder.gate.weight" in stored.weights,
        "encoder.embed_segments.weight" in stored.weights,
    ) == switches[:2]
    flags = ("--constraints-file", corpus / "test.terms", "--max-len-b", 3)
    assert len(generate(data, tmp_path / "checkpoint_last.pt", *flags).field("D")) == 40


def scores(done):
    return [float(row[0]) for row in done.rows("H")]


def test_warm_start_from_stock_fairseq_translates_as_before(stock_data, stock_checkpoint, tmp_path):
    before = generate(stock_data, stock_checkpoint, plugin=STOCK)
    train(stock_data, tmp_path, *TINY, "--warm-start", stock_checkpoint, *FROZEN, updates=1)
    after = generate(stock_data, tmp_path / "checkpoint_last.pt")
    assert last(tmp_path).settings.pointer
    assert after.field("H") == before.field("H")
    # The 8 new symbols take label smoothing's floor: 0.1 × 8 / 55 of the mass, or 0.02 bits.
    assert scores(after) == pytest.approx(scores(before), abs=0.03)


def test_a_warm_started_model_learns_to_copy(
    corpus, stock_corpus, stock_data, stock_checkpoint, tmp_path
):
    flags = ("--warm-start", stock_checkpoint, "--sampler", "paper", "--dropout", 0)
    train(stock_data, tmp_path, *TINY, *flags, "--optimizer", "leca_muon", updates=200)
    done = generate(
        stock_data, tmp_path / "checkpoint_last.pt", "--constraints-file", corpus / "test.terms"
    )
    pairs = zip(done.field("H"), toy.lines_of(stock_corpus / "test.de"), strict=True)
    assert sum(output == reference for output, reference in pairs) >= 32


def test_fairseqs_own_finetune_flag_takes_a_plain_checkpoint(
    stock_data, stock_checkpoint, tmp_path
):
    stock = read_checkpoint(stock_checkpoint)[0]
    shape = [
        *("--arch", "leca_transformer", "--encoder-layers", 1, "--decoder-layers", 2),
        *("--encoder-embed-dim", 48, "--encoder-ffn-embed-dim", 64, "--encoder-attention-heads", 2),
    ]
    train(
        stock_data, tmp_path, *shape, "--finetune-from-model", stock_checkpoint, *FROZEN, updates=1
    )
    key = "decoder.layers.1.fc1.weight"
    assert torch.equal(last(tmp_path).weights[key], stock.weights[key])


def test_a_packed_model_is_fine_tuned_on_data_like_it(small_data, model, tmp_path):
    train(
        small_data,
        tmp_path,
        "--arch",
        "leca_transformer",
        "--warm-start",
        model,
        "--no-ties",
        *FROZEN,
        updates=1,
    )
    torch.testing.assert_close(
        last(tmp_path).weights, read_folder(model)[0].weights, atol=0, rtol=0
    )


def test_warm_start_refuses_another_vocabulary(stock_data, model, tmp_path):
    message = refusal(*train_command(stock_data, tmp_path, *TINY, "--warm-start", model))
    assert "leca prepare --like" in message


def test_a_missing_task_is_named(data, checkpoint):
    message = refusal(*decoding("generate", data, checkpoint, plugin=STOCK))
    assert "--task leca_translation" in message


def test_separate_dictionaries_are_refused_for_leca(stock_corpus, tmp_path):
    separate = preprocess(stock_corpus, tmp_path / "data")
    assert "--joined-dictionary" in refusal(*train_command(separate, tmp_path, *TINY))


def test_two_ranks_train_together(small_data, tmp_path):
    def rank(number):
        return train_command(
            *(small_data, tmp_path, *TINY, "--criterion", "leca_cross_entropy", "--max-epoch", 2),
            *(
                "--distributed-world-size",
                2,
                "--distributed-rank",
                number,
                "--distributed-no-spawn",
            ),
            *("--distributed-backend", "gloo", "--ddp-backend", "legacy_ddp"),
            *("--distributed-init-method", f"file://{tmp_path}/meeting"),
            updates=0,
        )

    first, second = run_together(rank(0), rank(1))
    assert (first.status, second.status) == (0, 0), first.log[-2000:] + second.log[-2000:]
    updates = 0
    for log in logs(first, "train"):
        steps, updates = int(log["train_num_updates"]) - updates, int(log["train_num_updates"])
        assert steps * float(log["train_bsz"]) == pytest.approx(120, abs=1)
    assert updates > 0


def test_a_run_that_began_without_ties_resumes_without(data, tmp_path):
    """As every run of format version 1 did."""
    train(data, tmp_path, "--arch", "leca_transformer_tiny", "--no-ties", updates=1)
    assert "Loaded checkpoint" in train(data, tmp_path, "--arch", "leca_transformer_tiny").log
    run("leca", "pack", tmp_path / "checkpoint_last.pt", "-o", tmp_path / "model")
    assert '"ties": false' in (tmp_path / "model/model.json").read_text()
    assert len(Translator.load(tmp_path / "model").translate(["The dog."])) == 1
