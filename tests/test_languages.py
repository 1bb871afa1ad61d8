"""What is particular to a language: words, forms and negations."""

import pytest

from leca.documents.sentences import sentence_spans
from leca.languages import Language, language_of, lost_negation
from leca.languages.dictionaries import dictionaries


def test_a_language_without_a_module_gets_no_other_ones_rules():
    dutch = language_of("nl-BE")
    assert type(dutch) is Language
    assert dutch.is_form("honden", "hond")
    assert dutch.article_of("Hund") is None
    assert dutch.is_plural("cats") is None
    assert not dutch.negations("It is not here.")
    assert not dutch.is_function_word("the")
    assert lost_negation("Do not open", "Openen", ("en", "nl")) is None
    # "Sen" is an English abbreviation, and a Turkish word.
    assert len(sentence_spans("Kim geldi? Sen. Dr. Ak da geldi.", "tr")) == 3


@pytest.mark.parametrize(
    ("language", "word", "forms", "others"),
    [
        ("de", "Sie", "Ihnen", "sie Ihr"),
        ("de", "Ihre", "Ihr Ihren Ihres", "ihre"),
        ("de", "dich", "du dir", "dein"),
        ("de", "persönliches", "persönlich persönlicher persönlichem", "Person"),
        ("de", "Passwörter", "Passwort Passworte Passwörtern Passworts", "Passwortse"),
        ("de", "speichert", "speichern gespeichert speichere", "Speicher"),
        ("fr", "vos", "votre", "son"),
        ("fr", "journaux", "journal", "jour"),
        ("en", "cities", "city", "citizen"),
    ],
)
def test_all_forms_are_found_from_any_form(language, word, forms, others):
    found = language_of(language).all_forms(word)
    assert found[0] == word
    assert set(forms.split()) <= set(found)
    assert set(others.split()).isdisjoint(found)


@pytest.mark.parametrize(
    ("language", "real", "made_up"),
    [
        ("de", "Haus E-Mail Zugangskennwort Pumpengehäusedeckel Ihnen", "Passwortse E- Waser"),
        ("fr", "pas l'eau arc-en-ciel aujourd'hui", "motdepasse eau-"),
    ],
)
def test_real_words(language, real, made_up):
    words = [*real.split(), *made_up.split()]
    assert list(filter(language_of(language).is_real_word, words)) == real.split()


@pytest.mark.parametrize(
    ("language", "source", "kept", "lost"),
    [
        ("de", "Do not open", "Nicht öffnen", "Öffnen"),
        ("de", "DON'T FREEZE", "NICHT EINFRIEREN", "EINFRIEREN"),
        ("de", "No swimming", "Schwimmen verboten", "Schwimmen"),
        ("de", "The key is not valid.", "Der Schlüssel ist ungültig.", "Unser Schlüssel gilt."),
        ("de", "Tea without sugar", "Zuckerfreier Tee", "Tee und Zucker"),
        (
            "de",
            "You must not open it.",
            "Sie dürfen es nicht öffnen.",
            "Sie müssen es nicht öffnen.",
        ),
        (
            "de",
            "Do not run, and do not jump.",
            "Nicht rennen, nie springen.",
            "Nicht rennen, springen.",
        ),
        ("fr", "Never shake it.", "Ne le secouez jamais.", "Secouez-le."),
        ("fr", "Cannot save", "Impossible d'enregistrer", "Enregistrer les informations"),
        (
            "fr",
            "You must not go.",
            "Vous ne devez pas y aller.",
            "Vous n'êtes pas obligé d'y aller.",
        ),
    ],
)
def test_a_lost_negation_is_found(language, source, kept, lost):
    assert lost_negation(source, kept, ("en", language)) is None
    assert lost_negation(source, lost, ("en", language))


@pytest.mark.parametrize(
    "text",
    ["Room No. 5", "It is not only cheap.", "It is cold, isn't it?", "No later than May", "A knot"],
)
def test_what_only_looks_like_a_negation(text):
    assert not language_of("en").negations(text)


def test_german_plurals_and_participles_are_right_or_unknown():
    german = language_of("de")
    plurals = (
        "Beleg Belege Haus Häuser Benutzerkonto Benutzerkonten Bild Bilder Saal Säle Link Links"
    )
    participles = (
        "anpassen angepasst freigeben freigegeben erstellen erstellt übertragen übertragen "
        "hochladen hochgeladen finden gefunden aktivieren aktiviert wiederholen wiederholt"
    )
    for form_of, words in ((german.plural_of, plurals), (german.participle_of, participles)):
        assert list(map(form_of, words.split()[::2])) == words.split()[1::2]
        assert (
            list(map(form_of, ("Server", "Daten", "Leiter", "Xqz", "offen", "rote Karte")))
            == [None] * 6
        )


def test_a_dictionary_is_the_same_with_and_without_a_cache_folder(monkeypatch, tmp_path):
    cached = dictionaries().get_dictionary("fr")
    (tmp_path / "file").touch()
    monkeypatch.setattr(
        "leca.languages.dictionaries.user_cache_path", lambda *_: tmp_path / "file" / "cache"
    )
    unpacked = dictionaries.__wrapped__().get_dictionary("fr")
    words = [*list(unpacked)[::100], "maison", "maiso", "maisonx", ""]
    assert type(unpacked) is not type(cached)
    assert list(map(cached.get, words)) == list(map(unpacked.get, words))
