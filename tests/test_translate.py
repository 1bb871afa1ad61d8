"""`leca translate` and `Translator`, with the bundled model, on inputs that break other systems."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.benchmark.corpora import iate_news
from leca import LecaError, SentenceError, Translator
from leca.search.options import SearchOptions
from leca.terms.presence import locate
from leca.terms.term import Request
from tests import toy
from tests.commands import ROOT, refusal, run, train
from tests.test_text import ODD_TERMS, TYPED_SYMBOLS

TRANSLATE = ("leca", "translate", "--model", "bundled")
GUARANTEES = pytest.mark.parametrize("enforce", ["hard", "grid"])
EVERY_MODE = pytest.mark.parametrize("enforce", ["soft", "hard", "grid"])


def one(translator, text, *terms, avoid=(), **options):
    return translator.translate([text], [list(terms)], [list(avoid)], **options)[0].text


def has(text, *terms):
    return all(locate(Request.of("", terms).terms, text, "de"))


@EVERY_MODE
def test_a_translation_does_not_depend_on_its_batch(bundled, enforce):
    texts = toy.lines_of(ROOT / "examples/workshop/test.en")
    terms = [line.split("\t") for line in toy.lines_of(ROOT / "examples/workshop/test.constraints")]
    texts, terms = [*texts, " ".join(texts[:4]), "Hi!"], [*terms, ["Akku", "Felge"], ["Servus"]]
    together = bundled.translate(texts, terms, enforce=enforce)
    alone = [
        one(bundled, text, *own, enforce=enforce) for text, own in zip(texts, terms, strict=True)
    ]
    assert [result.text for result in together] == alone


@EVERY_MODE
def test_terms_land_in_their_place(bundled, enforce):
    assert one(bundled, "The dog sleeps.", "Hund", enforce=enforce) == "Der Hund schläft."
    assert one(bundled, "The dog sleeps.", "Köter", enforce=enforce) == "Der Köter schläft."
    phrase = "wegen des starken Regens"
    before, _, after = one(
        bundled, "We stayed at home because it rained.", phrase, enforce=enforce
    ).partition(phrase)
    assert before.startswith("Wir")
    assert "Hause" in before + after
    assert "." not in before


@GUARANTEES
def test_part_of_a_longer_word_does_not_count(bundled, enforce):
    assert has(one(bundled, "I like dogs."), "Hunde")
    assert has(one(bundled, "I like dogs.", "Hund", enforce=enforce), "Hund")


@GUARANTEES
def test_a_repeated_term_appears_twice(bundled, enforce):
    assert has(one(bundled, "The dog sleeps.", "Hund", "Hund", enforce=enforce), "Hund", "Hund")


def test_the_grid_counts_a_term_right_after_a_quote(bundled):
    engine = copy(bundled._engine)
    # Hidden from the model, so that only the grid could ask for the term a second time.
    engine.packer = replace(engine.packer, reads_constraints=False)
    job = engine.packer.job(Request.of('"Dog!"', ["Hund"]))
    quoted = replace(job, prefix=engine.pipeline.target.encode("„Hund!“"))
    [[output]] = engine.translate([quoted], "grid", SearchOptions())
    assert output.text == "„Hund!“"


def test_a_sentence_that_fails_costs_no_other(bundled):
    engine = bundled._engine
    good = engine.packer.job(Request.of("The dog sleeps.", ["Köter"]))
    bad = engine.packer.job(Request.of("A dog.", avoid=["Hund"]))
    bad = replace(bad, prefix=engine.pipeline.target.encode("Ein Hund."))
    failure, [output] = engine.translate([bad, good], "hard", SearchOptions())
    assert "found no translation" in str(failure)
    assert output.text == "Der Köter schläft."


@GUARANTEES
def test_an_unrelated_term_is_included_without_looping(bundled, enforce):
    [result] = bundled.translate(["The dog sleeps."], [["Quantenchromodynamik"]], enforce=enforce)
    assert has(result.text, "Quantenchromodynamik")
    assert not result.cut_off
    assert len(result.text.split()) <= 6


@GUARANTEES
def test_a_term_longer_than_the_length_limit_is_included(bundled, enforce):
    term = " ".join(f"Wort{number}" for number in range(20))
    text = one(bundled, "Hi!", term, enforce=enforce)
    assert has(text, term)
    assert len(text.split()) <= 20 + 29  # The limit for the rest: 3 × 3 + 20 subwords.


@GUARANTEES
def test_odd_terms_and_typed_symbols_are_copied_exactly(bundled, enforce):
    terms = ODD_TERMS + TYPED_SYMBOLS
    results = bundled.translate(
        [f"I like {term}." for term in terms], [[t] for t in terms], enforce=enforce
    )
    assert [
        term for term, result in zip(terms, results, strict=True) if not has(result.text, term)
    ] == []


@settings(max_examples=25)
@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\n\0"), max_size=5),
        max_size=3,
    ),
    st.sampled_from(["hard", "grid"]),
    st.integers(1, 3),
)
def test_any_unicode_term_is_guaranteed(bundled, terms, enforce, beam):
    text = one(bundled, "Tom bought a new car.", *terms, enforce=enforce, beam=beam)
    assert has(text, *terms)
    assert "\n" not in text


@GUARANTEES
def test_fifty_terms(bundled, enforce):
    sources, _, nouns = zip(*toy.pairs(25, seed=3), strict=True)
    terms = [noun for own in nouns for noun in own]
    assert has(one(bundled, " ".join(sources[:3]), *terms, enforce=enforce, beam=1), *terms)


@EVERY_MODE
def test_any_of_takes_the_form_that_fits(bundled, enforce):
    [result] = bundled.translate(["I like dogs."], [[["Hund", "Hunde", "Hundes"]]], enforce=enforce)
    assert result.text == "Ich mag Hunde."
    assert [(c.text, c.found) for c in result.constraints] == [("Hunde", True)]


@EVERY_MODE
@pytest.mark.parametrize("beam", [1, 5])
def test_avoided_terms_never_appear(bundled, enforce, beam):
    for text in ("My car is old.", 'He said "car".', "Cars? No, one car."):
        assert not has(
            one(bundled, text, avoid=["Auto", "Wagen"], enforce=enforce, beam=beam),
            ["Auto", "Wagen"],
        )
    assert has(one(bundled, "My car is old.", beam=beam), ["Auto", "Wagen"])


def test_an_alternative_that_is_avoided_is_not_used(bundled):
    assert has(one(bundled, "My car is old.", ["Auto", "Wagen"], avoid=["Auto"]), "Wagen")


def test_in_chinese_a_term_may_stand_anywhere(tmp_path):
    toy.write_lines(tmp_path / "a.en", ["the small dog", "my dog eats"] * 30)
    toy.write_lines(tmp_path / "a.zh", ["那只小狗。", "我的狗在吃。"] * 30)
    files = ("--train", tmp_path / "a", "--valid", tmp_path / "a")
    run("leca", "prepare", "-s", "en", "-t", "zh", *files, "-o", tmp_path / "data")
    train(tmp_path / "data", tmp_path, "--arch", "plain_transformer_tiny", updates=40)
    run("leca", "pack", tmp_path / "checkpoint_last.pt", "-o", tmp_path / "model")
    translator = Translator.load(tmp_path / "model")
    assert one(translator, "the small dog", "狗", enforce="grid") == "那只小狗。"
    assert "猫" in one(translator, "the small dog", "猫")


def test_every_iate_term_is_in_the_news(corpora, bundled):
    results = bundled.translate_requests(iate_news().requests[:25], options=SearchOptions(beam=2))
    assert all(c.found for result in results for c in result.constraints)


def test_the_api_names_the_sentence_at_fault(bundled):
    with pytest.raises(SentenceError, match="sentence 2: the constraints must be a list"):
        bundled.translate(["a", "b"], [["x"], "Hund"])
    with pytest.raises(LecaError, match="2 texts, but 1 items"):
        bundled.translate(["a", "b"], [["x"]])
    with pytest.raises(LecaError, match="enforce must be"):
        bundled.translate(["a"], enforce="always")


def test_a_line_for_a_line(model):
    stdin = "The dog sees the car.\tRüde\t\tPKW\n\n \nThe child needs the boat.\tBalg\tKahn"
    done = run(*TRANSLATE, "--model", model, "--enforce", "soft", stdin=stdin)
    assert done.out == "Das Rüde sieht das PKW.\n\n \nDas Balg braucht das Kahn.\n"


def test_json_in_and_out(model):
    request = {
        "text": "The dog sees the car.",
        "constraints": ["Rüde", ["Xq", "Xz"]],
        "avoid": ["Auto"],
    }
    flags = ("--model", model, "--input-format", "jsonl", "--json")
    soft, hard = (
        json.loads(run(*TRANSLATE, *flags, *enforce, stdin=json.dumps(request)).out)
        for enforce in (["--enforce", "soft"], [])
    )
    assert list(hard) == ["source", "translation", "score", "constraints", "cut_off", "warnings"]
    assert soft["constraints"][1] == {"text": "Xq", "found": has(soft["translation"], ["Xq", "Xz"])}
    assert [constraint["found"] for constraint in hard["constraints"]] == [True, True]
    assert not has(hard["translation"], "Auto")
    assert hard["score"] < 0


@pytest.mark.parametrize(
    ("form", "line", "cause"),
    [
        ("tsv", "Hi" + "\ta" * 51, "51 constraints"),
        ("tsv", "ox " * 1024, "subwords, but the model takes 1024"),
        (
            "jsonl",
            '{"text": "Hi", "constraints": ["der Hund"], "avoid": ["Hund"]}',
            "to be avoided",
        ),
        ("jsonl", '{"text": "Hi", "constraint": ["Hund"]}', "unknown key 'constraint'"),
        ("jsonl", '{"text": "Hi", "constraints": "Hund"}', "must be a list"),
        ("jsonl", '{"text": "Hi", "constraints": ["a\\nb"]}', "line break"),
        ("jsonl", '{"text": "\\ud800"}', "surrogate"),
        ("jsonl", json.dumps({"text": "Hi", "constraints": [list(map(str, range(51)))]}), "51 alt"),
        ("jsonl", json.dumps({"text": "Hi", "avoid": ["x" * 2001]}), "2001 characters"),
        ("jsonl", "Hi", "not JSON"),
        ("jsonl", '{"text": "Hi", "id": NaN}', "its id"),
        ("jsonl", '{"text": "Hi", "constraints": [{"source": "a", "target": "b"}]}', "not in the"),
    ],
)
def test_bad_lines_are_named_and_leave_no_output(model, tmp_path, form, line, cause):
    path = toy.write_lines(tmp_path / "input", ["", line])
    message = refusal(
        *TRANSLATE, path, "--model", model, "--input-format", form, "-o", tmp_path / "out"
    )
    assert "input:2: " in message
    assert cause in message
    assert list(tmp_path.iterdir()) == [path]


def test_each_piped_line_is_answered_before_the_next(model):
    command = [sys.executable, "-m", "leca", "translate", "--model", model]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT
    ) as process:
        for noun in ("Hund", "Rüde"):
            process.stdin.write(f"The dog sees the car.\t{noun}\n".encode())
            process.stdin.flush()
            assert noun in process.stdout.readline().decode()
        process.stdin.close()
        assert process.wait() == 0


def test_batches_side_by_side_change_neither_text_nor_thread_count(bundled):
    texts = toy.lines_of(ROOT / "examples/workshop/test.en")
    expected = [result.text for result in bundled.translate(texts)]
    torch.set_num_threads(2)
    try:
        assert [result.text for result in bundled.translate(texts, batch_size=3)] == expected
        with ThreadPoolExecutor(1) as new_thread:
            assert new_thread.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_the_default_grid_mostly_finds_what_the_full_one_does(bundled):
    texts = toy.lines_of(ROOT / "examples/workshop/test.en")
    terms = [["Zebra", "gestern"]] * len(texts)
    pruned, full = (
        [r.text for r in bundled.translate(texts, terms, enforce="grid", full_grid=flag)]
        for flag in (False, True)
    )
    assert sum(map(str.__eq__, pruned, full)) >= 0.75 * len(texts)
