"""The inference network, and the CTranslate2 export, against the fairseq model."""

import os
import subprocess
import sys

import pytest
import torch

from leca import compat
from leca.export import source_tokens
from leca.inference import compiled, linear
from leca.inference.layers import Weights
from leca.inference.network import Network
from leca.inference.scorer import make_scorer
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import StoredModel, write_folder
from leca.search.scorer import Wanted
from leca.text.packed import pack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, PAD
from tests.commands import refusal, run
from tests.models import CPU, T5, TRACKING, batch, log_probs, untrained

POST_NORM = {"encoder_normalize_before": False, "decoder_normalize_before": False}
LEARNED = {"encoder_learned_pos": True, "decoder_learned_pos": True, "layernorm_embedding": True}
UNSHARED = {"share_all_embeddings": False, "no_scale_embedding": True, "activation_fn": "gelu"}
UNEQUAL = {
    "share_all_embeddings": False,
    "decoder_embed_dim": 32,
    "decoder_input_dim": 16,
    "decoder_output_dim": 24,
}


def network_of(model, dtype=torch.float32, compile=False, usual=None):
    weights = Weights(model.state_dict(), dtype, CPU)
    network = Network(ModelSettings.of(model.cfg), weights, model.codec, compile, usual)
    assert network.is_compiled == compile
    return network


needs_kernels = pytest.mark.skipif(not compiled.kernels(), reason="the kernels were not built")
both_paths = pytest.mark.parametrize("compile", [False, pytest.param(True, marks=needs_kernels)])


def check_against_full_passes(model, network, tolerance):
    """Rows fork, die and change in number, and a sentence leaves, as in a grid."""
    source = batch(model)["net_input"]["src_tokens"]
    scorer = make_scorer([network], source)
    history = torch.full((3, 1, 1), EOS)
    for step, rows in enumerate([4, 4, 7, 2, 9, 9, 9, 9, 9, 9, 9, 9, 3, 1]):
        values, offset = scorer.step(history[:, :, -1])
        inputs = {
            "src_tokens": source.repeat_interleave(history.size(1), 0),
            "src_lengths": None,
            "prev_output_tokens": history.flatten(0, 1),
        }
        expected = log_probs(model, inputs)[:, -1].view_as(values)
        torch.testing.assert_close(values + offset, expected, atol=tolerance, rtol=0)
        kept = torch.tensor([0, 2]) if step == 3 else None
        if kept is not None:
            source, history = source[kept], history[kept]
        parents = torch.randint(history.size(1), (len(source), rows))
        scorer.select(kept, parents)
        inherited = history[torch.arange(len(source))[:, None], parents]
        symbols = torch.randint(4, network.symbol_count, (len(source), rows, 1))
        # Half are the source's own, so that terms are begun and written.
        copies = source.gather(1, torch.randint(source.size(1), symbols.shape[:2]))[..., None]
        symbols = torch.where(torch.rand(symbols.shape) < 0.5, copies, symbols)
        symbols += symbols % network.vocabulary_size == PAD
        history = torch.cat([inherited, symbols], 2)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        POST_NORM,
        LEARNED,
        UNSHARED,
        UNEQUAL,
        {"pointer": False, "segments": False, "constraint_positions": "consecutive"},
        {"no_token_positional_embeddings": True, "no_decoder_final_norm": True},
        {"ties": True, "lora_rank": 3, "source_prefix": "17", "decoder_prefix": "2 18"},
        T5,
        {**T5, "gated_ffn": True, "lora_rank": 3, "constraint_positions": "consecutive"},
        TRACKING,
        {**TRACKING, "pointer": False, "ties": True, "decoder_prefix": "2 20"},
        {**TRACKING, **T5, "lora_rank": 3},
    ],
)
@both_paths
@torch.inference_mode()
def test_step_by_step_equals_fairseqs_full_pass(data, settings, compile):
    model = untrained(data, **settings)
    check_against_full_passes(model, network_of(model, compile=compile), 1e-4)


@torch.inference_mode()
def test_without_onednn(data, monkeypatch):
    monkeypatch.setattr(compat, "onednn_packed", lambda weight: None)
    model = untrained(data)
    check_against_full_passes(model, network_of(model), 1e-4)


@both_paths
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int8])
@pytest.mark.parametrize("settings", [{}, TRACKING])
@torch.inference_mode()
def test_reduced_precision_stays_close(data, dtype, compile, settings):
    model = untrained(data, **settings)
    check_against_full_passes(model, network_of(model, dtype, compile), 0.15)


