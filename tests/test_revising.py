"""What a revision promises, whatever the model says. The page's server does just this."""

import json
import random
import re
from dataclasses import asdict

import pytest

from leca import Glossary, LecaError, Translation
from leca.server.revising.drafts import Draft, Revision, read
from leca.server.revising.reviser import Reviser, advanced
from leca.terms.term import Request

TERMS = Glossary.of({"car": "Wagen", "doctor": "Mediziner"})
CAR = "My car is broken and I call the doctor."


@pytest.fixture
def revise(bundled):
    """`words` stand in the draft or the source, and `n` says which of their places is meant."""

    def revise(old, kind=None, picked="", words="", n=0, glossary=TERMS, source=None, model=None):
        old, source = (None, old) if isinstance(old, str) else (old, source or old.source)
        revision = kind and Revision(kind, words=words)
        if picked:
            text = source if revision.is_of_source else old.text
            span = picked if isinstance(picked, tuple) else places(picked, text)[n]
            revision = Revision(kind, span, words)
        sent = json.loads(json.dumps([each and asdict(each) for each in (old, revision)]))
        reviser = Reviser(("en", "de"), glossary, "formal")
        steps, answer = reviser.drafted(source, *read(source, *sent)), None
        while isinstance(step := advanced(steps, answer), Request):
            answer = model(step) if model else bundled.try_requests([step])[0]
        return step

    return revise


def places(words, text):
    return [found.span() for found in re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text)]


def typed(draft):
    return [draft.text[slice(*each.span)] for each in draft.typed]


@pytest.mark.parametrize(("old", "new"), [("Applikation", "App"), ("Ihre", "Ihr"), ("25", "2")])
@pytest.mark.parametrize("rest", [" ist neu.", ", die neu ist.", "."])
def test_a_typed_word_stands_whole(revise, old, new, rest):
    def stubborn(request):
        """It makes the old word of the new one, if it may."""
        text = f"Hier {old}{rest}"
        said = text if text.startswith(request.prefix) else request.prefix + rest[1:]
        return Translation(request.text, said, 0.0)

    draft = Draft("Here it is.", f"Hier {old}{rest}")
    assert revise(draft, "go_on", old, new, model=stubborn).text == f"Hier {new}{rest}"


def test_the_real_model_does_not_lengthen_a_typed_word(revise):
    draft = revise(Draft("The dog sleeps.", "Der Hund schläft."), "go_on", "Hund", "Hun")
    assert re.match(r"Der Hun\b", draft.text) and typed(draft) == ["Hun"]


def test_only_the_picked_place_changes(revise):
    text = "Die Kunden, die die Akte lesen, kennen die Regel."
    draft = Draft("The customers who read the file know the rule.", text)
    draft = revise(draft, "replace", "Kunden", "Kundinnen und Kunden")
    draft = revise(draft, "replace", "die", "diese", n=2)
    assert draft.text == "Die Kundinnen und Kunden, die die Akte lesen, kennen diese Regel."
    assert typed(draft) == ["Kundinnen und Kunden", "diese"] and not draft.warnings
    assert revise(draft, "replace", "diese", "").text.endswith("kennen Regel.")
    assert "Kunden und die" in revise(draft, "replace", (24, 25), "und").text


def test_forbidding_a_word_leaves_its_other_places_alone(revise):
    draft = Draft("I see the cat and the flower.", "Ich sehe die Katze und die Blume.")
    new = revise(draft, "forbid", "die", n=1)
    assert re.match(r"Ich sehe die Katze und (?!die\b)", new.text)
    assert [ban.words for ban in new.banned] == ["die"]
    assert not revise(new, "write", words=draft.text).banned


def test_later_words_outlive_an_earlier_revision(revise):
    draft = revise(revise(CAR), "replace", "Mediziner", "Doktor")
    for new in (revise(draft, "go_on", (0, 4), "Unser"), revise(draft, "require", "car", "Bus")):
        assert "Doktor" in typed(new) and "Mediziner" not in new.text


@pytest.mark.parametrize("kind", ["replace", "go_on"])
def test_a_phrase_wins_over_the_term_that_it_held(revise, kind):
    draft = revise(CAR)
    draft = revise(draft, kind, (0, draft.marks[0].target_span[1]), "Die Kiste")
    for each in (draft, revise(draft)):
        assert each.text.startswith("Die Kiste") and "Wagen" not in each.text
        assert "Mediziner" in each.text and each.off == ((3, 6),)
    back = revise(draft, "on", "car")
    assert "Wagen" in back.text and "Kiste" not in back.text and not back.off


def test_typed_words_win_over_a_glossary_that_comes_later(revise):
    draft = revise(Draft(CAR, "Mein Auto ist kaputt."), "go_on", "Auto", "Flitzer", glossary=None)
    draft = revise(draft)
    assert draft.text.startswith("Mein Flitzer ") and "Wagen" not in draft.text
    assert "Mediziner" in draft.text


