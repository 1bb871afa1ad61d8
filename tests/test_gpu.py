"""Training and decoding on a GPU, or without one on `tests.stand_in`. Other tests use the CPU."""

import random
import warnings
from contextlib import contextmanager, nullcontext

import pytest
import torch
from fairseq.utils import move_to_cuda

from leca import LecaError, Translator
from leca.inference import linear
from leca.inference.layers import Weights
from leca.inference.network import Network
from leca.inference.scorer import NetworkScorer
from leca.nn.settings import ModelSettings
from leca.search.scorer import Wanted
from leca.tasks.case_criterion import CaseCrossEntropy
from leca.text.vocabulary import EOS
from tests import toy
from tests.commands import ROOT, decoding, run, train_command
from tests.models import CPU, T5, TRACKING, batch, criterion_of, untrained
from tests.stand_in import WAIT, stand_in
from tests.test_case_commands import QUICK, prepared
from tests.test_network import assert_same_shortlists, network_of, sources_of
from tests.test_training import logs
from tests.test_translate import has
from tests.toy import lines_of

IS_REAL = torch.cuda.is_available()
GPU = torch.device("cuda", 0)
MOST_WAITS = 2

ONE_RANK = ("--distributed-world-size", 1)
MUON = ("--fp16-no-flatten-grads",)
ADAM = ("--optimizer", "adam", "--lr", 0.006, "--adam-betas", "(0.9,0.98)")
MODELS = {
    "pointer": {},
    "tracking": {**TRACKING, "ties": True},
    "T5 adapter": {**T5, **TRACKING, "gated_ffn": True, "lora_rank": 3},
    "CP-pre": {**TRACKING, "case": "pre", "adaptive_scaling": True},
    "CP-pos": {"case": "pos"},
    "JP": {"case": "joint", "pointer": False},
}


@pytest.fixture
def gpu():
    with nullcontext() if IS_REAL else stand_in():
        yield


@contextmanager
def counting_waits():
    """Gives a function that returns the number of waits since its last call."""

    def count():
        waits = sum(WAIT in str(warning.message) for warning in caught)
        caught.clear()
        return waits

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield count
        finally:
            torch.cuda.set_sync_debug_mode("default")


def on_gpu(command):
    done = run(*["tests.stand_in"] * (not IS_REAL), *(word for word in command if word != "--cpu"))
    assert "fairseq-train" not in command or "CUDA enviroments" in done.log  # fairseq's spelling.
    return done


def network_on(device, model, dtype=torch.float32):
    weights = Weights(model.state_dict(), dtype, device)
    return Network(ModelSettings.of(model.cfg), weights, model.codec)


def steps_of(networks, sources):
    """The shortlists of steps in which rows fork, ask for all there is, and sentences join."""
    rng, size, parents = random.Random(0), networks[0].symbol_count, []
    scorer, ends_word = NetworkScorer(networks, [4, 5], 1.0), bytes(s % 9 == 0 for s in range(size))
    for joining in (sources[:2], [], sources[2:], []):
        last = rng.choices(range(15, 34), k=len(parents)) + [EOS] * len(joining)
        parents += scorer.admit(joining) if joining else ()
        rows = range(len(parents))
        named = sorted(rng.choices(rows, k=9)), rng.choices(range(8, 56), k=9)
        yield scorer.step(Wanted(parents, last, 3, *named, list(rows[::2]), ends_word))
        parents = sorted([*rows] * 2)


@pytest.fixture(scope="module")
def workshop():
    examples = ROOT / "examples/workshop"
    terms = [line.split("\t") for line in lines_of(examples / "test.constraints")]
    return lines_of(examples / "test.en")[:10], terms[:10]


@pytest.fixture(scope="module")
def on_cpu():
    return Translator.load("bundled", precision="fp32")


@pytest.mark.parametrize("members", [1, 2])
@pytest.mark.parametrize("name", MODELS)
def test_a_step_scores_as_on_a_cpu_with_few_waits(data, gpu, name, members):
    models = [untrained(data, seed=seed, **MODELS[name]) for seed in range(members)]
    sources, networks = sources_of(models[0]), [network_on(GPU, model) for model in models]
    expected = list(steps_of(list(map(network_of, models)), sources))
    with counting_waits() as waits:
        for ours, theirs in zip(steps_of(networks, sources), expected, strict=True):
            assert 0 < waits() <= MOST_WAITS
            assert_same_shortlists(ours, theirs, 1e-3)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int8])