@needs_kernels
@pytest.mark.parametrize("settings", [{}, {"pointer": False}, T5, TRACKING, {**T5, **TRACKING}])
@torch.inference_mode()
def test_the_kernels_shortlist_is_that_of_the_whole_vocabulary(data, monkeypatch, settings):
    monkeypatch.setattr("leca.inference.output._BLOCK", 75)
    model = untrained(data, **settings)
    source = batch(model)["net_input"]["src_tokens"]
    networks = [network_of(model, compile=compile) for compile in (True, False)]
    size = networks[0].symbol_count
    penalties, word_ends = torch.where(torch.rand(2, size) < 0.3, -torch.inf, 0.0)
    penalties[10], word_ends[10] = 2.0, 0.0
    if settings is T5:
        for each in networks:
            each.unlock = (torch.arange(size) % 2) * 3.0
    scorers = [make_scorer([each], source, spelled=source % 20 + 30) for each in networks]
    last, live = torch.full((3, 1), EOS), torch.ones(3, 1, dtype=torch.bool)
    for _ in range(5):
        wanted = Wanted(7, torch.randint(8, 56, (*last.shape, 9)), last % 2 == 0, word_ends)
        found, expected = (scorer.shortlist(last, live, wanted, penalties) for scorer in scorers)
        assert torch.equal(found.symbols[live], expected.symbols[live])
        torch.testing.assert_close(found.log_probs[live], expected.log_probs[live])
        parents = live.float().multinomial(4, replacement=True)
        for scorer in scorers:
            scorer.select(None, parents)
        last, live = torch.randint(15, 34, (3, 4)), torch.rand(3, 4).argsort() > 0


@needs_kernels
@pytest.mark.parametrize("settings", [{}, {"pointer": False}, T5, TRACKING, {**T5, **TRACKING}])
@torch.inference_mode()
def test_skipping_symbols_is_a_softmax_over_the_usual_and_the_needed(data, monkeypatch, settings):
    monkeypatch.setattr("leca.inference.output._BLOCK", 40)
    model = untrained(data, **settings)
    source = batch(model)["net_input"]["src_tokens"][:1].repeat(2, 1)
    size, spelled = len(model.decoder.dictionary), torch.tensor([[31, 31, 32]] * 2)
    usual = torch.tensor([PAD, EOS, *range(3, size, 3)])
    skipping = make_scorer([network_of(model, torch.int8, True, usual)], source, 1, spelled, True)
    reachable = torch.zeros(size, dtype=torch.bool)
    reachable[torch.cat([usual, source[0], spelled[0]])] = True
    plain = network_of(model, torch.int8, True, usual)
    logits = plain.output.logits
    plain.output.logits = lambda *arguments: logits(*arguments).masked_fill_(~reachable, -torch.inf)
    dense = make_scorer([plain], source)
    last = torch.full((2, 1), EOS)
    for kept in (None, torch.tensor([1]), None):
        live = torch.ones_like(last, dtype=torch.bool)
        wanted = Wanted(int(reachable.sum()), spelled[: len(last), None])
        found = skipping.shortlist(last, live, wanted, torch.zeros(size))
        values, offset = dense.step(last)
        assert set(found.symbols[0, 0].tolist()) == set(reachable.nonzero()[:, 0].tolist())
        expected = (values + offset).gather(2, found.symbols)
        torch.testing.assert_close(found.log_probs, expected, atol=0.05, rtol=0)
        last = torch.full((len(last) if kept is None else 1, 1), 31)
        for scorer in (skipping, dense):
            scorer.select(kept, torch.zeros_like(last))


@needs_kernels
def test_a_kernel_refuses_tensors_that_do_not_fit():
    for x in (torch.ones(2, 16), torch.ones(8, 3).t(), torch.ones(3, 8).half()):
        with pytest.raises(RuntimeError, match="do not fit"):
            compiled.kernels().rectify((x, None, None), 0.0, (torch.ones(3, 8), None, None, 0))


@pytest.mark.parametrize("onednn", [True, False])
@pytest.mark.parametrize("unsigned", [True, False])
def test_an_int8_row_does_not_depend_on_its_batch(monkeypatch, onednn, unsigned):
    if not onednn:  # As on ARM.
        monkeypatch.setattr(compat, "cpu_has_fast_int8", lambda: False)
    torch.manual_seed(0)
    weight, bias, x = torch.randn(40, 96), torch.randn(40), torch.randn(37, 96)
    x = (x.relu() if unsigned else x) * torch.logspace(-3, 3, 37)[:, None]
    layer = linear.make_linear(weight, bias, torch.int8, unsigned)
    assert torch.equal(layer(x), torch.cat([layer(row[None]) for row in x]))
    error = (layer(x) - x @ weight.t() - bias).norm(dim=1) / (x @ weight.t()).norm(dim=1)
    assert error.max() < 0.03


