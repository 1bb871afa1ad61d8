"""The loop and its table of repairs, with fake models whose faults are known."""

import random
import re

import pytest

from leca import Glossary, LecaError, Term
from leca.engine.loop import Budget
from leca.languages import lost_negation
from leca.quantities import quantity_changes
from leca.terms.avoided import avoided_in
from leca.terms.presence import locate
from leca.terms.protected import span_changes
from leca.terms.term import Request
from tests.fake_scorer import ENDLESS, faked

EN_DE = ("en", "de")


def outcome(translator, source, **options):
    [result] = translator.translate([source], **options)
    return result.text, [warning.kind for warning in result.warnings]


def by_table(bundled, table, otherwise, **options):
    return faked(bundled, lambda source: table.get(source, otherwise), **options)


def dropping(bundled, table):
    """A model that translates "folder" and drops "watch", unless `table` has the source."""

    def write(source):
        return table.get(source, "Ordner" if "folder" in source.lower() else "Etwas")

    return faked(bundled, write, doubts=lambda s: "watch" in s.lower() and s not in table)


def test_a_draft_that_has_the_terms_in_any_form_stands(bundled):
    translator = by_table(bundled, {"I feed the dogs.": "Ich füttere die Hunde."}, "Ich Hund.")
    text, _ = outcome(translator, "I feed the dogs.", glossary={"dog": "Hund"})
    assert (text, translator.asked) == ("Ich füttere die Hunde.", ["I feed the dogs."])


def test_only_the_terms_that_the_draft_missed_are_shown(bundled):
    source = "The dog sees the car."
    translator = by_table(bundled, {source: "Der Hund sieht das Auto."}, "Der Hund sieht den PKW.")
    text, _ = outcome(translator, source, glossary={"dog": "Hund", "car": "PKW"})
    assert text == "Der Hund sieht den PKW."
    assert [("Hund" in asked, "PKW" in asked) for asked in translator.asked] == [(0, 0), (0, 1)]


def test_terms_that_push_each_other_out_are_then_all_shown(bundled):
    answers = iter(["Hund Katze Kuh", "Köter Kuh", "Köter Katze Kuh"])
    translator = faked(bundled, lambda _: next(answers))
    glossary = {"dog": "Köter", "cat": "Katze", "cow": "Kuh"}
    assert outcome(translator, "dog, cat, cow", glossary=glossary) == ("Köter Katze Kuh", [])
    assert all(term in translator.asked[-1] for term in glossary.values())


def test_a_draft_with_a_forbidden_word_does_not_stand(bundled):
    answers = iter(["Der Hund, die Töle, schläft.", "Der Hund schläft."])
    translator = faked(bundled, lambda _: next(answers))
    options = {"glossary": {"dog": "Hund"}, "avoid": [["Töle"]]}
    assert outcome(translator, "The dog sleeps.", **options) == ("Der Hund schläft.", [])


def test_an_echoed_term_is_hidden_and_forced_once(bundled):
    answers = iter(
        ["Es wird gestrichen und gestrichen.", *["Es wird geschliffen und lackiert."] * 2]
    )
    translator = faked(bundled, lambda _: next(answers))
    text, _ = outcome(translator, "It is sanded and painted.", constraints=[["gestrichen"]])
    assert (text.count("gestrichen"), "geschliffen" in text) == (1, True)
    sep = bundled.pipeline.sep
    seen = [(sep in query.packed, bool(query.patterns)) for query in translator.queries]
    assert seen == [(True, False), (False, False), (False, True)]


@pytest.mark.parametrize(
    ("source", "table", "wanted"),
    [
        ("Watch folder", {"Watch folder.": "Ordner beobachten."}, "Ordner beobachten"),
        ("Watch Folder", {"Watch folder": "Ordner beobachten"}, "Ordner beobachten"),
        ("Folder WATCH", {"Folder watch": "Ordner beobachten"}, "Ordner beobachten"),
    ],
    ids=["a full stop", "title case", "capitals"],
)
def test_a_dropped_word_comes_back_without_a_warning(bundled, source, table, wanted):
    assert outcome(dropping(bundled, table), source) == (wanted, [])


