"""The paired bootstrap, `leca compare`, and the verdicts on the papers' claims."""

import json
import random
from statistics import mean

import numpy as np
import pytest
import sacrebleu

from experiments.report import claims, leca_tables
from experiments.report.pages import rebuilt
from experiments.report.picture import draw
from experiments.reproduce.results import Results
from experiments.reproduce.rows import TABLES, cells_of
from experiments.reproduce.scales import make_scale
from leca.evaluation import significance
from tests import toy
from tests.commands import ROOT, run

REFERENCES = [target for _, target, _ in toy.pairs(24, seed=1)]


def spoiled(share, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < share else w for w in r.split()) for r in REFERENCES]


def test_the_bootstrap_is_sacrebleu_on_whole_resamples(monkeypatch):
    monkeypatch.setattr(significance, "RESAMPLES", 30)
    # No bigram of the last run matches, so it needs BLEU's smoothing.
    systems = {"a": [spoiled(0.1, 1)], "b": [spoiled(0.2, 2), [". . . . ."] * len(REFERENCES)]}

    def bleu(name, lines):
        references = [[REFERENCES[i] for i in lines]]
        texts = ([run[i] for i in lines] for run in systems[name])
        return mean(sacrebleu.corpus_bleu(run, references).score for run in texts)

    rng, size = np.random.default_rng(7), len(REFERENCES)
    samples = [range(size), *(rng.integers(size, size=size) for _ in range(30))]
    whole, *gaps = (bleu("a", lines) - bleu("b", lines) for lines in samples)
    found = significance.bleu_differences(systems, REFERENCES, False, seed=7)["a"]["b"]
    assert found == pytest.approx((whole, *np.percentile(gaps, [2.5, 97.5])))


@pytest.mark.parametrize(
    ("shares", "lines", "verdict"),
    [
        ((0.05, 0.4), 24, "A is significantly better."),
        ((0.4, 0.05), 24, "B is significantly better."),
        ((0.2, 0.2), 24, "The difference is within noise."),
        ((0, 0), 24, "The difference is within noise."),
        ((0, 0.9), 3, "No verdict: that takes at least 10 lines."),
    ],
)
def test_compare_gives_one_verdict_with_an_interval(tmp_path, shares, lines, verdict):
    texts = [spoiled(shares[0], 1), spoiled(shares[1], 2), REFERENCES]
    a, b, ref = (toy.write_lines(tmp_path / str(i), t[:lines]) for i, t in enumerate(texts))
    *scores, interval, said = run("leca", "compare", a, b, "--ref", ref).out.splitlines()
    first, second = (float(line.split()[-1]) for line in scores)
    gap, low, high = (float(word.strip("[,]")) for word in interval.split()[-3:])
    assert said == verdict
    assert gap == pytest.approx(first - second, abs=0.15)
    assert low <= gap <= high


def write(folder, name, record):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps({"fingerprint": "f", **record}))


def write_leca(folder, row, **scores):
    scores = {"bleu": 30.0, "term_use": 99.0, "csr": 90.0, "term_words": 1000, **scores}
    write(folder, f"leca-en-de/{row}", {"sets": dict.fromkeys(("none", "reference"), scores)})


def write_test(folder, column, test_set, first, second, difference):
    record = {"differences": {test_set: {first: {second: difference}}}}
    write(folder, f"{column}/significance", {**record, "cells": {first: "f", second: "f"}})


def verdict_on(claim, table):
    [row] = (line for line in table.splitlines() if line.startswith(f"| {claim} "))
    return row.split("|")[2].strip()


@pytest.mark.parametrize(
    ("gbs_ahead", "verdict"),
    [
        ([-2.0, -3.5, -0.1], "held: +2.0 [+0.1, +3.5]"),
        ([1.0, 0.1, 2.0], "failed: -1.0 [-2.0, -0.1]"),
        ([-2.0, -4.0, 0.1], "within noise: +2.0 [-0.1, +4.0]"),
    ],
)
def test_marks_and_claims_follow_the_interval(tmp_path, gbs_ahead, verdict):
    results, claim = Results(tmp_path), "LeCA+Ptr beats GBS, reference terms"
    write_leca(tmp_path, "leca_ptr")
    write_leca(tmp_path, "gbs")
    write_test(tmp_path, "leca-en-de", "reference", "gbs", "leca_ptr", gbs_ahead)
    assert ("30.0\\* (32.4)" in leca_tables.bleu(results)) == ("noise" in verdict)
    assert verdict_on(claim, claims.leca_claims(results)) == verdict
    write(tmp_path, "leca-en-de/gbs", {**results.get("leca-en-de/gbs"), "fingerprint": "newer"})
    assert verdict_on(claim, claims.leca_claims(results)) == "not run"


@pytest.mark.parametrize(
    ("difference", "verdict"),
    [
        ([-0.3, -0.9, 0.3], "held"),
        ([-0.5, -0.9, -0.1], "held"),
        ([-1.1, -2.3, 0.1], "undecided"),
        ([-1.2, -2.3, -0.1], "failed"),
    ],
)
def test_no_loss_needs_the_whole_interval_within_the_margin(tmp_path, difference, verdict):
    write_leca(tmp_path, "leca_ptr")
    write_leca(tmp_path, "trans")
    write_test(tmp_path, "leca-en-de", "none", "leca_ptr", "trans", difference)
    table = claims.leca_claims(Results(tmp_path))
    assert verdict_on("LeCA+Ptr loses no BLEU without terms", table).startswith(verdict)


