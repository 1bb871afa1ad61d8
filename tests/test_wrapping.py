"""Hard-wrapped prose is translated by its sentences, and lists line by line."""

import json
import textwrap

import pytest

from leca.documents.wrapping import joined, rewrapped, soft_breaks, unwrapping
from leca.text.edits import Edited
from tests.commands import run
from tests.fake_scorer import faked

PUMP = "While the pump is running, the operator must not\nopen the valve or remove the cover."
PROSE = (
    "The old ferry leaves the harbour at dawn, and it does not wait for anybody who is late. "
    "Last year Dr. Okonkwo and I missed it by 3 minutes, e.g. because the bus from Tromsø had "
    "broken down near New Bridge. We spent the whole day in a small café, where the owner told "
    "us about the storms of her childhood."
)


def unwrapped(text):
    return Edited(text, unwrapping(text, "en")).text


@pytest.mark.parametrize("width", range(40, 101, 3))
@pytest.mark.parametrize("margin", ["", "    ", "> "])
def test_no_sentence_of_wrapped_prose_stays_cut(width, margin):
    text = textwrap.fill(PROSE, width, initial_indent=margin, subsequent_indent=margin)
    lines = [line.removeprefix(margin) for line in unwrapped(text).split("\n")]
    assert " ".join(lines) == PROSE
    assert all(line.endswith(("late.", "Bridge.", "childhood.")) for line in lines)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Safety\n" + PUMP, "Safety\n" + PUMP.replace("\n", " ")),
        (PUMP.replace("\n", " \r\n"), PUMP.replace("\n", " ")),
        ("Do not\nopen the door", "Do not open the door"),
        (
            "- Check the level of the\n  oil every day.\n- Rest",
            "- Check the level of the oil every day.\n- Rest",
        ),
        (
            "We are still waiting for the trans-\nlation of it.",
            "We are still waiting for the translation of it.",
        ),
        (
            "We are still waiting for a well-\nknown guest.",
            "We are still waiting for a well-known guest.",
        ),
    ],
)
def test_soft_breaks(text, sentences):
    assert unwrapped(text) == sentences


@pytest.mark.parametrize(
    "text",
    [
        *("apple\npear\ncherry", "Apple\npear", "to be\nto have\nto go", "Sign in\nlog out"),
        "a man rides a bike down the street\na dog runs along the beach .",
        "Remove all unused strings from this component\nThe file was saved.",
        "Dear Ms Lee,\nThank you for the letter.\nBest regards,\nTom",
        "Acme Ltd\n12 High Street\nLondon",
        "We need these things from the shop in town\n- milk\n- bread.",
        "The dog sleeps in the garden of the\tKöter\nold house.",
        "Name of the part    price of the part in euros\nbolt                12.",
        "Save\nOpen\nClose\nMove all of the selected files to\nthe folder.\nQuit\nHelp",
    ],
)
def test_lists_stay_as_they_are(text):
    assert unwrapped(text) == text


def test_no_corpus_is_taken_for_wrapped_prose(corpora):
    for path in [*corpora.glob("*/valid.[ed][ne]"), *corpora.glob("*/valid.fr")]:
        lines = path.read_text("utf-8").split("\n")
        assert not any(soft_breaks(lines, path.suffix[1:])), path


@pytest.mark.parametrize(
    ("translation", "whole", "expected"),
    [
        ("aa bb cc dd ee ff gg", [], "aa bb cc dd\nee ff gg"),
        ("aa bb cc dd ee ff gg", [(6, 14)], "aa bb cc dd ee\nff gg"),
        ('aa <a id="b" x="c"> dd', [], 'aa <a id="b" x="c">\ndd'),
        ("Halt", [], "Halt\n"),
        ("泵运行时不得打开阀门。", [], "泵运行时不得\n打开阀门。"),
    ],
)
def test_a_break_comes_back_as_far_into_the_translation(translation, whole, expected):
    assert rewrapped(PUMP, unwrapping(PUMP, "en"), translation, whole).text == expected


def test_a_sentence_is_not_cut_between_two_groups_of_lines():
    first, second = PUMP.split("\n")
    groups = [["Hello.", "", first], [second, "", "Bye"]]
    assert [t for group in joined(groups, "en", 3) for t in group] == [
        "Hello.",
        "",
        PUMP,
        "",
        "Bye",
    ]


def test_one_text_keeps_its_lines_margins_and_terms(bundled):
    german = "Solange die Pumpe läuft, darf niemand das Ventil öffnen oder den Deckel abnehmen."
    translator = faked(bundled, lambda _: german)
    source = "\n".join(f"> {line}\r" for line in PUMP.split("\n")) + "\n"
    [result] = translator.translate([source], glossary={"valve": "Ventil", "cover": "Deckel"})
    assert result.text == "> " + german.replace("Ventil ", "Ventil\r\n> ") + "\r\n"
    assert [source[slice(*c.source_span)] for c in result.constraints] == ["valve", "cover"]
    assert [result.text[slice(*c.target_span)] for c in result.constraints] == ["Ventil", "Deckel"]


def test_a_file_comes_back_on_as_many_lines(bundled, tmp_path):
    lines = [
        "The dog",
        "",
        "When the children are sleeping, we do not",
        "open the door.",
        "",
        "car",
    ]
    (path := tmp_path / "a.txt").write_text("\n".join(lines), "utf-8")
    command = ("leca", "translate", "--model", "bundled", path)
    found = run(*command).out.splitlines()
    assert list(map(bool, found)) == list(map(bool, lines))
    assert " ".join(found[2:4]) == bundled.translate([" ".join(lines[2:4])])[0].text
    records = list(map(json.loads, run(*command, "--json").out.splitlines()))
    assert [(r["source"], r["translation"]) for r in records] == list(
        zip(lines, found, strict=True)
    )
    apart = run(*command, "--input-format", "tsv").out.splitlines()
    assert apart[3] == bundled.translate([lines[3]])[0].text