def test_a_dropped_words_own_translation_is_forced_and_reported(bundled):
    translator = dropping(bundled, {"Watch": "Beobachten"})
    text, kinds = outcome(translator, "Watch folder")
    assert ("Beobachten" in text, "Ordner" in text, kinds) == (True, True, ["forced-word"])


def test_a_word_that_stays_dropped_is_named(bundled):
    translator = dropping(bundled, {"Watch": ENDLESS})
    [result] = translator.translate(["Watch folder"])
    assert "'Watch' may have been dropped" in [warning.message for warning in result.warnings]


def test_a_term_that_swallows_its_neighbour_is_forced_unseen(bundled):
    def write(source):
        return "Sicherung" if "Sicherung" in source else "Kopie" + " löschen" * ("Erase" in source)

    translator = faked(bundled, write, doubts=lambda source: "Erase" in source)
    text, kinds = outcome(translator, "Erase backup", glossary={"backup": "Sicherung"})
    assert ("Sicherung" in text, "löschen" in text, kinds) == (True, True, [])


def test_a_compound_is_no_omission(bundled):
    translator = by_table(bundled, {"Source file": "Quelldatei"}, "Etwas")
    assert outcome(translator, "Source file") == ("Quelldatei", [])
    assert translator.asked == ["Source file"]


def test_a_negation_arrives_even_if_the_model_never_writes_one(bundled):
    text, kinds = outcome(faked(bundled, lambda _: "Schlucken"), "Do not swallow")
    assert (lost_negation("Do not swallow", text, EN_DE), kinds) == (None, ["forced-word"])


def test_must_not_does_not_become_need_not(bundled):
    def write(source):
        return f"Sie {'dürfen' if 'dürfen' in source else 'müssen'} es nicht öffnen."

    for source in ("You must not open it.", "You mustn't open it."):
        assert outcome(faked(bundled, write), source) == ("Sie dürfen es nicht öffnen.", [])


def test_a_letter_of_another_script_is_banned_unless_the_source_has_it(bundled):
    answers = iter(["Das groβe Haus.", "Das große Haus."])
    translator = faked(bundled, lambda _: next(answers))
    assert outcome(translator, "The big house.") == ("Das große Haus.", [])
    assert all(pattern.avoid for pattern in translator.queries[1].patterns)
    translator = faked(bundled, lambda _: "Der Wert β ist groß.")
    assert outcome(translator, "The value β is big.") == ("Der Wert β ist groß.", [])


@pytest.mark.parametrize(
    "dodge", ["Passwortse", "Paswort", "Kenn-", "Zugangsblorp", "password", "Kennet", "P"]
)
def test_a_ban_gives_a_real_word_or_an_error(bundled, dodge):
    def translated(*dodges):
        """By a model that writes these, one after the other, whenever a grid bans its word."""
        left = iter(dodges)

        def write(_):
            return next(left, dodges[-1]) if translator.queries[-1].patterns else "Das Passwort."

        translator = faked(bundled, write)
        return translator.try_requests([Request.of("The password.", avoid=["Passwort"])])[0]

    assert translated(f"Das {dodge}.", "Der Zugangscode.").text == "Der Zugangscode."
    result = translated(f"Das {dodge}.")
    assert isinstance(result, LecaError) or "copied" in {each.kind for each in result.warnings}


@pytest.mark.parametrize(("doubt", "kinds"), [(2, []), (9, ["forced-word"])])
def test_an_unlikely_word_in_the_place_of_a_banned_one_is_reported(bundled, doubt, kinds):
    answers = iter(["Das Passwort.", "Der Zugangscode."])
    translator = faked(
        bundled, lambda _: next(answers), lambda _: doubt * (len(translator.asked) - 1)
    )
    [result] = translator.translate(["Password."], avoid=[["Passwort"]])
    assert (result.text, [each.kind for each in result.warnings]) == ("Der Zugangscode.", kinds)


def test_the_formal_address_is_banned_only_from_an_informal_translation(bundled):
    for formality, text in (("informal", "Gib es ein."), ("formal", "Geben Sie es ein.")):
        answers = iter(["Geben Sie es ein.", "Gib es ein."])
        translator = faked(bundled, lambda _, own=answers: next(own, "Gib es ein."), formality=True)
        [result] = translator.translate(["Enter it."], formality=formality)
        assert (result.text, result.warnings) == (text, ())