@pytest.mark.parametrize(
    ("csr", "verdict"),
    [
        (93.0, "held: +3.0 [+0.6, +5.4]"),
        (92.3, "within noise: +2.3 [-0.2, +4.8]"),  # A one-sided test would pass this.
        (87.0, "failed: -3.0 [-5.8, -0.2]"),
    ],
)
def test_csr_is_tested_on_both_sides(tmp_path, csr, verdict):
    write_leca(tmp_path, "leca_ptr", csr=csr)
    write_leca(tmp_path, "leca")
    assert verdict_on("The pointer raises CSR", claims.leca_claims(Results(tmp_path))) == verdict


@pytest.mark.parametrize(
    ("gain", "spread", "bleu", "f1"),
    [
        (1.0, 0.5, "held", "held"),
        (-1.0, 0.5, "failed", "failed"),
        (1.0, 1.5, "within the seeds' range", "within noise"),
        (1.0, None, "held", "noise unknown"),
    ],
)
def test_a_case_claim_must_exceed_the_range_of_the_seeds(tmp_path, gain, spread, bleu, f1):
    scores = {"rc": 0, "lct": 0, "pre_as": gain}
    scores |= {"rc_seed2": spread, "rc_seed3": spread / 2} if spread else {}
    for row, score in scores.items():
        record = {"bleu": score, "restoration": {"test": {"case_f1": score}}}
        write(tmp_path, f"case-zh-en/{row}", record)
    write_test(tmp_path, "case-zh-en", "none", "pre_as", "rc", [gain, gain - 0.2, gain + 0.2])
    table = claims.case_claims(Results(tmp_path))
    assert verdict_on("CP-pre + AS has a higher cased BLEU than RC", table).startswith(bleu)
    assert verdict_on("CP-pre + AS restores case better than LCT", table).startswith(f1)


@pytest.mark.parametrize(
    ("words", "seconds", "verdict"),
    [
        (200, (2.0, 2.2), "within noise: ×1.00 [0.91, 1.10]"),  # Twice the time and the words.
        (50, (1.0, 1.1), "held: ×2.00 [1.82, 2.20]"),
        (200, (1.0, 1.1), "failed: ×0.50 [0.45, 0.55]"),
    ],
)
def test_speeds_are_judged_in_words_a_second(tmp_path, words, seconds, verdict):
    def timed(words, seconds):
        return {"words_per_second": mean(words / run for run in seconds), "seconds": seconds}

    systems = {"rc": timed(100, (1.0, 1.1)), "pre": timed(words, seconds)}
    write(tmp_path, "case-speed", {"column": "case-zh-en", "systems": systems})
    assert verdict_on("RC is faster than CP-pre", claims.case_claims(Results(tmp_path))) == verdict


@pytest.mark.parametrize("folder", ["results", "results/pretrained"])
def test_the_published_tests_are_of_the_printed_scores(folder):
    results = Results(ROOT / folder)
    tested = [
        (path.parent.name, name, first, second, found[0])
        for path in results.folder.glob("*/significance.json")
        for name, pairs in json.loads(path.read_bytes())["differences"].items()
        for first, against in pairs.items()
        for second, found in against.items()
    ]
    assert tested
    for column, name, *rows, gap in tested:
        records = (results.get(f"{column}/{row}") for row in rows)
        first, second = (r["sets"][name]["bleu"] if "sets" in r else r["bleu"] for r in records)
        assert gap == pytest.approx(first - second, abs=0.003)


@pytest.mark.parametrize(("name", "folder"), [("cpu", "."), ("pretrained", "pretrained")])
def test_every_cell_of_the_papers_tables_has_a_result(name, folder):
    scale, results = make_scale(name), Results(ROOT / "results" / folder)
    cells = {"/".join(cell) for table in scale.tables or TABLES for cell in cells_of(table, scale)}
    assert cells
    assert not {cell for cell in cells if not results.get(cell)}


def test_the_pretrained_scale_is_reported_once_it_has_results(tmp_path):
    def block(name):
        return rebuilt(f"<!-- table: {name} -->\n<!-- end -->", tmp_path)

    assert "|" not in block("pretrained")
    assert "not been run" in block("pretrained/news-findings")
    folder, record = tmp_path / "pretrained", Results(ROOT / "results").get("leca-en-de/leca_ptr")
    folder.mkdir()
    record["sets"]["two_words"] = {**record["sets"]["reference"], "csr": 12.3}
    for row in ("leca_ptr", "gbs", "cs", "shipped"):
        write(folder, f"leca-en-de/{row}", {**record, "fingerprint": "f", "hardware": row})
    gaps = {"gbs": [-2.0, -3.0, -1.0], "cs": [2.0, 1.0, 3.0]}
    differences = {"two_words": {"leca_ptr": gaps}, "reference": {"leca_ptr": {"cs": [1, -1, 3]}}}
    cells = dict.fromkeys(("leca_ptr", *gaps), "f")
    write(folder, "leca-en-de/significance", {"differences": differences, "cells": cells})
    _, reference, two_words, _ = block("pretrained/news-findings").splitlines()
    assert "is within noise of CS (+1.0 [-1.0, +3.0] BLEU)" in reference
    assert two_words == (
        "- With two words a sentence, LeCA+Ptr loses to GBS (-2.0 [-3.0, -1.0] BLEU), beats CS "
        "(+2.0 [+1.0, +3.0] BLEU), and has not been tested against CS+Ptr. "
        "Its CSR is 12.3, against the paper's 98.7."
    )
    tables = block("pretrained")
    assert "12.3 (98.7)" in tables
    assert "robust" not in tables
    assert " on cs and on gbs and on leca_ptr and on shipped; " in tables
    assert "`en-de`, `hard`" in block("pretrained/leca-headline")


def test_the_pictures_are_drawn(tmp_path):
    draw(Results(ROOT / "results"), tmp_path)
    for name in ("trade-off.png", "cost.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
