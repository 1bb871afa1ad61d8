"""Each case method through the real commands, together with LeCA."""

import json
import random

import pytest

from case_nmt.methods import METHODS
from leca import Translator
from leca.evaluation.scores import score
from leca.text.words import words_of
from tests import toy
from tests.commands import (
    ROOT,
    decoding,
    generate,
    interactive,
    refusal,
    run,
    run_together,
    train,
    train_command,
)
from tests.test_generate import all_present
from tests.test_training import logs
from tests.test_translate import has, one
from tests.toy import lines_of, write_lines

CASE_PLUGIN = ["--user-dir", ROOT / "case_nmt", "--task", "leca_translation"]
QUICK = [
    *(
        "--criterion",
        "case_cross_entropy",
        "--dropout",
        0,
        "--sampler",
        "paper",
        "--frequent-words",
        2,
    ),
    *("--optimizer", "leca_muon", "--lr", 0.01, "--max-tokens", 500),
    *("--lr-scheduler", "polynomial_decay", "--warmup-updates", 10, "--total-num-update", 200),
]


def prepared(corpus, folder, method, *flags):
    splits = [flag for name in ("train", "valid", "test") for flag in (f"--{name}", corpus / name)]
    run(
        "leca",
        "prepare",
        "-s",
        "en",
        "-t",
        "de",
        *splits,
        "--case",
        method,
        *flags,
        "-o",
        folder / "data",
    )
    return folder / "data"


@pytest.fixture(scope="module", params=[method for method in METHODS if method != "none"])
def trained(request, corpus, tmp_path_factory):
    """LeCA+Ptr with the method that its data names."""
    folder = tmp_path_factory.mktemp(request.param)
    data = prepared(corpus, folder, request.param)
    scaling = ["--adaptive-scaling"] * (request.param == "pre")
    train(
        data,
        folder,
        "--arch",
        "leca_transformer_tiny",
        *QUICK,
        *scaling,
        updates=200,
        plugin=CASE_PLUGIN,
    )
    run("leca", "pack", folder / "checkpoint_last.pt", "-o", folder / "model")
    return request.param, folder


def test_a_tiny_model_learns_words_and_case(corpus, trained):
    method, folder = trained
    flags = ("--constraints-file", corpus / "test.terms")
    outputs = generate(
        folder / "data", folder / "checkpoint_last.pt", *flags, plugin=CASE_PLUGIN
    ).field("D")
    references = lines_of(corpus / "test.de")
    known = {word for text in lines_of(corpus / "train.de") for word in words_of(text)}
    words = [word for text in outputs for word in words_of(text)]
    assert score(outputs, references)["bleu_uncased"] > 55
    assert sum(word in known for word in words) > (0.8 if method == "lc" else 0.95) * len(words)


def test_case_comes_from_the_model_without_terms_too(corpus, trained):
    method, folder = trained
    command = (
        "leca",
        "recase",
        corpus / "test.en",
        corpus / "test.de",
        "--model",
        folder / "model",
    )
    run(*command, "-o", folder / "recased")
    files = ("--hyp", folder / "recased", "--ref", corpus / "test.de")
    scores = json.loads(run("leca", "score", *files, "--restoration", "--json").out)
    assert scores["case_f1"] == 0 if method == "lc" else scores["case_f1"] > 85
    done = run("leca", "translate", "--model", folder / "model", stdin="The dog sees the child.\n")
    assert [word.istitle() for word in done.out.split()] == [
        method != "lc" and n for n in (True, True, False, False, True)
    ]


@pytest.mark.parametrize("enforce", ["hard", "grid"])
def test_terms_come_out_in_the_case_they_were_given(trained, enforce):
    translator, rng = Translator.load(trained[1] / "model"), random.Random(0)
    words = [
        "iPhone",
        "NATO",
        "Rotes Kreuz",
        "hund",
        "HUND",
        "Hund",
        "Hunde",
        "das",
        "McDonald",
        "İ",
        "B",
    ]
    terms = [rng.choices(words, k=rng.randint(1, 3)) for _ in range(20)]
    results = translator.translate(["The dog sees the phone."] * 20, terms, enforce=enforce, beam=2)
    assert [
        (r.text, own) for r, own in zip(results, terms, strict=True) if not has(r.text, *own)
    ] == []


def test_a_lowercased_source_reads_capitals_like_ordinary_text(trained):
    method, folder = trained
    translator = Translator.load(folder / "model")
    ordinary, shouted = translator.translate(
        ["The dog sees the car.", "THE DOG SEES THE CAR."], bare=True
    )
    assert (ordinary.score == pytest.approx(shouted.score, abs=1e-5)) == (method != "tc")


def test_interactive_prints_each_lines_own_case(trained):
    _, folder = trained
    terms = ["KIND", "Kind", "kind"]
    lines = [f"The dog sees the child.\t{term}" for term in terms]
    flags = ("--enforce", "hard", "--buffer-size", 3, "--batch-size", 3)
    assert all_present(
        interactive(folder / "data", folder / "checkpoint_last.pt", lines, *flags).field("D"), terms
    )