def test_a_long_sentence_is_cut_at_a_clause_before_any_search(bundled):
    clauses = [f"the {animal} sleeps in the old house beside the river" for animal in ANIMALS]
    translator = faked(bundled, lambda source: source.replace("the", "das").replace("old", "alte"))
    text, kinds = outcome(translator, ", and ".join(clauses).capitalize() + ".")
    assert ([word for word in text.split() if word in ANIMALS], "split" in kinds) == (ANIMALS, True)
    assert all(asked.rstrip(".").endswith("river") for asked in translator.asked)
    assert max(len(asked.split()) for asked in translator.asked) < 70


ANIMALS = ["dog", "cat", "cow", "horse", "bird", "fox", "bear", "mouse", "goat", "duck", "wolf"]


def test_a_copied_word_and_a_split_are_reported(bundled):
    translator = by_table(bundled, {"Good": "Guten"}, "Morgen" + ENDLESS)
    assert outcome(translator, "Good morning") == ("Guten morning", ["split", "copied", "cut-off"])


@pytest.mark.parametrize(
    ("source", "answer", "is_reported"),
    [
        ("Uploaded yesterday", "Uploaded yesterday", True),
        ("Now the weather changes quickly.", "Jetzt the weather changes quickly.", True),
        ("Weblate API", "Weblate API", False),
        ("Status", "Status", False),
        ('He sang "when the weather changes".', 'Er sang "when the weather changes".', False),
    ],
)
def test_text_left_in_english_is_reported(bundled, source, answer, is_reported):
    _, kinds = outcome(faked(bundled, lambda _: answer), source)
    assert kinds == ["untranslated"] * is_reported


WORDS = ["the dog", "must not", "never", "opens", "a window,", "1,100", "%s", "<b>old car</b>"]
NONSENSE = ["Köter", "nicht", "müssen", "7", "QX", "<b>", "{", "βeta", "Töle", "Luke", "und und"]
GLOSSARY = Glossary.of({"dog": "Köter", "window": "Luke"})


@pytest.mark.parametrize("ties", [True, False])
def test_with_a_hostile_model_every_guarantee_holds_within_the_budget(bundled, ties):
    rng, errors = random.Random(ties), 0

    def hostile(source):
        words = [word for word in source.split() if rng.random() < 0.7]
        words += rng.sample(NONSENSE, rng.choice([0, 0, 1, 3]))
        rng.shuffle(words)
        return " ".join(words) + ENDLESS * (rng.random() < 0.05)

    for _ in range(30):
        source = " ".join(["We", *rng.sample(WORDS, rng.randint(1, 5))])
        terms, avoid = rng.choice([[], ["Hof"], [Term("Wir", "We")]]), rng.choice([[], ["Töle"]])
        request, translator = Request.of(source, terms, avoid), faked(bundled, hostile, ties=ties)
        [result] = translator.try_requests([request], glossary=GLOSSARY)
        assert len(translator.asked) <= Budget.of(source).left
        if isinstance(result, LecaError):
            errors += 1
            continue
        text, kinds = result.text, {warning.kind for warning in result.warnings}
        assert all(constraint.found for constraint in result.constraints), result
        assert all(locate(GLOSSARY.applied(request, EN_DE).terms, text, "de")), result
        assert not (span_changes(source, text) or quantity_changes(source, text, EN_DE)), result
        assert not (avoided_in(text, request, "de") or "β" in text), result
        is_negated = re.search("(?i)not|never", text) or not lost_negation(source, text, EN_DE)
        assert is_negated or kinds & {"negation", "split"}, result
    assert errors < 10


def test_a_model_that_always_fails_uses_up_the_budget_and_no_more(bundled):
    source = " ".join(f"{animal} %s" for animal in ANIMALS)
    translator = faked(bundled, lambda _: "{")
    text, kinds = outcome(translator, source)
    assert (text, len(translator.asked)) == (source, Budget.of(source).left)
    assert "copied" in kinds