@pytest.mark.parametrize("name", ["T5 adapter", "CP-pre"])
def test_reduced_precision_stays_close_with_few_waits(data, gpu, name, dtype):
    model = untrained(data, **MODELS[name])
    sources, network = sources_of(model), network_on(GPU, model, dtype)
    expected = list(steps_of([network_of(model)], sources))
    with counting_waits() as waits:
        for ours, theirs in zip(steps_of([network], sources), expected, strict=True):
            assert 0 < waits() <= MOST_WAITS
            assert ours.named == pytest.approx(theirs.named, abs=0.2)


def with_large_products(model):
    """As in Flan-T5, each feed-forward layer gives more than fp16 holds."""
    with torch.no_grad():
        for layer in (*model.encoder.layers, *model.decoder.layers):
            layer.fc1.weight *= 300
            layer.fc2.weight *= 300
    return model


@pytest.mark.parametrize("device", [GPU, CPU], ids=str)
def test_fp16_decodes_a_t5_whose_products_are_too_large_for_it(data, gpu, device):
    model = with_large_products(untrained(data, **T5, gated_ffn=True))
    networks = network_on(device, model, torch.float16), network_of(model)
    steps = (steps_of([network], sources_of(model)) for network in networks)
    for ours, expected in zip(*steps, strict=True):
        assert ours.named == pytest.approx(expected.named, abs=0.05)


def test_fp16_trains_a_t5_whose_products_are_too_large_for_it(data, gpu):
    model = with_large_products(untrained(data, **T5, gated_ffn=True))
    sample, found = move_to_cuda(batch(model)), []
    for dtype in (torch.float32, torch.float16):
        loss = criterion_of(CaseCrossEntropy, model)(model.to(GPU, dtype), sample)[0]
        model.zero_grad()
        loss.backward()
        found.append(model.encoder.layers[0].self_attn.v_proj.weight.grad.float().cpu())
    assert (found[1] - found[0]).norm() < 0.05 * found[0].norm()


@pytest.mark.parametrize("device", [GPU, CPU], ids=str)
def test_any_other_overflow_is_reported(data, gpu, device):
    model = with_large_products(untrained(data))
    with pytest.raises(LecaError, match="overflow"):
        list(steps_of([network_on(device, model, torch.float16)], sources_of(model)))


@pytest.mark.parametrize("enforce", ["soft", "hard", "grid"])
def test_fp32_translates_as_on_a_cpu(on_cpu, workshop, gpu, enforce):
    ours, expected = (
        translator.translate(*workshop, enforce=enforce)
        for translator in (Translator.load("bundled", device="cuda", precision="fp32"), on_cpu)
    )
    assert [result.text for result in ours] == [result.text for result in expected]
    assert [r.score for r in ours] == pytest.approx([r.score for r in expected], abs=1e-3)


def test_the_default_precision_keeps_every_term_and_most_translations(on_cpu, workshop, gpu):
    results = Translator.load("bundled", device="cuda").translate(*workshop)
    assert all(has(r.text, *terms) for r, terms in zip(results, workshop[1], strict=True))
    pairs = zip(results, on_cpu.translate(*workshop), strict=True)
    assert sum(ours.text == expected.text for ours, expected in pairs) >= 0.7 * len(results)


def test_a_public_model_writes_a_letter_that_it_lacks(en_de, gpu):
    """With a prefix, too. `en_de` has fetched the model."""
    translator = Translator.load("hf:google-t5/t5-small", device="cuda")
    [result] = translator.translate(["He eats."], [["Señor"]], prefix=["Der"], beam=2)
    assert result.text.startswith("Der")
    assert has(result.text, "Señor")