def test_the_newest_wish_wins(revise):
    draft = revise(revise(CAR), "require", "car", "Betrieb")
    draft = revise(draft, "require", "car", "Konzern")
    assert "Konzern" in draft.text and "Betrieb" not in draft.text and "Wagen" not in draft.text
    draft = revise(draft, "forbid", draft.marks[0].target_span)
    assert "Konzern" not in draft.text and not draft.required
    draft = revise(draft, "require", "car", "Konzern")
    assert "Konzern" in draft.text and not draft.banned
    assert "Wagen" in revise(draft, "release", "car").text


def test_an_entry_is_switched_off_in_one_place(revise):
    draft = revise(revise(CAR), "off", "doctor")
    assert "Wagen" in draft.text and "Mediziner" not in draft.text


def test_revisions_follow_an_edit_of_their_sentence(revise):
    draft = revise(revise(CAR), "replace", "Mediziner", "Doktor")
    new = revise(draft, source=CAR.replace("My", "Our old"))
    assert "Doktor" in typed(new) and not new.text.startswith("Mein")
    gone = revise(draft, source=CAR.replace("doctor", "police"))
    assert "Doktor" not in gone.text and "Doktor" in gone.warnings[-1].message


def test_a_whim_of_the_model_ahead_of_an_edit_costs_no_revision(revise):
    def model(request):
        start = request.prefix or ("Falls " if "dog" in request.text else "Wenn ")
        rest = f"es heute regnet, schläft {'der Hund' if 'dog' in request.text else 'die Katze'}."
        return Translation(request.text, " ".join([start.split()[0], rest]), 0.0)

    draft = revise("If it rains today, the dog sleeps.", model=model)
    draft = revise(draft, "replace", "Falls", "Sofern")
    draft = revise(draft, source=draft.source.replace("dog", "cat"), model=model)
    assert draft.text == "Sofern es heute regnet, schläft die Katze."
    assert [warning.kind for warning in draft.warnings] == ["edited"]


def test_typed_words_are_checked_and_stand_even_if_the_model_fails(revise):
    draft = revise(Draft("I have 25 dogs.", "Ich habe 25 Hunde."), "replace", "25", "52")
    assert "25" in draft.warnings[0].message
    assert not revise(draft, "replace", "52", "25").warnings
    stuck = revise(draft, "go_on", "habe", "halte", model=lambda _: LecaError("no way"))
    assert stuck.text == "Ich halte 52 Hunde." and stuck.warnings[-1].kind == "stuck"


@pytest.mark.parametrize("seed", range(4))
def test_random_revisions_keep_their_promises(revise, seed):
    rng, draft = random.Random(seed), revise(CAR)
    for _ in range(8):
        kind = rng.choice(["replace", "go_on", "go_on", "forbid", "require", "off", "on", None])
        words = rng.choice(["Wagen", "der", "ein Arzt", "Auto", "und"])
        text = draft.source if kind in ("require", "off", "on") else draft.text
        spans = [found.span() for found in re.finditer(r"\w+", text)]
        first = rng.randrange(len(spans))
        start, end = spans[first][0], spans[min(first + rng.randrange(2), len(spans) - 1)][1]
        new = revise(draft, kind, kind and (start, end), words)
        if kind in ("replace", "go_on"):
            assert re.match(rf"{re.escape(text[:start] + words)}\b", new.text)
        if kind == "replace":
            assert new.text == text[:start] + words + text[end:]
        if kind == "forbid":
            assert new.text.startswith(text[:start])
            assert not re.match(rf"{re.escape(text[:end])}\b", new.text)
        if kind is None:
            assert new.text.startswith(text[: draft.accepted])
        if kind in ("replace", "go_on", "forbid"):
            others = (t.span for t in draft.typed if t.span[1] <= start or t.span[0] >= end)
            assert all(text[slice(*span)] in typed(new) for span in others)
        assert all(new.text[slice(*mark.target_span)] == mark.text for mark in new.marks)
        assert not {"stuck", "lost-revision"} & {warning.kind for warning in new.warnings}
        draft = new


@pytest.mark.parametrize(
    ("draft", "revision", "cause"),
    [
        (7, None, "draft: "),
        ({"source": "a"}, {"kind": "guess"}, "revision.kind: "),
        (None, {"kind": "replace"}, "needs a draft"),
        ({"source": "a", "text": "b"}, {"kind": "replace", "span": [0, 2]}, "outside"),
        ({"source": "a", "off": [[1, 0]]}, None, "outside"),
        ({"source": "a", "text": "b " * 5000}, None, "2,000 characters"),
    ],
)
def test_a_broken_draft_is_refused(draft, revision, cause):
    with pytest.raises(LecaError, match=cause):
        read("a", draft, revision)
