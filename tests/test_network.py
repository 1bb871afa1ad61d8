"""The inference network, and the CTranslate2 export, against the fairseq model."""

import os
import random
import subprocess
import sys

import pytest
import torch

from leca import compat
from leca.export import source_tokens
from leca.inference import dense, linear
from leca.inference.decoding import Decoding
from leca.inference.extension import kernels
from leca.inference.layers import Weights
from leca.inference.network import Network
from leca.inference.scorer import NetworkScorer
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import StoredModel, write_folder
from leca.search.scorer import Source, Wanted
from leca.text.packed import pack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, PAD
from tests.commands import refusal, run
from tests.models import CPU, T5, TRACKING, batch, forced_log_probs, log_probs, untrained

POST_NORM = {"encoder_normalize_before": False, "decoder_normalize_before": False}
LEARNED = {"encoder_learned_pos": True, "decoder_learned_pos": True, "layernorm_embedding": True}
UNSHARED = {"share_all_embeddings": False, "no_scale_embedding": True, "activation_fn": "gelu"}
UNEQUAL = {
    "share_all_embeddings": False,
    "decoder_embed_dim": 128,
    "decoder_input_dim": 16,
    "decoder_output_dim": 48,
}


def network_of(model, dtype=torch.float32, compile=False, usual=None):
    weights = Weights(model.state_dict(), dtype, CPU)
    network = Network(ModelSettings.of(model.cfg), weights, model.codec, compile, usual)
    assert network.is_compiled == compile
    return network


needs_kernels = pytest.mark.skipif(not kernels(), reason="the kernels were not built")
both_paths = pytest.mark.parametrize("compile", [False, pytest.param(True, marks=needs_kernels)])


def sources_of(model):
    source = batch(model)["net_input"]["src_tokens"]
    return [Source(row[row != PAD].tolist()) for row in source]


def all_log_probs(scorer, parents, symbols, size):
    rows = [row for row in range(len(parents)) for _ in range(size)]
    wanted = Wanted(parents, symbols, 1, rows, list(range(size)) * len(parents))
    return torch.tensor(scorer.step(wanted).named).view(len(parents), size)


def check_against_full_passes(model, network, tolerance):
    """Rows fork, die and change in number, and sentences join and leave at different steps."""
    rng, sources, scorer = random.Random(0), sources_of(model), NetworkScorer([network])
    joining, leaving = {0: [0, 1], 2: [2], 6: [3], 9: [4]}, {4: 1, 8: 0}
    #: For each sentence, its rows: the one that each continues, and its symbols so far.
    beams = {}
    for step, count in enumerate([4, 4, 7, 2, 9, 9, 9, 9, 9, 9, 9, 9, 3, 1]):
        beams.pop(leaving.get(step), None)
        if new := joining.get(step):
            roots = scorer.admit([sources[index % 3] for index in new])
            beams |= {index: [(root, [EOS])] for index, root in zip(new, roots, strict=True)}
        rows = [row for beam in beams.values() for row in beam]
        parents, last = [parent for parent, _ in rows], [history[-1] for _, history in rows]
        found, first = all_log_probs(scorer, parents, last, network.symbol_count), 0
        for index, beam in beams.items():
            source = sources[index % 3].symbols
            inputs = {
                "src_tokens": torch.tensor([source] * len(beam)),
                "src_lengths": None,
                "prev_output_tokens": torch.tensor([history for _, history in beam]),
            }
            expected = log_probs(model, inputs)[:, -1]
            torch.testing.assert_close(found[first:][: len(beam)], expected, atol=tolerance, rtol=0)
            beams[index] = []
            for parent in rng.choices(range(len(beam)), k=count):
                # Half are the source's own, so that terms are begun and written.
                symbol = rng.choice([rng.choice(source), rng.randrange(4, network.symbol_count)])
                symbol += symbol % network.vocabulary_size == PAD
                beams[index].append((first + parent, [*beam[parent][1], symbol]))
            first += len(beam)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        POST_NORM,
        LEARNED,
        UNSHARED,
        UNEQUAL,
        {"activation_fn": "swish"},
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


def assert_same_shortlists(found, expected, tolerance=1e-4):
    assert [*found.symbols, *found.word_ends] == [*expected.symbols, *expected.word_ends]
    for name in ("log_probs", "named", "word_end_log_probs"):
        ours, theirs = (torch.tensor(getattr(each, name)) for each in (found, expected))
        torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=0)


