"""What only a good model gets right: a term's place, its form, and the words that agree with it."""

import os
import re
import shutil
import subprocess
import sys
import unicodedata

import pytest

from leca import Term, Translator
from leca.languages import language_of
from leca.loading import model_for
from leca.paths import ADAPTERS_FOLDER
from tests.commands import ROOT


@pytest.mark.parametrize(
    ("source", "glossary", "wanted", "unwanted"),
    [
        ("I give the dog a bone.", {"dog": "Köter"}, "dem Köter", "Hund"),
        ("I am talking to the customer.", {"customer": "Kunde"}, "dem Kunden", None),
        ("The car is new.", {"car": "Karre"}, "Die Karre", "Auto"),
        ("That is a broken car.", {"broken": "defekt"}, "ein defektes Auto", None),
        ("I have two cars.", {"car": "Karre"}, "zwei Karren", "Auto"),
        ("Please check the invoices.", {"invoice": "Beleg"}, "die Belege", "Rechnung"),
        ("We have changed the plan.", {"change": "anpassen"}, "Plan angepasst", "geändert"),
        ("The doors are open.", {"door": "Tor"}, "Die Tore", "Tür"),
        ("Create new category", {"category": "Kategorie"}, "Kategorie", "Kategorien"),
        ("We share the link.", {"share": "freigeben"}, "geben den Link frei", None),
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


@pytest.mark.usefixtures("en_de")  # The same base model.
def test_french_is_the_default_for_french_and_its_terms_inflect():
    sources = ["I have two cars.", "I go to the city."]
    glossary = {"car": "bagnole", "city": "bourg"}
    cars, town = Translator.load(target="fr-CA").translate(sources, glossary=glossary)
    assert cars.text == "J'ai deux bagnoles."
    assert town.text.endswith(" au bourg.")


def test_labels_are_read_as_in_software(en_de):
    labels = {
        "Paste": "Einfügen",
        "Save": "Speichern",
        "Close": "Schließen",
        "Properties": "Eigenschaften",
        "Disable": "Deaktivieren",
        "Clear list": "Liste löschen",
        "Block sender": "Absender blockieren",
    }
    assert [result.text for result in en_de.translate(list(labels))] == list(labels.values())


def test_du_comes_with_its_verbs(en_de):
    sources = ["Click here to open the file.", "Can you send me your address?"]
    command, question = (r.text for r in en_de.translate(sources, formality="informal"))
    assert command.startswith("Klicke hier")
    assert question.startswith("Kannst du mir deine")
    assert all(" Sie " in result.text for result in en_de.translate(sources))


def test_a_single_word_gives_a_single_word(en_de):
    results = en_de.translate(["Settings", "Introduction"], glossary={"settings": "Einstellungen"})
    assert results[0].text == "Einstellungen"
    assert results[1].text in ("Einleitung", "Einführung")


def test_two_names_keep_their_own_places(en_de):
    glossary = {name: name for name in ("Windows", "Windows Server")}
    [result] = en_de.translate(["Is Windows better than Windows Server?"], glossary=glossary)
    assert result.text == "Ist Windows besser als Windows Server?"


def test_a_name_keeps_the_texts_own_case(en_de):
    glossary = {"blue moon cafe": "blue moon cafe"}
    [result] = en_de.translate(["We met at the Blue Moon Cafe."], glossary=glossary)
    assert "Blue Moon Cafe" in result.text


@pytest.mark.parametrize(
    ("source", "avoided"),
    [
        ("I drink water.", "Wasser"),
        ("Unfortunately, the shop is closed.", "leider"),
        ("He opened the door.", "Tu\u0308r"),
    ],
)
def test_an_avoided_word_gives_way_to_real_words(en_de, source, avoided):
    word = unicodedata.normalize("NFC", avoided).lower()
    plain, result = en_de.translate([source, source], avoid=[[], [avoided]])
    assert word in plain.text.lower()
    assert word not in result.text.lower()
    assert all(language_of("de").is_listed(other) for other in re.findall(r"\w+", result.text)), (
        result.text
    )


def test_a_translation_goes_on_past_t5s_114_tokens(en_de):
    source = (
        "The committee of independent experts, which the regional government had appointed after "
        "the devastating floods of the previous autumn, concluded in its final report that the "
        "dykes along the river had been neglected for decades, that the authorities had ignored "
        "repeated warnings from engineers and farmers, that the emergency services had lacked "
        "boats, pumps and radios, and that the inhabitants should be compensated before Christmas."
    )
    [result] = en_de.translate([source], bare=True)
    assert len(en_de.pipeline.target.encode(result.text)) > 114
    assert "Weihnachten" in result.text
    assert result.text.endswith(".")


def test_letters_that_t5_lacks_are_written(en_de):
    results = en_de.translate(["Open the window.", "The changes in Austria are small."])
    assert results[0].text.startswith("Öffne")
    assert "Österreich" in results[1].text


@pytest.mark.parametrize("term", ["Ärztehaus", "{name}", "m²", "LeCA™", "Proﬁl", "寿司"])
def test_any_term_comes_out_character_for_character(en_de, term):
    [result] = en_de.translate(['The word "house" is short.'], [[Term(term, "house")]])
    assert result.text.count(term) == 1
    assert "Haus" not in result.text


def test_without_the_hub_one_line_names_the_way_out(tmp_path):
    env = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "leca", "translate"]
    done = subprocess.run(command, input="Hi\n", capture_output=True, text=True, env=env, cwd=ROOT)
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert "--model bundled" in line


def test_a_folder_of_ones_own_goes_before_a_shipped_model_of_its_name(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/fixtures/v1/model", tmp_path / "en-de")
    monkeypatch.chdir(tmp_path)
    assert len(Translator.load("en-de").pipeline.target.vocabulary) < 1000
    assert model_for(None, None, None).parent == ADAPTERS_FOLDER


def test_symbols_of_other_languages_stay_reachable(en_de):
    codec, output = en_de.pipeline.target, en_de._engine.networks[0].output
    if not output.can_skip:
        pytest.skip("this processor does not decode in int8")
    for word in ("aujourd", "unfortunately", "GitHub"):
        assert set(codec.encode(word)) & set(output.unusual_symbols.tolist())
    texts = ["He said it.", "He said it.", "The code is on GitHub."]
    term, prefixed, copied = en_de.translate(
        texts, [["aujourd"], [], []], prefix=["", "Er sagte unfortunately", ""], bare=True
    )
    assert "aujourd" in term.text
    assert prefixed.text.startswith("Er sagte unfortunately")
    assert "GitHub" in copied.text


@pytest.mark.parametrize(
    ("source", "terms"),
    [
        ('"That depends on the weather," the skipper cautions.', ["hängt", "ab"]),
        # The model does not write these by itself, so they take a grid.
        ("The smugglers hoodwinked the guards and lied to the judge.", ["belogen"]),
        ("The heron stalks the marsh, and the bittern hides in the reeds.", ["Rohrdommel"]),
        # Once the first is hidden, it echoes the second.
        ("The heron stalks the marsh, and the bittern hides in the reeds.", ["Rohrdommel", "Moor"]),
    ],
)
@pytest.mark.parametrize("nbest", [1, 2])
def test_an_untied_term_is_not_echoed_in_place_of_other_words(en_de, source, terms, nbest):
    [result] = en_de.translate([source], [terms], nbest=nbest)
    assert all(result.text.count(term) == 1 for term in terms), result.text
    assert [result.text[slice(*c.target_span)] for c in result.constraints] == terms
    assert all(term in other.text for other in result.alternatives for term in terms)


def test_a_term_comes_twice_where_the_source_has_its_word_twice(en_de):
    source = "The server sends the file to another server."
    assert en_de.translate([source], [["Server"]])[0].text.count("Server") == 2
