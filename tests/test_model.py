"""The model against the paper's equations, written out slowly."""

import math

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.modules import MultiheadAttention

from leca.nn.adapters import merged
from leca.nn.fast_layers import FastAttention, FastDropout
from leca.nn.positions import relative_positions
from leca.tasks.criterion import LecaCrossEntropy
from leca.tasks.optimizer import orthogonalized
from leca.text.vocabulary import EOS, PAD
from tests.models import T5, TRACKING, batch, criterion_of, log_probs, untrained


def sinusoid(position, width):
    half = width // 2
    angles = [(position + 2) / 10000 ** (i / (half - 1)) for i in range(half)]
    return torch.tensor([*map(math.sin, angles), *map(math.cos, angles)])


@pytest.mark.parametrize("left_pad", [False, True])
@pytest.mark.parametrize("segments", [False, True])
@pytest.mark.parametrize(
    ("positions", "start"), [("restart", 1024), ("restart", 300), ("consecutive", 0)]
)
def test_embedding_is_token_plus_position_plus_segment(data, left_pad, segments, positions, start):
    settings = {"constraint_positions": positions, "constraint_position_start": start}
    model = untrained(data, segments=segments, **settings)
    encoder, source = model.encoder, batch(model, left_pad)["net_input"]["src_tokens"]
    for tokens, embedded in zip(source, encoder.forward_embedding(source)[0], strict=True):
        segment = position = 0
        for token, vector in zip(tokens[tokens != PAD], embedded[tokens != PAD], strict=True):
            if token == encoder.sep:
                segment += 1
                position = start if positions == "restart" else position
            expected = 8 * encoder.embed_tokens.weight[token] + sinusoid(position, 64)
            if segments:
                expected = expected + encoder.embed_segments.weight[segment]
            torch.testing.assert_close(vector, expected, atol=2e-4, rtol=0)
            position += 1


@pytest.mark.parametrize("left_pad", [False, True])
def test_pointer_follows_equations_5_and_6(data, left_pad):
    model = untrained(data)
    inputs = batch(model, left_pad)["net_input"]
    actual = log_probs(model, inputs).exp()
    memory = model.encoder(inputs["src_tokens"])["encoder_out"][0]
    states, extra = model(**inputs, features_only=True)
    for row, tokens in enumerate(inputs["src_tokens"].tolist()):
        for step, (state, attention) in enumerate(
            zip(states[row], extra["attn"][0][row], strict=True)
        ):
            context = sum(weight * memory[i, row] for i, weight in enumerate(attention))
            gate = model.decoder.gate(torch.cat([context, state])).sigmoid()
            copy = torch.zeros(actual.size(-1))
            for token, weight in zip(tokens, attention, strict=True):
                if token not in (PAD, model.encoder.sep):
                    copy[token] += weight
            predict = model.decoder.output_projection(state).softmax(-1)
            torch.testing.assert_close(
                actual[row, step], gate * predict + (1 - gate) * copy / copy.sum()
            )


def loss_and_gradients(kind, model, sample):
    model.zero_grad()
    loss, _, log = criterion_of(kind, model)(model, sample)
    loss.backward()
    return (
        loss.detach(),
        log["nll_loss"],
        {name: p.grad.clone() for name, p in model.named_parameters() if p.requires_grad},
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"pointer": False},
        T5,
        {**T5, "lora_rank": 3},
        TRACKING,
        {**TRACKING, **T5, "pointer": False},
    ],
)
def test_our_criterion_equals_fairseqs(data, settings, monkeypatch):
    monkeypatch.setattr("leca.nn.loss._CPU_CHUNK_LOGITS", 1500)
    monkeypatch.setattr("leca.nn.loss._LEAST_ROWS", 1)
    model = untrained(data, **settings)
    sample = batch(model, left_pad=True)
    ours, stock = (
        loss_and_gradients(kind, model, sample)
        for kind in (LecaCrossEntropy, LabelSmoothedCrossEntropyCriterion)
    )
    torch.testing.assert_close(ours, stock, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", [LecaCrossEntropy, LabelSmoothedCrossEntropyCriterion])
@pytest.mark.parametrize("precision", ["fp32", "fp16", "autocast"])
@pytest.mark.parametrize("sharpness", [1, 30])
@pytest.mark.parametrize("settings", [{}, TRACKING])
def test_gradients_are_finite_with_padding(data, kind, precision, sharpness, settings):
    """Sharp attention leaves the gold token almost no copy mass, which is where fp16 overflows."""
    model = untrained(data, **settings).train()
    model.decoder.layers[-1].encoder_attn.q_proj.weight.data *= sharpness
    sample = batch(model, left_pad=True)
    expected = loss_and_gradients(kind, model, sample)[0]
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "autocast"):
        loss = criterion_of(kind, model)(model.half() if precision == "fp16" else model, sample)[0]
    model.zero_grad()
    (8 * loss).backward()
    assert all(p.grad.isfinite().all() for p in model.parameters())
    assert model.decoder.gate.weight.grad.abs().sum() > 0
    torch.testing.assert_close(loss.detach(), expected, rtol=0.03, atol=0)