@needs_kernels
@pytest.mark.parametrize("settings", [{}, {"pointer": False}, T5, TRACKING, {**T5, **TRACKING}])
@pytest.mark.parametrize(("members", "temperature"), [(1, 1.0), (1, 0.7), (3, 1.3)])
def test_the_kernels_shortlist_is_that_of_the_whole_vocabulary(
    data, settings, members, temperature
):
    models = [untrained(data, seed=seed, **settings) for seed in range(members)]
    size, rng, scorers = len(models[0].decoder.dictionary), random.Random(0), []
    banned, ends_word = (
        rng.sample(range(4, size), size // 3),
        bytes(s % 9 == 0 for s in range(size)),
    )
    for compile in (True, False):
        networks = [network_of(model, compile=compile) for model in models]
        for network in networks * (settings is T5):
            network.unlock, network.needs = (
                torch.arange(size) % 2 * 3.0,
                frozenset(range(1, size, 2)),
            )
            network._choose_runners(compile)
        scorers.append(NetworkScorer(networks, banned, -2.0, temperature))
        parents = list(
            scorers[-1].admit([s._replace(spelled=[33, 35]) for s in sources_of(models[0])])
        )
    last = [EOS] * 3
    for best in (7, 1, 20, 7):  # The last steps have more rows than the kernel takes at once.
        rows = range(len(parents))
        named = sorted(rng.choices(rows, k=40)), rng.choices(range(8, 56), k=40)
        wanted = Wanted(parents, last, best, *named, list(rows[::2]), ends_word)
        assert_same_shortlists(*(scorer.step(wanted) for scorer in scorers))
        parents = sorted([*rows] * 3)
        last = rng.choices(range(15, 34), k=len(parents))


@needs_kernels
@pytest.mark.parametrize("settings", [{}, {"pointer": False}, T5, TRACKING, {**T5, **TRACKING}])
@torch.inference_mode()
def test_skipping_symbols_is_a_softmax_over_the_usual_and_the_needed(data, settings):
    """In one batch, each sentence needs other symbols, and the last skips none."""
    model = untrained(data, **settings)
    size, plain = len(model.decoder.dictionary), sources_of(model)
    sources = [
        plain[0]._replace(spelled=[31, 31, 32], skips=True),
        plain[2]._replace(skips=True),
        plain[0],
    ]
    usual = torch.tensor([PAD, EOS, *range(3, size, 3)])
    network = network_of(model, torch.int8, True, usual)
    reachable = torch.zeros(3, size, dtype=torch.bool)
    for row, source in zip(reachable, sources, strict=True):
        row[[*usual, *source.symbols, *source.spelled] if source.skips else range(size)] = True
    logits = network.output.logits
    network.output.logits = lambda state: logits(state).masked_fill_(~reachable, -torch.inf)
    scorer, decoding = NetworkScorer([network]), Decoding(network)
    assert list(scorer.admit(sources)) == list(decoding.admit(sources)) == [0, 1, 2]
    for last in (EOS, 31, 32):
        expected = dense.log_probs(network, decoding.step([0, 1, 2], [last] * 3))
        found = all_log_probs(scorer, [0, 1, 2], [last] * 3, size)
        assert torch.equal(found.isfinite(), reachable)
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@needs_kernels
def test_a_kernel_refuses_arrays_that_do_not_fit():
    fields = linear.make_linear(torch.ones(4, 16), None, torch.int8).fields
    for x in (torch.ones(3, 32), torch.ones(16, 3).t(), torch.ones(3, 16).int(), torch.ones(2, 16)):
        with pytest.raises(RuntimeError, match="do not fit"):
            kernels().apply_linear(fields, x.numpy(), torch.ones(3, 4).numpy())


@needs_kernels
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 16), (37, 48), (600, 512)])
def test_the_kernels_int8_product_is_the_librarys(monkeypatch, outputs, inputs):
    torch.manual_seed(0)
    arguments = torch.randn(outputs, inputs), torch.randn(outputs), torch.int8
    ours = linear.make_linear(*arguments)
    monkeypatch.setattr(compat, "cpu_has_amx", lambda: True)
    theirs = linear.make_linear(*arguments)
    for rows in (*range(1, 14), 100):
        x = torch.randint(-127, 128, (rows, inputs)).float()
        x[:, 0] = 127  # So that nothing is rounded.
        torch.testing.assert_close(ours(x), theirs(x), atol=0.02, rtol=1e-4)


@needs_kernels
@torch.inference_mode()
def test_the_kernels_can_use_the_librarys_int8_product(data, monkeypatch):
    monkeypatch.setattr(compat, "cpu_has_amx", lambda: True)
    model = untrained(data, **T5)
    check_against_full_passes(model, network_of(model, torch.int8, True), 0.15)


@pytest.mark.skipif(not compat.cpu_has_avx512_vnni(), reason="the other tests use this build")
def test_the_kernels_for_avx2_alone():
    tests = "product_is_the_librarys or step_by_step and settings13 or skipping and settings4"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:xdist", __file__, "-k", tests]
    capped = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    assert "\n6 passed" in subprocess.check_output(command, env=capped, text=True)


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
        "import leca.inference.linear; leca.inference.linear.kernels = lambda: None\n"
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
    [ours] = forced_log_probs(network_of(model), [source], [[*target, EOS]])
    assert theirs.log_probs == pytest.approx(ours, abs=1e-4)


def test_a_pointer_cannot_be_exported(model, tmp_path):
    assert "pointer" in refusal("leca", "export", "--model", model, "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())