def test_recasing_avoiding_and_inspecting(on_cpu, gpu):
    translator, text = (
        Translator.load("bundled", device="cuda", precision="fp32"),
        "The dog sleeps.",
    )
    assert translator.recase([text], ["der hund schläft."]) == ["Der Hund schläft."]
    assert not has(translator.translate([text], avoid=[["Hund"]])[0].text, "Hund")
    ours, expected = (own.inspect(text, ["Köter"]) for own in (translator, on_cpu))
    for name in ("gate", "self_attention", "cross_attention"):
        parts = (torch.tensor(getattr(each, name)) for each in (ours, expected))
        torch.testing.assert_close(*parts, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("major", "dtype"), [(7, torch.float32), (8, torch.bfloat16)])
def test_auto_is_bf16_on_a_gpu_that_has_it(monkeypatch, major, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (major, 5))
    assert linear.dtype_of("auto", GPU) == dtype


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory"), RuntimeError("CUBLAS_STATUS_FAILED")]
)
def test_a_device_error_while_loading_is_reported_as_itself(gpu, monkeypatch, error):
    make = linear.FloatLinear

    def failing(weight, *rest):
        if weight.is_cuda:
            raise error
        return make(weight, *rest)

    monkeypatch.setattr(linear, "FloatLinear", failing)
    with pytest.raises(LecaError, match=f"^cuda:0 could not load the model: {error}$"):
        Translator.load("bundled", device="cuda")


@pytest.mark.parametrize("name", MODELS)
def test_a_training_step_has_the_cpus_gradients(data, gpu, name):
    found = []
    for device in (GPU, CPU):
        model = untrained(data, **MODELS[name]).train()
        sample = move_to_cuda(batch(model), device)
        criterion = criterion_of(CaseCrossEntropy, model, term_weight=2.0)
        loss = criterion(model.to(device), sample)[0]
        loss.backward()
        assert loss.device == device
        trained = [weight for weight in model.parameters() if weight.grad is not None]
        found.append([loss.detach().cpu(), *(weight.grad.cpu() for weight in trained)])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("case", "flags"),
    [("none", ADAM), ("pre", (*MUON, "--adaptive-scaling", "--track-terms"))],
    ids=["adam", "muon, tracking and a case decoder"],
)
def test_fp16_training_resumes_and_learns_as_on_a_cpu(tmp_path, case, flags):
    corpus = toy.write_corpus(tmp_path, {"train": 43, "valid": 4, "test": 4})
    data, last = prepared(corpus, tmp_path, case), 8
    flags = ("--arch", "leca_transformer_tiny", *QUICK, *ONE_RANK, "--max-tokens", 250, *flags)
    expected = logs(run(*train_command(data, tmp_path / "cpu", *flags, updates=last)), "train")
    flags += ("--fp16", "--fp16-init-scale", 4)
    for limit in (("--max-epoch", 1), ()):
        done = on_gpu(train_command(data, tmp_path / "gpu", *flags, *limit, updates=last))
        epoch = logs(done, "train")[-1]
        assert float(epoch["train_loss"]) == pytest.approx(
            float(expected[epoch["epoch"] - 1]["train_loss"]), rel=0.02
        )
        if limit:  # No pair is lost from an odd last batch.
            assert round(float(epoch["train_bsz"]) * int(epoch["train_num_updates"])) == 43
    assert "(epoch 2 @" in done.log


def check_that_it_copies_and_aligns(corpus, data, checkpoint):
    flags = ("--fp16", "--constraints-file", corpus / "test.terms", "--print-alignment")
    done = on_gpu(decoding("generate", data, checkpoint, *flags))
    pairs = zip(done.field("D"), lines_of(corpus / "test.de"), strict=True)
    assert sum(ours == reference for ours, reference in pairs) >= 32
    assert len(list(filter(None, done.field("A")))) == 40


def test_fairseq_generate_copies_and_aligns_in_fp16(corpus, data, checkpoint):
    check_that_it_copies_and_aligns(corpus, data, checkpoint)


@pytest.mark.skipif(not IS_REAL, reason="400 updates are too slow on the stand-in")
def test_the_pointer_converges_in_fp16(corpus, data, tmp_path):
    flags = ("--arch", "leca_transformer_tiny", *QUICK, "--total-num-update", 400, *ADAM)
    on_gpu(train_command(data, tmp_path, *flags, *ONE_RANK, "--fp16", updates=400))
    check_that_it_copies_and_aligns(corpus, data, tmp_path / "checkpoint_last.pt")
