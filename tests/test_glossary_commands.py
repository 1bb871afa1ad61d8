"""One glossary through every command, and through the Python API."""

import fcntl
import json
import logging
import os
import pty
import random
import re
import struct
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from leca import Glossary, GlossaryOptions, LecaError, SentenceError, Translator
from leca.documents.paragraphs import refuse_dictionaries
from leca.terms.term import Request
from tests.commands import ROOT, generate, interactive, refusal, run
from tests.test_translate import has
from tests.toy import lines_of, write_lines

ROWS = ["en;de;status", "dog;Rüde;", "car;Auto;deprecated", "boat;Kahn;", "boat;Schiff;", "cat;;"]
LANGUAGES = ("-s", "en", "-t", "de")


@pytest.fixture
def terms(tmp_path):
    return write_lines(tmp_path / "my terms.csv", ROWS)


def test_leca_glossary_shows_what_was_read(terms):
    done = run("leca", "glossary", terms, *LANGUAGES)
    assert done.out == "dog\tRüde\nboat\tKahn\nboat\tSchiff\n"
    assert "3 entries, with 1 term to avoid" in done.err
    assert "skipped 1 row with no translation (line 6)" in done.err
    printed = run("leca", "glossary", terms, *LANGUAGES, "--json").out.splitlines()
    assert json.loads(printed[1]) == {"source": "car", "targets": [], "avoid": ["Auto"]}


def test_a_document_keeps_its_lines_and_each_term_its_sentence(model, terms):
    document = (
        "\tThe child sees the car.  The dog needs the boat.\n\nThe dog sees the car.\tWagen\n"
    )
    done = run("leca", "translate", "--model", model, "--glossary", terms, stdin=document)
    paragraph, blank, own_terms = done.out.splitlines()
    first, second = paragraph.split(".  ")
    assert has(second, "Rüde", ["Kahn", "Schiff"])
    assert not has(first, ["Rüde", "Auto"])
    assert blank == ""
    assert has(own_terms, "Rüde", "Wagen")
    assert re.fullmatch("4 of 4 terms applied, .*in 3 lines", done.err.splitlines()[-1])


def test_fairseq_and_leca_score_take_the_same_glossary(corpus, data, checkpoint, terms, tmp_path):
    flags = ("--glossary", terms, "--enforce", "hard", "--glossary-options=--most-terms 9")
    outputs = generate(data, checkpoint, *flags).field("D")
    sources = lines_of(corpus / "test.en")
    assert outputs == interactive(data, checkpoint, sources, *flags).field("D")
    assert not any(has(o, "Auto") for s, o in zip(sources, outputs, strict=True) if "car" in s)

    def term_use(hypotheses):
        files = ("--hyp", hypotheses, "--ref", corpus / "test.de", "--src", corpus / "test.en")
        done = run("leca", "score", *files, "--glossary", terms, *LANGUAGES, "--json")
        return json.loads(done.out)["term_use"]

    assert term_use(write_lines(tmp_path / "hyp", outputs)) == 100
    assert term_use(corpus / "test.de") < 90


def test_the_dictionary_set_has_entries_that_fit_both_sides(terms, tmp_path):
    sources = write_lines(tmp_path / "en", ["Dog and boat", "A dog", "A dog, a dog", "A cat"])
    references = write_lines(tmp_path / "de", ["Schiff, Rüde", "Rüden", "Rüde, Hund", "Ein Rüde"])
    files = ("--src", sources, "--ref", references, "--dictionary", terms)
    done = run("leca", "constraints", "dictionary", *files, *LANGUAGES)
    assert done.out == "Rüde\tSchiff\n\nRüde\n\n"


def test_a_bar_shows_on_a_terminal(model, tmp_path):
    path, (ours, theirs) = write_lines(tmp_path / "a", ["The dog sees the car."] * 3), pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    command = [sys.executable, "-m", "leca", "translate", path, "--model", model]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, cwd=ROOT, check=True)
    assert done.stdout.count(b"\n") == 3
    assert b"0/3" in os.read(ours, 4096)


def test_a_dictionary_is_refused_with_what_to_do(model, tmp_path):
    words = write_lines(tmp_path / "words", ["the das", "dog Hund", "sees sieht", "car Auto"])
    command = ("leca", "translate", "--model", model, "--glossary", words)
    text = "The dog sees the car.\n" * 120
    assert "--most-terms 2" in refusal(*command, write_lines(tmp_path / "a", text.splitlines()))
    assert len(run(*command, "--most-terms", 2, stdin=text).out.splitlines()) == 120


def test_a_list_of_terms_is_no_dictionary():
    glossary = Glossary.of({"rear": "hinten", "brake": "Bremse", "pad": "Belag"})
    refuse_dictionaries(glossary, [Request("rear brake pad")] * 200)
    with pytest.raises(LecaError, match="100% of the words"):
        refuse_dictionaries(glossary, [Request("rear brake pad, rear brake pad")] * 200)


def test_too_many_matches_name_the_text(bundled):
    with pytest.raises(SentenceError, match=r"sentence 2: .* 51 terms .* --most-terms"):
        bundled.translate(["Hi. Hi. Hi.", "dog " * 51], glossary={"dog": "Hund"})


def test_a_first_word_takes_its_capital_and_no_other_does(bundled):
    glossary = Glossary.of(
        {"yesterday": "vorgestern", "food": "essen"}, GlossaryOptions(exact=True)
    )
    first, inner = bundled.translate(
        ["Yesterday, Tom came.", "I like the food."], glossary=glossary
    )
    assert first.text.startswith("Vorgestern")
    assert has(bundled.translate(["I like the food."])[0].text, "Essen")
    assert has(inner.text, "essen")


def test_do_not_translate(bundled):
    [result] = bundled.translate(["I like Red Door."], glossary={"Red Door": "Red Door"})
    assert has(result.text, "Red Door")


def test_nbest(bundled, terms):
    [result] = bundled.translate(["The dog sleeps. Tom eats."], glossary=terms, nbest=3)
    ranked = [result, *result.alternatives]
    assert len({own.text for own in ranked}) == 3
    assert [own.score for own in ranked] == sorted((own.score for own in ranked), reverse=True)
    assert all(has(own.text, "Rüde") for own in ranked)


def test_threads_share_a_translator_and_a_glossary(bundled):
    texts = lines_of(ROOT / "examples/workshop/test.en")[:8]
    entries = {"the": ["der", "die", "das"], "chain": "Kette"}
    glossary = Glossary.of(entries, GlossaryOptions(plurals=True))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda t: bundled.translate([t], glossary=glossary), texts))
    assert together == [bundled.translate([text], glossary=glossary) for text in texts]


def test_the_api_leaves_the_process_as_it_was(terms, capfd):
    def state():
        root = logging.getLogger()
        draws = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return draws, root.level, list(root.handlers), torch.is_grad_enabled()

    before = state()
    translator = Translator.load("bundled", precision="bf16")
    translator.translate(["The dog sleeps. So do I."], glossary=terms)
    assert state() == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("options", [{"glossary": 3}, {"glossary": "absent"}, {"nbest": 9}])
def test_the_api_raises_its_own_errors(bundled, options):
    with pytest.raises(LecaError):
        bundled.translate(["Hi."], **options)
