"""What a machine without a GPU can show: that its stand-in finds mistakes, and the GPU's script."""

import json
import shlex
import shutil
import sys

import pytest
import torch
from fairseq.utils import move_to_cuda

from experiments import gpu
from experiments.download.corpora import CORPORA
from experiments.reproduce.__main__ import main as reproduce
from experiments.reproduce.scales import make_scale
from leca import Translator
from leca.inference import cache
from leca.tasks.case_criterion import CaseCrossEntropy
from tests.commands import ROOT
from tests.models import batch, criterion_of, untrained
from tests.stand_in import stand_in
from tests.test_gpu import counting_waits

MIXED = "Expected all tensors to be on the same device"
pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="there is a real GPU")


@pytest.fixture
def x():
    with stand_in():
        yield torch.ones(3, device="cuda")


def test_a_tensor_on_the_wrong_device_fails_a_search(x, monkeypatch):
    monkeypatch.setattr(cache, "padding_mask", lambda own: torch.zeros(own.shape)[:, None, None])
    with pytest.raises(RuntimeError, match=MIXED):
        Translator.load("bundled", device="cuda").translate(["The dog sleeps."])


def test_a_tensor_on_the_wrong_device_fails_a_backward_pass(data, x, monkeypatch):
    model = untrained(data).cuda()
    loss = criterion_of(CaseCrossEntropy, model)(model, move_to_cuda(batch(model)))[0]
    monkeypatch.setattr(torch, "zeros_like", lambda like, dtype: torch.zeros(like.shape))
    with pytest.raises(RuntimeError, match=MIXED):
        loss.backward()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x[1:].exp() + torch.ones(2),
        lambda x: torch.ones(4)[x.long()],
        lambda x: x.gather(0, torch.arange(2)),
        lambda x: torch.stack([x.sum(), torch.tensor(1.0)]),
        lambda x: torch.tensor(1.0).add_(x.sum()),
        lambda x: x.numpy(),
    ],
)
def test_it_raises_where_cuda_would(x, mistake):
    with pytest.raises((RuntimeError, TypeError), match="cuda:0"):
        mistake(x)


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        (lambda x: x * torch.tensor(2.0) + x[x.long()], 0),
        (lambda x: torch.ones(3).pin_memory().to(x.device, non_blocking=True), 0),
        (lambda x: torch.ones(3).to(x.device, non_blocking=True), 1),
        (lambda x: torch.as_tensor([1, 2], device=x.device), 1),
        (lambda x: x[torch.arange(2)], 1),
        (lambda x: x[x > 0], 1),
        (lambda x: bool(x.any()), 1),
        (lambda x: x.cpu().tolist(), 1),
    ],
)
def test_it_counts_each_wait(x, work, expected):
    with counting_waits() as waits:
        work(x)
        assert waits() == expected


def test_the_script_records_nothing_without_a_gpu(tmp_path, capsys):
    assert gpu.main(tmp_path) == 2
    assert "finds no GPU" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_script_records_each_stage_and_goes_on_after_a_failure(
    x, tmp_path, monkeypatch, capsys
):
    programs = {"tests": "print('1 failed'); exit(1)", "benchmark": "print('a\\n{\"beam\": 2}\\n')"}
    stages = {name: shlex.join([sys.executable, "-c", code]) for name, code in programs.items()}
    monkeypatch.setattr(gpu, "STAGES", stages)
    monkeypatch.setenv("LECA_DATA", str(tmp_path))
    for row in gpu.ROWS:
        (tmp_path / "results" / row).parent.mkdir(parents=True)
        shutil.copy(ROOT / f"results/{row}.json", tmp_path / f"results/{row}.json")
    assert gpu.main(tmp_path) == 1
    record = json.loads((tmp_path / "results/gpu/stages.json").read_bytes())
    outcomes = [(stage["status"], stage["summary"]) for stage in record["stages"].values()]
    assert outcomes == [(1, "1 failed"), (0, {"beam": 2})]
    assert record["hardware"].startswith("stand-in and ")
    *_, leca, case, last = capsys.readouterr().out.splitlines()
    assert all("not run (on a CPU: BLEU " in line for line in (leca, case))
    assert json.loads(last) == {"failed": ["tests"]}


def test_the_script_names_real_rows_and_their_corpora(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LECA_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert reproduce([*shlex.split(gpu.STAGES["rows"])[2:], "--dry-run"]) == 0
    assert capsys.readouterr().out.splitlines()[:2] == [f"{row}: to run" for row in gpu.ROWS]
    columns = [make_scale("cpu").columns[row.partition("/")[0]] for row in gpu.ROWS]
    needed = {stem.partition("/")[0] for c in columns for stem in (*c.corpus.train, c.news)}
    assert needed == set(gpu.STAGES["corpora"].split()[2:]) <= set(CORPORA)