needs_onednn = pytest.mark.skipif(
    not compat.cpu_has_fast_int8(), reason="int8 has no kernels of oneDNN here"
)


@needs_onednn
@pytest.mark.parametrize("make", [compat.onednn_int8, compat.onednn_int8_by_convolution])
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 8), (37, 20), (600, 512)])
def test_int8_products_are_exact_in_any_shape(make, outputs, inputs):
    torch.manual_seed(0)
    weight = torch.randint(-63, 64, (outputs, inputs), dtype=torch.int8)
    scales, bias = 2.0 ** torch.randint(-3, 3, (outputs,)), torch.randint(99, (outputs,)).float()
    multiply = make(weight, scales, bias)
    for rows in (1, 2, 5, 13, 320):
        x = torch.randint(256, (rows, inputs), dtype=torch.uint8)
        assert torch.equal(multiply(x), ((x.long() @ weight.long().t()) * scales + bias))


@needs_onednn
def test_int8_does_not_overflow_with_avx2_alone():
    program = (
        "import torch; from leca.inference.linear import make_linear\n"
        "print(make_linear(torch.ones(8, 64), None, torch.int8)(torch.ones(16, 64)).min().item())"
    )
    capped = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=capped)
    assert float(printed) == pytest.approx(64, abs=1e-3)


@needs_onednn
@pytest.mark.parametrize(
    "processor",
    [
        {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"},
        {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE"},
    ],
    ids=["AVX2", "AVX-512"],
)
def test_int8_weights_are_laid_out_once_without_vnni(processor):
    program = (
        "import torch; from leca.inference.linear import make_linear\n"
        "layer = make_linear(torch.ones(2048, 512), None, torch.int8)\n"
        "print('laid out', flush=True)\n"
        "for rows in 1, 5, 32, 320, 1024: layer(torch.ones(rows, 512))"
    )
    traced = {**os.environ, **processor, "ONEDNN_VERBOSE": "1"}
    trace = subprocess.check_output([sys.executable, "-c", program], env=traced, text=True)
    calls = [line.split(",")[5] for line in trace.partition("laid out\n")[2].splitlines()]
    assert calls in (["convolution"] * 5, ["matmul"] * 5)


@pytest.mark.parametrize(
    ("arch", "settings"),
    [
        ("leca_no_pointer_tiny", {}),
        ("leca_no_pointer_tiny", {"segments": False, **POST_NORM}),
        ("leca_no_pointer_tiny", {"constraint_positions": "consecutive", **LEARNED}),
        ("plain_transformer_tiny", UNSHARED),
    ],
)
@torch.inference_mode()
def test_an_exported_model_gives_our_log_probabilities(data, tmp_path, arch, settings):
    import ctranslate2

    model, pipeline = untrained(data, arch, **settings), Pipeline.load(data)
    stored = StoredModel(ModelSettings.of(model.cfg), dict(model.state_dict()))
    write_folder(stored, pipeline, tmp_path / "model")
    run("leca", "export", "--model", tmp_path / "model", "-o", tmp_path / "exported")

    text, terms = (
        "The dog sees the car.",
        ["Köter", "roter PKW"] * stored.settings.reads_constraints,
    )
    target = pipeline.target.encode("Das Köter sieht das Auto.")
    [theirs] = ctranslate2.Translator(str(tmp_path / "exported")).score_batch(
        [source_tokens(text, terms, pipeline, stored.settings)],
        [pipeline.target.vocabulary.spell(target)],
    )
    source = pack(
        pipeline.source.encode(text), map(pipeline.target.encode_term, terms), model.encoder.sep
    )
    scorer = make_scorer([network_of(model)], torch.tensor([source]))
    ours = [
        scorer.step(torch.tensor([[previous]])).values[0, 0, following].item()
        for previous, following in zip([EOS, *target], [*target, EOS], strict=True)
    ]
    assert theirs.log_probs == pytest.approx(ours, abs=1e-4)


def test_a_pointer_cannot_be_exported(model, tmp_path):
    assert "pointer" in refusal("leca", "export", "--model", model, "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())