@pytest.mark.parametrize(("shuffle", "rows"), [(True, 51), (False, 3)])
def test_shuffling_trains_every_segment_row(data, shuffle, rows):
    model = untrained(data, shuffle_segments=shuffle).train()
    source = batch(model)["net_input"]["src_tokens"].repeat(400, 1)
    model.encoder.forward_embedding(source)[0].sum().backward()
    assert model.encoder.embed_segments.weight.grad.any(1).sum() == rows


def test_fast_attention_equals_fairseqs(data):
    model = untrained(data)
    inputs = batch(model, left_pad=True)["net_input"]
    ours = log_probs(model, inputs)
    fast = [module for module in model.modules() if isinstance(module, FastAttention)]
    for module in fast:
        module.__class__ = MultiheadAttention
    real = inputs["prev_output_tokens"] != PAD
    assert len(fast) == 6
    torch.testing.assert_close(ours[real], log_probs(model, inputs)[real], atol=1e-4, rtol=1e-4)


def test_fast_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout = FastDropout(0.3)
    dropped = dropout(torch.ones(100_001, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(torch.ones(9)).eq(1).all()


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_keeps_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    matrices = torch.randn(2, *shape) * 100
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    in_own_basis = left.mT @ orthogonalized(matrices).float() @ right.mT
    torch.testing.assert_close(in_own_basis, torch.eye(16).expand(2, -1, -1), atol=0.35, rtol=0)


def test_term_weight_counts_the_tokens_that_spell_terms(data):
    model = untrained(data)
    sample = batch(model, left_pad=True)
    # In the last pair 23 follows 15, as in its term. In the first, 10 is only in the source.
    weights = torch.tensor([[3, 3, 1, 1, 1], [1, 1, 0, 0, 0], [3, 3, 1, 1, 0]])
    each = log_probs(model, sample["net_input"]).gather(2, sample["target"][..., None])[..., 0]
    criterion = criterion_of(LecaCrossEntropy, model, label_smoothing=0.0, term_weight=3.0)
    loss = criterion(model, sample)[0]
    torch.testing.assert_close(loss, -(each * weights).sum())


@pytest.mark.parametrize("settings", [{}, T5])
def test_an_adapter_gives_its_merged_weights_results_and_gradients(data, settings):
    adapted, whole = untrained(data, lora_rank=3, **settings), untrained(data, **settings)
    whole.load_state_dict(merged(adapted.state_dict()))
    sample = batch(adapted)
    loss, _, gradients = loss_and_gradients(LecaCrossEntropy, adapted, sample)
    expected, _, of_whole = loss_and_gradients(LecaCrossEntropy, whole, sample)
    torch.testing.assert_close(loss, expected)
    layer, name = adapted.decoder.layers[0].fc1, "decoder.layers.0.fc1"
    of_weight = of_whole[f"{name}.weight"] * layer.lora_scale
    torch.testing.assert_close(gradients[f"{name}.lora_a"], layer.lora_b.t() @ of_weight)
    torch.testing.assert_close(gradients[f"{name}.lora_b"], of_weight @ layer.lora_a.t())
    table, name = adapted.encoder.embed_tokens, "encoder.embed_tokens"
    of_rows = of_whole[f"{name}.weight"][-len(table.lora_rows) :] * table.lora_scale
    torch.testing.assert_close(gradients[f"{name}.lora_rows"], of_rows, atol=1e-4, rtol=1e-4)
    assert not {f"{name}.weight", "decoder.layers.0.fc1.weight"} & gradients.keys()


def test_t5_reads_a_batch_alike_with_padding_on_either_side(data):
    model = untrained(data, **T5)
    left, right = (batch(model, left_pad)["net_input"] for left_pad in (True, False))
    torch.testing.assert_close(log_probs(model, left), log_probs(model, right), atol=1e-4, rtol=0)


def test_restarted_positions_put_a_term_at_t5s_farthest_distance():
    tokens = torch.tensor([[PAD, 10, 11, 99, 20, 21, 99, 22, EOS]])
    assert relative_positions(tokens, 99, 128)[0, 1:].diff().tolist() == [1, 129, 1, 1, 129, 1, 1]
