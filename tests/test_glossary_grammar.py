"""A glossary does no harm: parts of speech, pronouns, genders and identifiers."""

import json
import re

import pytest

from leca import Glossary, InputError
from leca.languages import language_of
from leca.terms.presence import with_wrong_gender
from leca.terms.term import Request, Term
from tests.commands import run
from tests.test_glossary_files import load  # noqa: F401 (a fixture)
from tests.test_glossary_meaning import concept, termbase

ENTRIES = {
    "block": "blockieren",
    "lock": "sperren",
    "search": "suchen",
    "sign in": "anmelden",
    "check": "Prüfung",
    "report": "Bericht",
    "open": "offen",
    "private": "privat",
    "update": ["Aktualisierung", "aktualisieren"],
    "your": "Ihre",
    "you": "Sie",
    "IT": "EDV",
    "content": "Inhalt",
    "user": "Benutzer",
    "Slack": "Slack",
}


def terms(text, glossary=None, language="de"):
    request = (glossary or Glossary.of(ENTRIES)).applied(Request(text), ("en", language))
    return " ".join(spelling for term in request.terms for spelling in term.spellings)


@pytest.mark.parametrize(
    "text",
    [
        *("Each block has four walls.", "The lock on the door is broken.", "Focus the search box."),
        *("There are 3 blocks.", "The door lock is new.", "Results of a quick search", "No search"),
        *("Please check if the file exists.", "Check the oil.", "We report errors.", "Do not open"),
        *("It failed to check mail.", "Could not report", "Stop and report it.", "He opened it."),
        *("Your photo", "We thank you.", "Did they also check?"),
        *("Upload the theme to wp-content first.", "Set the data-user attribute.", "nginx-user"),
    ],
)
def test_an_entry_is_not_for_another_part_of_speech_or_an_identifier(text):
    assert terms(text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("Block the sender.", "blockieren"), ("This locks the door.", "sperren")),
        *(("The blocked account", "blockieren"), ("Can we sign in?", "anmelden")),
        *(("The check failed.", "Prüfung"), ("An open door", "offen"), ("A private key", "privat")),
        *(("Search results", "suchen"), ("The Search button", "suchen"), ("Ask IT.", "EDV")),
        *(("Install the update.", "Aktualisierung"), ("Please update it.", "aktualisieren")),
        *(("Update", "Aktualisierung aktualisieren"), ("Please Slack me.", "Slack")),
        *(("Send the report the boss wants.", "Bericht"), ("In May reports fell.", "Bericht")),
        *(("We give you content.", "Inhalt"), ("A user-friendly page", "Benutzer")),
        *(("Can users go?", "Benutzer"), ("Go to report 5.", "Bericht")),
    ],
)
def test_an_entry_that_fits_or_may_fit_is_used(text, expected):
    assert terms(text) == expected


def test_parts_of_speech_in_other_languages():
    french = Glossary.of({"file": "fichier", "lock": "verrouiller"})
    assert terms("Please lock the file.", french, "fr") == "verrouiller fichier"
    assert terms("Please file the lock.", french, "fr") == ""
    assert terms("The lock", Glossary.of({"lock": "sluiten"}), "nl") == "sluiten"


def test_check_shares_the_rule(tmp_path):
    rows = [
        ("Each block has four walls.", "Jeder Klotz hat vier Wände."),
        ("Please check your mail.", "Bitte sieh nach der Post."),
        ("Block the sender.", "Sperre den Absender."),
    ]
    for name, lines in zip(("en", "de"), zip(*rows, strict=True), strict=True):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    (tmp_path / "g").write_text("block\tblockieren\ncheck\tPrüfung\nyour\tIhre\n", "utf-8")
    files = tmp_path / "en", tmp_path / "de"
    done = run("leca", "check", *files, "-t", "de", "--glossary", tmp_path / "g", status=1)
    assert done.out == f"{files[1]}:3: 'Block' is not translated as 'blockieren'\n"
    assert "'your' will not be forced" in done.err


GRAMMARS = {
    "columns": "en,de,Part of speech,Gender\nrepo,Repo,noun,n\nping,Ping,Verb,\nhub,Hub,,m\n",
    "named columns": "en;Genus [en];de;Genus [de];POS\n"
    "repo;f;Repo;das;\nping;;Ping;;v.\nhub;;Hub;m;n\n",
    "notes": "repo\tRepo (n)\nping (v)\tPing\nhub\tHub {m}\n",
    "TBX": termbase(
        concept("repo", ("Repo", "partOfSpeech=noun", "grammaticalGender=neuter")),
        concept(("ping", "partOfSpeech=verb"), "Ping"),
        concept(("hub", "grammaticalGender=feminine"), ("Hub", "grammaticalGender=masculine")),
    ),
}