@pytest.mark.parametrize("method", ["lct", "rct", "syn"])
def test_bpe_with_source_case_keeps_its_guarantee(corpus, tmp_path, method):
    data = prepared(
        corpus,
        tmp_path,
        method,
        "--subwords",
        "subword-nmt",
        "--tokenizer",
        "moses",
        "--source-case",
    )
    train(data, tmp_path, "--arch", f"case_{method}_tiny", *QUICK, updates=40)
    run("leca", "pack", tmp_path / "checkpoint_last.pt", "-o", tmp_path / "model")
    translator = Translator.load(tmp_path / "model")
    assert len({r.score for r in translator.translate(["The dog.", "THE DOG."], bare=True)}) == 2
    for terms in (["hund"], ["HAUS", "das"], ["Hund", "Hund", "McHaus"]):
        assert has(one(translator, "The dog sees the house.", *terms, beam=1), *terms)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = toy.write_corpus(
        tmp_path_factory.mktemp("labelled"), {"train": 60, "valid": 24, "test": 3}
    )
    return prepared(folder, folder, "syn")


def test_methods_that_store_case_alike_share_data_and_others_are_caught(labelled, data, tmp_path):
    train(labelled, tmp_path, "--arch", "case_pos_as_tiny", *QUICK)
    checkpoint = tmp_path / "checkpoint_last.pt"
    assert generate(labelled, checkpoint, "--score-reference").field("D") == lines_of(
        labelled.parent / "test.de"
    )
    assert "cannot predict case" in refusal(
        *decoding("generate", labelled, checkpoint, "--stock-generator")
    )
    assert "prepared for --case none" in refusal(*decoding("generate", data, checkpoint))
    message = refusal(*train_command(labelled, tmp_path / "other", "--arch", "case_lct_tiny"))
    assert "prepared for --case syn, but the model has --case lct" in message
    flags = ("--arch", "case_pre_tiny", "--criterion", "leca_cross_entropy")
    assert "case_cross_entropy" in refusal(*train_command(labelled, tmp_path / "other", *flags))
    run("leca", "pack", checkpoint, "-o", tmp_path / "model")
    assert "case prediction" in refusal(
        "leca", "export", "--model", tmp_path / "model", "-o", tmp_path / "out"
    )


def test_case_logs_are_the_same_across_ranks_and_accumulated_batches(labelled, tmp_path):
    """The weights are frozen, so an epoch's sums cannot depend on how its batches are grouped."""
    flags = (
        "--arch",
        "case_syn_as_tiny",
        "--criterion",
        "case_cross_entropy",
        "--dropout",
        0,
        "--lr",
        0,
    )
    flags += ("--batch-size", 8, "--max-epoch", 1, "--cpu-bf16", "off", "--no-save")
    ranks = [
        (
            *("--distributed-world-size", 2, "--distributed-rank", rank, "--distributed-no-spawn"),
            *("--distributed-backend", "gloo", "--ddp-backend", "legacy_ddp"),
            *("--distributed-init-method", f"file://{tmp_path}/meeting"),
        )
        for rank in (0, 1)
    ]
    commands = [
        train_command(labelled, tmp_path, *flags, *own, updates=0)
        for own in [(), ("--update-freq", 3), *ranks]
    ]
    alone, accumulated, two_ranks = (logs(done, "train")[0] for done in run_together(*commands)[:3])
    for key in (
        "word_loss",
        "case_loss",
        "case_weight",
        "case_precision",
        "case_recall",
        "case_f1",
    ):
        values = [float(log[f"train_{key}"]) for log in (alone, accumulated, two_ranks)]
        assert values == pytest.approx([values[0]] * 3, abs=2e-3)
        assert values[0] > 0


def test_tokenized_bleu_and_a_refused_restoration(tmp_path):
    reference = write_lines(tmp_path / "ref", ["He doesn't like the old house, Tom."])
    hypothesis = write_lines(tmp_path / "hyp", ["he doesn't like the old house, Ann."])
    command = ("leca", "score", "--hyp", hypothesis, "--ref", reference, "-t", "en")
    scores = json.loads(run(*command, "--tokenized", "--json").out)
    # Ten Moses tokens, of which the ninth is wrong, and the first too if case counts.
    assert scores["bleu_tokenized_uncased"] == pytest.approx(
        100 * (9 / 10 * 7 / 9 * 6 / 8 * 5 / 7) ** 0.25
    )
    assert scores["bleu_tokenized"] == pytest.approx(100 * (8 / 10 * 6 / 9 * 5 / 8 * 4 / 7) ** 0.25)
    assert scores["bleu"] == score(lines_of(hypothesis), lines_of(reference))["bleu"]
    assert "hyp:1: differs from its reference in more than case" in refusal(
        *command, "--restoration"
    )
