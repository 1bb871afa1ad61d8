"""The factorisations and adaptive scaling, against their equations."""

import math

import pytest
import torch
from fairseq.logging import metrics

from case_nmt.scaling import scaled_loss
from leca.tasks.case_criterion import CaseCrossEntropy
from leca.text.vocabulary import PAD
from tests.models import batch, criterion_of, log_probs, untrained
from tests.test_network import check_against_full_passes, network_of

EACH_METHOD = pytest.mark.parametrize("method", ["pre", "pos", "syn", "joint"])
EITHER_WAY = pytest.mark.parametrize("pointer", [False, True])


def joint(model, sample):
    """[batch, steps, case, token] probabilities."""
    return log_probs(model, sample["net_input"]).unflatten(2, (3, -1)).exp()


@EACH_METHOD
@EITHER_WAY
def test_the_joint_sums_to_one_and_factorises_as_named(data, method, pointer):
    model = untrained(data, case=method, pointer=pointer)
    sample = batch(model)
    probs = joint(model, sample)
    torch.testing.assert_close(probs.sum((2, 3)), torch.ones(3, 5))
    of_case, of_word = probs.sum(3), probs.sum(2)
    state, extra = model(**sample["net_input"], features_only=True)

    def same(a, b):
        return torch.allclose(a, b, rtol=1e-3, atol=1e-7)

    assert same(of_case, extra["case_logits"].softmax(-1)) == (method != "pos")
    assert same(of_word, model.decoder.word_log_probs(state, extra).exp()) == (method != "pre")
    assert same(probs, of_case[..., None] * of_word[:, :, None]) == (method in ("syn", "joint"))


@EACH_METHOD
@EITHER_WAY
@pytest.mark.parametrize("tracks", [False, True])
@torch.inference_mode()
def test_step_by_step_gives_the_teacher_forced_scores(data, method, pointer, tracks):
    model = untrained(data, case=method, pointer=pointer, track_terms=tracks)
    check_against_full_passes(model, network_of(model), 2e-4)


@EACH_METHOD
@pytest.mark.parametrize("changed", ["case", "word"])
def test_no_step_sees_its_own_or_a_later_label(data, method, changed):
    """The symbol of step 1 is the input of step 2."""
    model = untrained(data, case=method)
    sample = batch(model)
    before = joint(model, sample)[0]
    size = before.size(-1)
    previous = sample["net_input"]["prev_output_tokens"]
    previous[0, 2] = (previous[0, 2] + (size if changed == "case" else 1)) % (3 * size)
    after = joint(model, sample)[0]
    assert torch.equal(after[:2], before[:2])
    assert not any(
        torch.allclose(after[step].sum(side), before[step].sum(side))
        for step in (2, 3)
        for side in (0, 1)
    )


def criterion(model, **options):
    return criterion_of(CaseCrossEntropy, model, label_smoothing=0.0, **options)


@EACH_METHOD
@EITHER_WAY
def test_the_loss_is_the_gold_pairs_joint_probability(data, method, pointer):
    """The joint never sees the target, so a gold label that leaked into the loss would show."""
    model = untrained(data, case=method, pointer=pointer)
    sample = batch(model, left_pad=True)
    gold = log_probs(model, sample["net_input"]).gather(2, sample["target"][..., None])[..., 0]
    loss, _, log = criterion(model)(model, sample)
    torch.testing.assert_close(loss, -gold[sample["target"] != PAD].sum())
    torch.testing.assert_close(loss, log["word_loss"] + log["case_loss"])
    loss.backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize(("beta", "weight"), [(1, 1.4 / 2.7), (2, 1.4 / 8.7)])
def test_adaptive_scaling_of_a_worked_example(beta, weight):
    """P = 2, N = 3, TP = 0.8 + 0.6, TN = 0.9 + 0.9 + 0.5."""
    logs = torch.tensor([0.8, 0.6, 0.9, 0.9, 0.5]).log().requires_grad_()
    positive = torch.tensor([True, True, False, False, False])
    loss, actual = scaled_loss(logs, positive, beta)
    assert actual.item() == pytest.approx(weight)
    assert loss.item() == pytest.approx(-math.log(0.8 * 0.6) - weight * math.log(0.9 * 0.9 * 0.5))
    [fixed] = torch.autograd.grad(loss, logs)
    assert fixed.tolist() == pytest.approx([-1, -1, -weight, -weight, -weight])
    [flowing] = torch.autograd.grad(scaled_loss(logs, positive, beta, through_weight=True)[0], logs)
    assert (flowing > fixed).all()


@pytest.mark.parametrize("through_weight", [False, True])
def test_a_batch_without_capitals_is_not_scaled(through_weight):
    logs = torch.zeros(3, requires_grad=True)
    loss, weight = scaled_loss(
        logs, torch.zeros(3, dtype=torch.bool), through_weight=through_weight
    )
    assert weight == 1
    assert torch.autograd.grad(loss, logs)[0].tolist() == [-1, -1, -1]


def test_scaling_counts_real_tokens_and_the_logs_add_up(data):
    model = untrained(data, "case_syn_as_tiny")
    sample = batch(model)
    _, _, log = criterion(model)(model, sample)
    probs = joint(model, sample).sum(3)[sample["target"] != PAD]
    cases = (sample["target"] // len(model.decoder.dictionary))[sample["target"] != PAD]
    gold, positive = probs[range(len(cases)), cases], cases > 0
    weight = gold[positive].sum() / (len(cases) - gold[~positive].sum())
    torch.testing.assert_close(log["case_weight"], weight)

    other = {**log, "case_weight": 1.0, "_case_correct": 5, "_case_predicted": 5, "_case_gold": 15}
    with metrics.aggregate(new_root=True) as logged:
        CaseCrossEntropy.reduce_metrics([log, other])
    correct = int((probs.argmax(1) == cases)[positive].sum()) + 5
    assert logged.get_smoothed_value("case_recall") == pytest.approx(
        100 * correct / (int(positive.sum()) + 15), abs=0.01
    )
    assert logged.get_smoothed_value("case_weight") == pytest.approx(
        (weight.item() + 1) / 2, abs=1e-3
    )
