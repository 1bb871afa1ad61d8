"""Training and decoding on a GPU. All other tests keep to the CPU."""

import pytest
import torch

from leca import Translator
from tests import toy
from tests.commands import ROOT, decoding, run, train_command
from tests.test_case_commands import QUICK, prepared
from tests.test_training import logs
from tests.test_translate import has
from tests.toy import lines_of

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")

MUON = ("--fp16-no-flatten-grads",)
ADAM = ("--optimizer", "adam", "--lr", 0.006, "--adam-betas", "(0.9,0.98)")
EXAMPLES = ROOT / "examples/workshop"


def on_gpu(command):
    done = run(*(word for word in command if word != "--cpu"))
    assert "fairseq-train" not in command or "CUDA enviroments" in done.log  # fairseq's spelling.
    return done


@pytest.fixture(scope="module")
def workshop():
    terms = [line.split("\t") for line in lines_of(EXAMPLES / "test.constraints")]
    return lines_of(EXAMPLES / "test.en"), terms


@pytest.mark.parametrize(
    ("case", "flags"),
    [("none", ADAM), ("lct", MUON), ("pre", (*MUON, "--adaptive-scaling"))],
    ids=["adam", "markers", "case decoder"],
)
def test_fp16_training_resumes_and_learns_to_copy(corpus, tmp_path, case, flags):
    data = prepared(corpus, tmp_path, case)
    flags = ("--arch", "leca_transformer_tiny", *QUICK, "--total-num-update", 400, *flags)
    for updates in (20, 400):
        done = on_gpu(train_command(data, tmp_path, *flags, "--fp16", updates=updates))
    assert "@ 20 updates" in done.log
    flags = ("--fp16", "--constraints-file", corpus / "test.terms", "--print-alignment")
    done = on_gpu(decoding("generate", data, tmp_path / "checkpoint_last.pt", *flags))
    pairs = zip(done.field("D"), lines_of(corpus / "test.de"), strict=True)
    assert sum(ours == reference for ours, reference in pairs) >= 32


def test_no_pair_is_lost_from_an_odd_last_batch(tmp_path):
    data = prepared(
        toy.write_corpus(tmp_path, {"train": 43, "valid": 8, "test": 8}), tmp_path, "none"
    )
    flags = ("--arch", "leca_transformer_tiny", "--sampler", "paper", "--max-epoch", 1)
    [epoch] = logs(on_gpu(train_command(data, tmp_path, *flags, updates=99)), "train")
    assert round(float(epoch["train_bsz"]) * int(epoch["train_num_updates"])) == 43


@pytest.mark.parametrize("enforce", ["soft", "hard", "grid"])
def test_fp32_translates_as_on_a_cpu(bundled, workshop, enforce):
    ours, expected = (
        translator.translate(*workshop, enforce=enforce)
        for translator in (Translator.load(device="cuda"), bundled)
    )
    assert [result.text for result in ours] == [result.text for result in expected]
    assert [r.score for r in ours] == pytest.approx([r.score for r in expected], abs=1e-3)


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_reduced_precision_keeps_every_term_and_most_translations(bundled, workshop, precision):
    results = Translator.load(device="cuda", precision=precision).translate(*workshop)
    assert all(has(r.text, *terms) for r, terms in zip(results, workshop[1], strict=True))
    pairs = zip(results, bundled.translate(*workshop), strict=True)
    assert sum(ours.text == expected.text for ours, expected in pairs) >= 0.8 * len(results)


def test_recasing_avoiding_and_inspecting(bundled):
    translator, text = Translator.load(device="cuda"), "The dog sleeps."
    assert translator.recase([text], ["der hund schläft."]) == ["Der Hund schläft."]
    assert not has(translator.translate([text], avoid=[["Hund"]])[0].text, "Hund")
    gates = (own.inspect(text, ["Köter"]).gate for own in (translator, bundled))
    assert next(gates) == pytest.approx(next(gates), abs=1e-3)