@pytest.mark.parametrize("content", GRAMMARS.values(), ids=GRAMMARS)
def test_a_glossarys_own_grammar_is_read_and_used(load, content):  # noqa: F811
    glossary = load(content)
    assert {entry.source: dict(entry.grammar) for entry in glossary.entries} == {
        "repo": {"Repo": "neuter"},
        "ping": {"Ping": "verb"},
        "hub": {"Hub": "masculine"},
    }
    assert terms("Please ping the repo.", glossary) == "Ping Repo"
    assert terms("The ping", glossary) == ""
    [term] = glossary.applied(Request("This repo"), ("en", "de")).terms
    assert language_of("de").article_of("Repo", term.gender_of("Repo")) == "das"
    for right in ("Dieses Repo", "in einem leeren Repo", "die Repos", "ein Repo", "Repo"):
        assert not any(with_wrong_gender(term, right, "de"))
    for wrong in ("Dieser Repo", "den leeren Repo", "eine Repo", "ein leerer Repo"):
        assert list(with_wrong_gender(term, f"Ja: {wrong} hier", "de")) == [wrong]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("Es ist ein großes Konzern.", ["ein großes Konzern"]),
        ("Es ist ein großer Konzern.", []),
        ("Sie arbeitet für das Konzern.", ["das Konzern"]),
        ("Eine Firma, die Konzern heißt.", []),
        ("Die Konzern-Leitung tagt.", []),
    ],
)
def test_a_listed_gender_counts_only_where_it_is_asked_for(text, wrong):
    term = Term("Konzern", "company", inflect=True)
    assert list(with_wrong_gender(term, text, "de", listed=True)) == wrong
    assert not any(with_wrong_gender(term, text, "de"))


def test_a_note_that_is_no_gender(load):  # noqa: F811
    glossary = load(
        "search\tSuche (n) / suchen (v)\nLength (m)\tLänge (m)\nVoltage (V)\tSpannung (V)\n"
    )
    assert list(glossary.entries) == [
        ("search", ("Suche", "suchen"), (), (("Suche", "noun"), ("suchen", "verb"))),
        ("Length (m)", ("Länge (m)",), (), ()),
        ("Voltage (V)", ("Spannung (V)",), (), ()),
    ]


@pytest.mark.parametrize(
    ("noun", "article"),
    [
        *(("Repository", "das"), ("Changeset", None), ("Kubernetes", None), ("Blorbtor", None)),
        *(("Pumpenrad", "das"), ("Gitkonto", "das"), ("Linting", "das")),
    ],
)
def test_no_gender_is_guessed_from_a_chance_ending(noun, article):
    assert language_of("de").article_of(noun) == article


def test_the_translation_has_the_glossarys_gender(en_de, load):  # noqa: F811
    glossary = load("repository\tRepository (n)\ntoken\tToken (n)\nbranch\tBranch (m)\n")
    texts = ["This repository is empty.", "The token has expired.", "This branch is old."]
    starts = ["D(as|ieses) Repository", "Das Token", "D(ies)?er Branch"]
    for result, start in zip(en_de.translate(texts, glossary=glossary), starts, strict=True):
        assert re.match(start, result.text), result.text


def test_a_glossary_leaves_a_right_translation_alone(en_de):
    texts = [
        *("Your photo", "We thank you.", "Each block has four walls.", "Focus the search box."),
        *("Please check if the file exists.", "Upload the theme to wp-content first."),
        "Set the data-user attribute.",
    ]
    found = [result.text for result in en_de.translate(texts, glossary=ENTRIES)]
    assert found == [result.text for result in en_de.translate(texts)]
    assert "wp-content" in found[-2]
    assert "data-user" in found[-1]


def test_of_several_glossaries_the_later_wins(tmp_path):
    (tmp_path / "a").write_text("dog\tHund\ncar\tKarre\n", "utf-8")
    (tmp_path / "b").write_text("dog\tKöter\n", "utf-8")
    flags = ("--glossary", tmp_path / "a", "--glossary", tmp_path / "b", "--json")
    done = run("leca", "translate", "--model", "bundled", *flags, stdin="The dog sees a car.\n")
    found = json.loads(done.out)["constraints"]
    assert [(term["text"], term["found"]) for term in found] == [("Köter", True), ("Karre", True)]


def test_a_later_glossary_may_allow_or_forbid_a_term(load):  # noqa: F811
    header = "en,de,status\n"
    first = load(
        header + "dog,Hund,\ndog,Köter,forbidden\ndog,Töle,forbidden\ncar,Auto,\ncar,Karre,\n"
    )
    second = load(header + "dog,Köter,\ncar,Karre,forbidden\n")
    assert [entry[:3] for entry in Glossary.merged([first, second]).entries] == [
        ("dog", ("Köter",), ("Töle",)),
        ("car", ("Auto",), ("Karre",)),
    ]


IATE = """E_ID|E_DOMAINS|L_CODE|T_TERM|T_TYPE|T_RELIABILITY|T_EVALUATION
7|transport|en|bike|Term|Reliable|
8|transport|de|Felge|Term|Reliable|
7|transport|de|Fahrrad|Term|Very reliable|Preferred
7|transport|de|Drahtesel|Term|Reliable|Deprecated
7|transport|fr|vélo|Term|Reliable|
8|transport|en|rim|Term|Reliable|
9|transport|en|spoke|Term|Reliable|
"""


@pytest.mark.parametrize(("old", "new"), ["|;", "|\t", "|,", "_ ", ("T_TERM", "t_term")])
def test_iates_rows_are_paired_by_their_id(load, old, new):  # noqa: F811
    glossary = load(IATE.replace(old, new))
    entries = [entry[:3] for entry in glossary.entries]
    assert entries == [("bike", ("Fahrrad",), ("Drahtesel",)), ("rim", ("Felge",), ())]
    assert glossary.notes == ("skipped 1 row with no translation (line 8)",)


@pytest.mark.parametrize("start", [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"SQLite format 3"])
def test_a_binary_file_is_no_glossary(load, start):  # noqa: F811
    with pytest.raises(InputError, match="is no glossary"):
        load(start + bytes(range(256)))
