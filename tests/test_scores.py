"""`leca score` and `leca constraints`."""

import json

import pytest
import sacrebleu

from leca import Term
from leca.evaluation.scores import score
from tests.commands import refusal, run
from tests.toy import lines_of, write_lines

HYPOTHESES = [
    "Der Hund schläft in dem alten Haus.",
    "gut sehr ist das Hunde Essen",
    "Wir gehen heute heim. Auto",
]
REFERENCES = [
    "Der Hund schläft in dem Haus.",
    "Das Essen ist sehr gut, Hund.",
    "Wir fahren mit dem Auto heim.",
]
TERMS = ["Hund", "sehr gut\tHund", "Auto"]


def test_scores_of_a_worked_example(tmp_path):
    files = {"hyp": HYPOTHESES, "ref": REFERENCES, "constraints": TERMS}
    flags = [
        part
        for name, lines in files.items()
        for part in (f"--{name}", write_lines(tmp_path / name, lines))
    ]
    scores = json.loads(run("leca", "score", *flags, "--json").out)
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES]).score)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(HYPOTHESES, [REFERENCES]).score)
    assert scores["bleu_uncased"] > scores["bleu"]
    assert scores["csr"] == pytest.approx(100 * 4 / 5)  # All words but the second Hund.
    assert scores["term_use"] == pytest.approx(100 * 2 / 4)  # "sehr gut" is out of order.
    assert scores["window_overlap"] == pytest.approx(
        100 * (3 / 3 + 1 / 3) / 2
    )  # Auto was tacked on.
    assert "tok:13a" in scores["signatures"]["bleu"]
    assert "term use         50.0" in run("leca", "score", *flags).out


def test_term_scores_are_absent_without_terms():
    scores = score(REFERENCES, REFERENCES)
    assert (scores["bleu"], scores["term_use"], scores["csr"]) == (100, None, None)


def test_an_echo_is_a_term_that_stands_more_often_than_in_the_reference():
    once, twice = "Der Hund schläft.", "Der Hund sieht den Hund."
    texts = [twice, twice, once, "Der Hund mag Hundefutter.", twice]
    references = [once, twice, "Er schläft.", once, once]
    assert score(texts, references, [[Term("Hund")]] * 4 + [[]])["echoes"] == 25


def test_chinese_is_noticed():
    scores = score(["我喜欢小狗。"], ["我喜欢小狗和猫。"], [[Term("狗")]])
    assert "tok:zh" in scores["signatures"]["bleu"]
    assert (scores["term_use"], scores["window_overlap"]) == (100, 50)


def test_files_of_unequal_length_are_refused(tmp_path):
    hyp, ref = (
        write_lines(tmp_path / "hyp", HYPOTHESES),
        write_lines(tmp_path / "ref", REFERENCES[:2]),
    )
    assert "hyp:3: has no counterpart" in refusal("leca", "score", "--hyp", hyp, "--ref", ref)


def test_reference_constraints_are_seeded_and_stand_in_their_references(corpus):
    command = (
        "leca",
        "constraints",
        "reference",
        "--ref",
        corpus / "test.de",
        "--frequent-words",
        2,
    )
    first, again, other = (run(*command, "--seed", seed).out for seed in (1, 1, 2))
    assert first == again != other
    terms = [[Term(t) for t in line.split("\t") if t] for line in first.splitlines()]
    references = lines_of(corpus / "test.de")
    assert score(references, references, terms)["term_use"] == 100
    assert "das" not in first.lower().split()
    assert {len(line.split()) for line in run(*command, "--words", 2).out.splitlines()} == {2}
