"""How the benchmark starts its peers and turns times into ratios. No time is tested."""

import subprocess
import sys

import pytest

from experiments import ROOT
from experiments.benchmark import plain_model
from experiments.benchmark.corpora import Sample, written_sample
from experiments.benchmark.race import Entrant, race, ratio
from leca.evaluation.scores import score
from leca.export import export_ctranslate2
from leca.terms.term import Request
from leca.translator import Translator

TEXT = "eins zwei drei vier"


def test_a_ratio_is_ours_over_theirs_and_a_drift_cancels_out():
    rows = {"ours": {"seconds": [1, 4, 9]}, "theirs": {"seconds": [2, 4, 18]}}
    assert (ratio(rows, "ours", "theirs"), ratio(rows, "theirs", "ours")) == (2, 0.5)


def test_each_entrant_races_at_its_best_batch_size_and_is_scored(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("experiments.timing.perf_counter", lambda: clock[0])

    def entrant(seconds_a_sentence, text):
        def translate(requests, batch_size):
            clock[0] += len(requests) * seconds_a_sentence[batch_size]
            return [text] * len(requests)

        return Entrant(translate, Sample([Request.of("a", ["vier"])] * 10, [TEXT] * 10))

    entrants = {"ours": entrant({1: 4, 2: 1}, TEXT), "theirs": entrant({1: 3, 2: 5}, "fünf")}
    rows = race(entrants, [1, 2], runs=3)
    assert ratio(rows, "ours", "theirs") == 3
    columns = ("batch_size", "sentences_per_second", "bleu", "term_use")
    assert list(map(rows["ours"].get, columns)) == pytest.approx([2, 1, 100, 100])
    assert list(map(rows["theirs"].get, columns)) == pytest.approx([1, 1 / 3, 0, 0])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return plain_model.trained(plain_model.own_translations(), tmp_path_factory.mktemp("plain"))


def test_the_plain_model_translates_the_quick_runs_sentences(plain):
    """Timing a model that rambles would say nothing about real use."""
    sample = written_sample("everyday.tsv", 40)
    found = Translator.load(plain).translate([r.text for r in sample.requests], bare=True)
    assert score([result.text for result in found], sample.references)["bleu"] > 30


@pytest.fixture(scope="module")
def exported(plain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("peer") / "exported"
    export_ctranslate2(plain, folder)
    return folder


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import torch; torch.set_num_threads(2)", "assert torch.get_num_threads() == 2"),
        ("import sys", "assert 'torch' not in sys.modules"),
    ],
)
def test_starting_ctranslate2_neither_slows_torch_nor_loads_it(exported, before, after):
    start = "from experiments.benchmark.t5_peers import *; ctranslate2_engine(FOLDER, 2, 2, 'cpu')"
    program = "\n".join([before, start.replace("FOLDER", repr(str(exported))), after])
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)
