"""A slice of ``scripts/reproduce.sh --scale smoke``, in folders with spaces."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from io import StringIO
from itertools import product

import pytest

from experiments.download.corpora import GROUPS
from experiments.report import leca_tables
from experiments.reproduce import cost
from experiments.reproduce.__main__ import PUBLISHED, main
from experiments.reproduce.leca_cells import System, TermSets
from experiments.reproduce.own_rows import own_row
from experiments.reproduce.results import Results
from experiments.reproduce.rows import CASE_METHODS, TABLES, cells_of
from experiments.reproduce.scales import make_scale, on_toy_data
from experiments.reproduce.steps import Plan
from experiments.reproduce.toy_corpus import write_toy_corpus
from experiments.reproduce.workspace import Workspace, file_fingerprint
from leca.errors import INTERRUPTED_STATUS, InputError
from leca.text.files import read_parallel
from tests.commands import ROOT, Done
from tests.test_readme import blocks
from tests.test_statistics import write

SCRIPT = ("bash", ROOT / "scripts/reproduce.sh")


def arguments_for(runs, *arguments):
    return list(map(str, ["--scale", "smoke", "--runs", runs, *arguments]))


def reproduce(runs, *arguments, status=0):
    """In this process, so that all trainings fork from one server that has imported fairseq."""
    file_fingerprint.cache_clear()
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        assert main(arguments_for(runs, *arguments)) == status, err.getvalue()
    return Done(status, out.getvalue(), err.getvalue())


def summary(done):
    return json.loads(done.out.splitlines()[-1])


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduce") / "my runs $(x)"
    done = reproduce(folder, "leca-en-de/cs", "leca-en-de/gbs", "case-zh-en/lc", "leca-4")
    assert summary(done) == {"cells": 6, "failed": 0}
    assert "Kleinkinder" in done.out
    return folder


def test_cells_hold_scores_translations_and_their_command(runs):
    results = Results(runs / "results-test")
    grid, switched, lower = map(results.get, ("leca-en-de/gbs", "leca-en-de/cs", "case-zh-en/lc"))
    assert grid["command"] == "bash scripts/reproduce.sh --scale smoke leca-en-de/gbs"
    for name in ("dictionary", "reference", "iate"):
        assert grid["sets"][name]["term_use"] == 100
        assert (
            grid["sets"][name]["terms_fingerprint"] == switched["sets"][name]["terms_fingerprint"]
        )
    seeds = grid["sets"]["interactive"]["bleu_by_seed"]
    assert grid["sets"]["interactive"]["bleu"] == pytest.approx(sum(seeds) / 5, abs=0.002)
    outputs = results.outputs("leca-en-de/cs")
    assert len(outputs["none"]) == 16
    assert outputs["dictionary"] != outputs["none"]
    assert results.get("leca-en-de/significance")["cells"].keys() == {"cs", "gbs"}
    tested = results.difference("leca-en-de", "interactive", "cs", "gbs").value
    printed = [record["sets"]["interactive"]["bleu"] for record in (switched, grid)]
    assert tested == pytest.approx(printed[0] - printed[1], abs=0.002)
    assert lower["restoration"]["test"]["case_recall"] == 0


def test_done_work_is_skipped_and_a_changed_setting_is_noticed(runs, tmp_path):
    cells = ("leca-en-de/cs", "leca-en-de/gbs")
    assert reproduce(runs, *cells).err.count("done before") == 3
    configs = shutil.copytree(ROOT / "configs", tmp_path / "my configs")
    with (configs / "methods/cs.flags").open("a") as flags:
        flags.write("--activation-fn gelu\n")
    states = reproduce(runs, "--dry-run", "--configs", configs, *cells, "leca-en-de/leca").out
    assert states.splitlines()[:3] == [
        "leca-en-de/cs: out of date",
        "leca-en-de/gbs: done",
        "leca-en-de/leca: to run",
    ]


def test_a_script_runs_from_a_directory_with_other_experiments(runs, tmp_path, monkeypatch):
    (tmp_path / "experiments.py").write_text("raise SystemExit('not ours')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    arguments = arguments_for(runs, "--trial", "--train-flags=--batch-size 2", "case-zh-en/lc")
    subprocess.run([*SCRIPT, *arguments], check=True)
    assert list(runs.glob("trial-*/train.log"))


def test_a_cell_that_is_run_again_is_tested_again(runs, tmp_path):
    results = shutil.copytree(runs / "results-test", tmp_path / "results")
    (results / "case-zh-en/lc.json").unlink()
    assert "significance: running" in reproduce(runs, "--results", results, "case-zh-en/lc").err


def test_the_manuals_own_sampler_makes_a_row(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [code] = blocks("python", "docs/reproducing.md")
    [steps] = (block for block in blocks("bash", "docs/reproducing.md") if "echo" in block)
    write_flags, _, start = steps.splitlines()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.py").write_text(code)
    subprocess.run(["bash", "-c", write_flags], check=True)
    shutil.copytree(runs / "results-test", "my-results")
    arguments = start.partition("--scale cpu")[2].split()
    assert "| GBS " in reproduce(runs, *arguments).out
    results = Results(tmp_path / "my-results")
    assert results.difference("leca-en-de", "reference", "longest", "gbs")
    assert "| longest " in leca_tables.bleu(results)
    assert any("'sampler': 'longest'" in log.read_text() for log in runs.glob("*/train.log"))
    (tmp_path / "mine/__init__.py").write_text(code.replace("0.6", "0.5"))
    assert "longest: out of date" in reproduce(runs, "--dry-run", *arguments).out


def test_an_own_rows_flags_win_over_the_scales(tmp_path):
    path, cell = tmp_path / "mine.flags", ("leca-en-de", "mine")
    path.write_text("# Mine.\n--enforce hard --dropout '0.5' \\\n--case=lct --seed 4\n")
    training = replace(plan_of(make_scale("cpu"), tmp_path), own_cells={cell: path}).training(cell)
    assert (training.row.terms, training.row.case) == ("hard", "lct")
    assert training.flags[-4:] == ["--seed", "4", "--dropout", "0.5"]
    for name, text, cause in (
        ("gbs", "", "none of our rows"),
        ("mine", "--enforce hrad", "invalid choice"),
        ("mine", "\n--lr '1", "mine.flags:2: no closing quotation"),
        ("mine", "--user-dir nowhere", "has no __init__.py"),
    ):
        (tmp_path / f"{name}.flags").write_text(text)
        with pytest.raises(InputError, match=cause):
            own_row(tmp_path / f"{name}.flags", "leca")


def test_a_dry_run_writes_nothing(tmp_path):
    assert summary(reproduce(tmp_path / "new", "--dry-run", "all"))["cells"] > 70
    assert list(tmp_path.iterdir()) == []


def test_a_killed_run_resumes_from_a_whole_checkpoint(runs):
    arguments = ("--train-flags=--max-update 120", "case-en-de/rc")
    command = [*SCRIPT, *arguments_for(runs, *arguments)]
    with subprocess.Popen(command, start_new_session=True) as process:
        while not (found := list(runs.glob("training-en-de-trans-*/checkpoint_*_40.pt"))):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (runs / "results-test/case-en-de").exists()
    (found[0].parent / "checkpoint_last.pt").write_bytes(b"PK half of a copy")
    assert summary(reproduce(runs, *arguments)) == {"cells": 2, "failed": 0}
    assert "Loaded checkpoint" in (found[0].parent / "train.log").read_text()


def test_an_interrupted_cell_translates_only_what_is_missing(runs, tmp_path, monkeypatch):
    cell, search, searched = "leca-en-de/gbs", System.search, []

    def interrupted_once(system, requests):
        if len(searched) == 2:
            searched.append([None])
            raise KeyboardInterrupt
        searched.append(requests)
        return search(system, requests)

    monkeypatch.setattr(System, "search", interrupted_once)
    reproduce(runs, "--results", tmp_path, cell, status=INTERRUPTED_STATUS)
    reproduce(runs, "--results", tmp_path, cell)
    requests = [request for part in searched for request in part]
    assert len(requests) == len(set(requests))
    assert Results(tmp_path).outputs(cell) == Results(runs / "results-test").outputs(cell)
    assert not list(runs.glob("translations-*"))


def test_a_cell_is_held_only_against_runs_with_the_same_results_folder(tmp_path):
    first, second = (Workspace(tmp_path, tmp_path, tmp_path, tmp_path / name) for name in "ab")
    with first.result_lock("column/row"):
        for other, expected in ((first, False), (second, True)):
            with other.result_lock("column/row", wait=False) as won:
                assert won == expected


def test_a_failure_is_counted_and_named(runs):
    done = reproduce(runs, "--train-flags=--no-such-flag", "case-en-fr/rc", status=1)
    assert summary(done) == {"cells": 2, "failed": 1}
    assert "--no-such-flag" in done.err
    assert "neither a table nor a cell" in reproduce(runs, "leca-9", status=2).err


def test_the_case_speed_table_times_each_method_and_scores_its_text(runs):
    done = reproduce(runs, "case-4")
    systems = Results(runs / "results-test").get("case-speed")["systems"]
    assert list(systems) == ["rc", "lct", "rct", "pre", "pos", "syn"]
    [row] = [line for line in done.out.splitlines() if line.startswith("| CP-syn")]
    ratio = systems["syn"]["words_per_second"] / systems["rc"]["words_per_second"]
    assert row.replace("|", " ").split()[2:] == [f"{ratio:.2f}", f"{systems['syn']['bleu']:.1f}"]


def test_the_table_of_cost_counts_rows_and_tests_against_gbs(runs, monkeypatch):
    monkeypatch.setattr(cost, "_NARROWER", (1,))
    assert "| Tracking | hard" in reproduce(runs, "leca-cost").out
    listed = Results(runs / "results-test").get("leca-cost")["points"]
    points = {(point["row"], point["search"], point["width"]): point for point in listed}
    full, of_gbs = points["gbs", "full", 10], [point for point in listed if point["row"] == "gbs"]
    assert points["gbs", "grid", 1]["rows"] < points["gbs", "grid", 10]["rows"] < full["rows"]
    assert points["tracking", "soft", 10]["rows"] < points["tracking", "hard", 10]["rows"]
    for point in listed[len(of_gbs) :]:
        assert point["csr"] == 100 or point["search"] == "soft"
        dearer = sorted((p["rows"], p["bleu"]) for p in of_gbs if p["rows"] >= point["rows"])
        rivals = full["bleu"], dearer[0][1] if dearer else full["bleu"]
        leads = point["against_full"][0], point["against_equal"][0]
        assert leads == pytest.approx([point["bleu"] - bleu for bleu in rivals], abs=0.002)


def test_the_authors_choice_of_checkpoint_validates_with_terms(runs, monkeypatch):
    flags = "--eval-bleu --best-checkpoint-metric bleu --maximize-best-checkpoint-metric"
    flags += " --max-update 4 --save-interval-updates 2 --eval-bleu-args '{\"max_len_b\": 5}'"
    workspace = Workspace(runs, ROOT / "configs", runs, runs, tuple(shlex.split(flags)))
    training, packed = Plan(make_scale("smoke"), workspace).training(("leca-en-de", "leca_ptr")), []
    monkeypatch.setattr("leca.packing.pack", lambda chosen, *_: packed.extend(chosen))
    training.model()
    [best], terms = packed, training.datasets.validation_terms()
    assert best.name == "checkpoint_best.pt"
    assert f"'constraints_file': '{terms}'" in best.with_name("train.log").read_text()
    rows = list(read_parallel(terms, runs / "toy/valid.de"))
    assert any(line for line, _ in rows)
    assert all(term in reference for line, reference in rows for term in line.split("\t"))


def test_compare_mt_reports_on_two_cells(runs):
    done = reproduce(runs, "--compare", "reference", "leca-en-de/cs", "leca-en-de/gbs")
    with open(done.out.strip(), encoding="utf-8") as page:
        assert "gbs" in page.read()


def plan_of(scale, folder):
    return Plan(scale, Workspace(folder, ROOT / "configs", folder, folder))


def test_the_best_case_method_is_chosen_on_validation(tmp_path):
    for name in CASE_METHODS:
        scores = {"valid_bleu": 20 + (name == "pos_as"), "bleu": 20 + (name == "lct")}
        write(tmp_path, f"case-zh-en/{name}", scores)
    row = plan_of(make_scale("cpu"), tmp_path).training(("leca-zh-en", "best_case")).row
    assert (row.case, row.flags) == ("pos", ("--case", "pos", "--adaptive-scaling"))


def test_the_pretrained_scale_gives_a_public_model_raw_text(tmp_path):
    scale = on_toy_data(make_scale("pretrained"))
    base = f"hf:{ROOT / 'tests/fixtures/v2/base'}"
    column = replace(scale.columns["leca-en-de"], base=base, first_sentences=2, news=None)
    write_toy_corpus(tmp_path / "toy")
    flags = ("--max-update", "2", "--cpu")
    workspace = Workspace(tmp_path, ROOT / "configs", tmp_path, tmp_path / "results", flags)
    plan = Plan(replace(scale, columns={column.name: column}), workspace)
    cell = column.name, "cs_ptr"
    plan.run(plan.steps([], [cell])[0])
    outputs = plan.results.outputs("/".join(cell))
    assert [len(outputs[name]) for name in ("two_words", "interactive5")] == [16, 2]
    assert "(33.3)" in leca_tables.ablation(plan.results).splitlines()[2].split("|")[4]
    training = plan.training(cell)
    system, sets = System(training), TermSets(training.datasets, "test")
    assert all(system.request(example).text == example.source for example in sets.none())
    for example in sets.dictionary():
        assert all(term in system.request(example).text for term in example.terms)


def test_the_smoke_scale_starts_from_no_public_model(tmp_path):
    plan = plan_of(make_scale("smoke"), tmp_path)
    cells = {cell for table in TABLES for cell in cells_of(table, plan.scale)}
    for training in (plan.training(cell) for cell in cells if cell[1] != "best_case"):
        assert not training.row.shipped
        assert "--warm-start" not in training.flags


@pytest.mark.parametrize("name", ["cpu", "pretrained", "paper"])
def test_a_scales_download_has_its_corpora(name):
    for column in make_scale(name).columns.values():
        stems = filter(None, (*column.corpus.train, *column.corpus.test, column.news))
        assert {stem.partition("/")[0] for stem in stems} <= set(GROUPS[name])


TWO_RANKS = """
meeting=$1 && shift
start() { "${@:2}" --distributed-rank "$1" --distributed-init-method "file://$meeting"; }
start 1 "$@" & start 0 "$@" && wait $!
"""


def test_a_paper_config_trains_on_two_ranks(tmp_path):
    runs = tmp_path / "runs"
    launcher = shlex.join(["bash", "-c", TWO_RANKS, "two-ranks", str(tmp_path / "meeting")])
    flags = "--cpu --distributed-world-size 2 --distributed-no-spawn --distributed-backend gloo"
    flags += " --ddp-backend legacy_ddp --num-workers 0"
    flags += " --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32"
    arguments = ("--scale", "paper", "--trial", "--launcher", launcher, f"--train-flags={flags}")
    reproduce(runs, *arguments, "leca-en-de/leca_ptr")
    [log] = runs.glob("trial-*/train.log")
    assert "training on 2 devices" in log.read_text()


def test_the_published_results_are_of_todays_settings(corpora):
    checked = []
    for (scale, results), device in product(PUBLISHED.items(), ("cpu", "cuda")):
        workspace = Workspace(corpora, ROOT / "configs", results, results, device=device)
        plan = Plan(make_scale(scale), workspace)
        for step in plan.steps(plan.scale.tables or TABLES, []):
            if (plan.results.get(step.name) or {}).get("device") == device:
                checked.append(step.name)
                assert plan.is_done(step), step.name
    assert checked


@pytest.mark.parametrize("name", leca_tables.OTHER_TRAININGS)
def test_the_other_trainings_differ_only_by_their_recorded_flags(corpora, tmp_path, name):
    record = Results(ROOT / "results").get(f"leca-csr/{name}")
    given = [word for word in shlex.split(record["command"]) if word.startswith("--train-flags=")]
    flags = tuple(flag for word in given for flag in shlex.split(word.partition("=")[2]))
    workspace = Workspace(corpora, ROOT / "configs", tmp_path, tmp_path, flags)
    cell, _ = Plan(make_scale("cpu"), workspace, "valid").steps([], [("leca-en-de", "leca_ptr")])
    assert record["fingerprint"] == cell.fingerprint()
