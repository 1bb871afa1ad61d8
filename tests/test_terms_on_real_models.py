"""What only a good model gets right: a term's place, its form, and the words that agree with it."""

import pytest

from leca import LecaError, Translator


@pytest.fixture(scope="session")
def en_de():
    try:
        return Translator.load("en-de")
    except LecaError as error:
        pytest.skip(f"the model en-de cannot be had: {error}")


@pytest.mark.parametrize(
    ("source", "glossary", "wanted", "unwanted"),
    [
        ("I give the dog a bone.", {"dog": "Köter"}, "dem Köter", "Hund"),
        ("I am talking to the customer.", {"customer": "Kunde"}, "dem Kunden", None),
        ("The car is new.", {"car": "Karre"}, "Die Karre", "Auto"),
        ("That is a broken car.", {"broken": "defekt"}, "ein defektes Auto", None),
        ("I have two cars.", {"car": "Karre"}, "zwei Karren", "Auto"),
        ("He closed the door", {"door": "Pforte"}, "die Pforte", "Tür"),
        ("I won't go to school.", {"won": "gewonnen"}, "Schule", "gewonnen"),
        ("I wrote an e-mail.", {"mail": "Post"}, "E-Mail", "Post"),
        ("The BUYER has the key.", {"Buyer": "Erwerber"}, "Der Erwerber", "Käufer"),
    ],
)
def test_a_term_replaces_its_word_in_the_right_form(en_de, source, glossary, wanted, unwanted):
    [result] = en_de.translate([source], glossary=glossary)
    assert wanted in result.text
    assert result.text.count(wanted.split()[-1]) == 1
    assert not (unwanted and unwanted in result.text)


def test_a_single_word_gives_a_single_word(en_de):
    results = en_de.translate(["Settings", "Introduction"], glossary={"settings": "Einstellungen"})
    assert results[0].text == "Einstellungen"
    assert results[1].text in ("Einleitung", "Einführung")


def test_two_names_keep_their_own_places(en_de):
    glossary = {name: name for name in ("Windows", "Windows Server")}
    [result] = en_de.translate(["Is Windows better than Windows Server?"], glossary=glossary)
    assert result.text == "Ist Windows besser als Windows Server?"
