"""What a translation says, with real models: negations, every word, bans and other languages."""

import re
from dataclasses import replace
from itertools import product

import pytest

from leca import LecaError, Term
from leca.engine.queries import Query
from leca.languages import language_of
from leca.search.options import SearchOptions
from leca.terms.term import Request
from leca.text.vocabulary import EOS

#: The test's own rule, so that the product's is not the judge.
NEGATED = re.compile(r"(?i)\b(nicht|kein|nie|ohne)|verbot")
VERBS = (
    "open swallow freeze touch bend drop shake cover bleach iron wash burn stack crush fold inhale "
    "drink eat enter disturb remove delete save print share reply install restart unplug connect "
    "push pull lift climb park smoke run feed mix heat"
)
SHAPES = ("Do not {}", "DO NOT {}", "- Don't {}", "Never {} it", "Do <b>not</b> {}")


def kinds(result):
    return {warning.kind for warning in result.warnings}


@pytest.mark.parametrize("name", ["bundled", "en_de"])
def test_200_prohibitions_stay_prohibitions(request, name):
    sources = [
        shape.format(verb.upper() if shape.isupper() else verb)
        for shape, verb in product(SHAPES, VERBS.split())
    ]
    results = request.getfixturevalue(name).translate(sources)
    assert len(results) == 200
    assert [r.text for r in results if not NEGATED.search(re.sub("</?b>", "", r.text))] == []


def test_must_not_forbids(en_de):
    sources = [
        "You must <b>not</b> open the valve.",
        "You must not share this key.",
        "The value <i>must not</i> be empty.",
        "Visitors mustn't feed the animals.",
        "We must not forget the keys.",
    ]
    for result in en_de.translate(sources):
        assert re.search(r"(?i)\b(d[aü]rf|soll)", result.text), result
        assert NEGATED.search(result.text), result


@pytest.mark.parametrize(
    ("source", "glossary", "wanted"),
    [
        ("Do <b>not</b> open", {}, "öffne"),
        ("Swimming PROHIBITED after 6 pm", {}, "verbot|untersagt"),
        ("Camping FORBIDDEN from May to June", {}, "verbot|untersagt"),
        ("Parking PERMITTED on Sundays", {}, "erlaubt|zulässig|gestattet"),
        ("%d file was removed", {}, "datei"),
        ("Watch folder %s", {"folder": "Ordner"}, r"\w{3,}.*ordner|ordner.*\w\w\w"),
        ("Deleting Backup", {"backup": "Sicherung"}, r"\w{3,}.*sicherung|sicherung.*\w\w\w"),
        ("Reject proposal", {"proposal": "Änderungsvorschlag"}, r"\w\s+\w"),
        (
            "Select or change the language of the legal document.",
            {"document": "Dokument"},
            "sprach",
        ),
    ],
)
def test_every_word_arrives_or_a_warning_says_that_it_did_not(en_de, source, glossary, wanted):
    [result] = en_de.translate([source], glossary=glossary)
    assert re.search(wanted, result.text.lower()) or "dropped-word" in kinds(result), result


def test_a_keyword_keeps_its_capitals(en_de):
    [result] = en_de.translate(["The SELECT statement returns NULL."])
    assert {"SELECT", "NULL"} <= set(re.findall(r"\w+", result.text))


@pytest.mark.parametrize("name", ["bundled", "en_de"])
def test_scoring_a_translation_gives_what_its_search_gave(request, name):
    """The second has symbols that int8 skips, unless they are asked for."""
    engine, options = request.getfixturevalue(name)._engine, SearchOptions()
    requests = [Request("The dog sleeps in the house."), Request.of("He said it.", ["aujourd"])]
    found = engine.translate(list(map(engine.packer.job, requests)), "hard", options)

    def scored(*queries):
        return engine.run([engine._search(query, options) for query in queries], options)

    queries = [Query.scoring(best.packed, best.hypothesis.symbols) for best, *_ in found]
    for (best, *_), [again] in zip(found, scored(*queries), strict=True):
        assert again.running_scores == pytest.approx(best.hypothesis.running_scores, abs=0.02)
    unseen = [*engine.pipeline.target.encode("unfortunately"), EOS]
    [[other]] = scored(queries[0]._replace(given=unseen))
    assert -100 < other.running_scores[-1] < -5


def test_a_sentence_of_120_words_keeps_its_own_clauses(en_de):
    names = ["Anna", "Peter", "Maria", "Thomas", "Laura", "Martin", "Julia", "Simon"]
    deeds = ["repaired the old roof", "cleaned the large kitchen", "painted the small garage"]
    clauses = [
        f"{name} {deeds[n % 3]} of the farm near the village during the {season} holidays"
        for n, (name, season) in enumerate(zip(names, ["summer", "winter"] * 4, strict=True))
    ]
    [result] = en_de.translate([", and ".join(clauses) + "."])
    assert re.findall("|".join(names), result.text) == names
    assert "split" in kinds(result)


@pytest.mark.parametrize(
    ("source", "avoid", "forms"),
    [
        ("Enter your password.", ["Passwort", "Kennwort"], "passw|kennw"),
        ("Send me an e-mail.", ["E-Mail", "Email", "Mail"], "mail"),
        ("We send you your invoice.", ["Sie", "Ihr"], r"\b(sie|ihnen|ihr\w*)\b"),
        ("This is a personal matter.", ["persönliches"], "persönlich"),
        ("Never share your passwords.", ["Passwörter"], "passw[oö]rt"),
        ("The houses are old.", ["Häusern"], "haus|häuser"),
    ],
)
def test_no_form_of_an_avoided_word_and_no_made_up_word(en_de, source, avoid, forms):
    [result] = en_de.try_requests([Request.of(source, avoid=avoid)])
    if isinstance(result, LecaError):
        assert len(avoid) > 1, "only a ban on all the usual words may leave none"
        return
    assert not re.search(forms, result.text.lower()), result.text
    words = re.findall(r"\w[\w-]*", result.text)
    assert all(map(language_of("de").is_real_word, words)), result.text


def test_text_in_the_targets_language_stays(bundled):
    sources = ["Das Gift ist in der Flasche.", "Datei öffnen", "Er hat den Rat fast vergessen."]
    results = bundled.translate(sources, glossary={"gift": "Geschenk"})
    assert [(r.text, r.warnings, r.constraints) for r in results] == [(s, (), ()) for s in sources]


@pytest.mark.parametrize(
    ("source", "language"),
    [
        ("El perro está en la casa y no quiere salir.", "Spanish"),
        ("Je ne sais pas où il est allé hier soir.", "French"),
        ("Dziękuję bardzo za pomoc.", "Polish"),
    ],
)
def test_text_in_a_third_language_stays_and_is_reported(bundled, source, language):
    [result] = bundled.translate([f"{source} The dog sleeps."], glossary={"dog": "Köter"})
    assert result.text.startswith(f"{source} Der Köter")
    assert [result.text[slice(*c.target_span)] for c in result.constraints] == ["Köter"]
    [warning] = result.warnings
    assert (warning.kind, language in warning.message) == ("other-language", True)


def test_names_and_jargon_are_no_other_language(bundled):
    sources = ["François Hollande", "Restart nginx with systemctl", "José López visits São Paulo."]
    assert not any("other-language" in kinds(result) for result in bundled.translate(sources))


def test_a_term_of_ones_own_is_kept_even_in_another_language(bundled):
    request = Request("El perro está en la casa y no quiere salir.")
    [result] = bundled.translate_requests([replace(request, terms=(Term("Köter", "perro"),))])
    assert ("Köter" in result.text, "other-language" in kinds(result)) == (True, True)
