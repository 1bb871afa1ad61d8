import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leca import Glossary, GlossaryOptions, LecaError
from leca.documents.sentences import gap_between, sentence_spans
from leca.terms.presence import locate
from leca.terms.term import Request, Term

EN_DE = ("en", "de")


def matched(sources, text, **options):
    glossary = Glossary.of(dict.fromkeys(sources, "x"), GlossaryOptions(**options))
    return [match.entry.source for match in glossary.matches(text)]


@pytest.mark.parametrize(
    ("sources", "text", "expected"),
    [
        (["bank"], "the bank", ["bank"]),
        (["bank"], "banking, embank, bank2", []),
        (["cat", "cat flap"], "the cat flap and the cat", ["cat flap", "cat"]),
        (["red cat", "cat flap hinge"], "a red cat flap hinge", ["cat flap hinge"]),
        (["dog"], "Dogs bark", ["dog"]),
        (
            ["car", "share", "mouse", "win"],
            "cars shared mice won",
            ["car", "share", "mouse", "win"],
        ),
        (
            ["box", "city", "brake pad", "a"],
            "as boxes, cities, brake pads",
            ["box", "city", "brake pad"],
        ),
        (
            ["log in", "power of attorney"],
            "logged in, powers of attorney",
            ["log in", "power of attorney"],
        ),
        (
            ["API", "Kubelet", "Buyer"],
            "APIs, Kubelets, Buyers, buyers",
            ["API", "Kubelet", "Buyer"],
        ),
        (["see", "saw"], "I saw it, and he sees it", ["saw", "see"]),
        (["setting", "settings"], "Settings", ["settings"]),
        (["new", "even", "car", "it", "he"], "news: evening, caring, its him", []),
        (["won", "can", "let", "t", "clock"], "I won't, can’t, let's, o'clock", []),
        (["dog", "won"], "The dog's owners' 'dog' won", ["dog", "dog", "won"]),
        (
            ["mail", "law", "ray", "check", "being"],
            "e-mail mother-in-law X-ray check-in well-being",
            [],
        ),
        (["cloud", "day", "e-mail"], "cloud-based 3-day e-mails", ["cloud", "day", "e-mail"]),
        (["Buyer"], "The BUYER has the key.", ["Buyer"]),
        (["Apple"], "apples", []),
        (["dog"], "Dog food", ["dog"]),
        (["IT", "Apple"], "It is an apple, not it", []),
        (["IT", "it", "Apple", "apple"], "IT at Apple. It!", ["IT", "Apple", "it"]),
        (["who"], "The WHO said", []),
        (["who", "warning"], "WHO IS IT?", ["who"]),
        (["warning"], "WARNING: hot", ["warning"]),
        (["new COVID case"], "New COVID case, new covid case", ["new COVID case"]),
        (["自行车", "车", "GPU"], "我的自行车和车没有GPU芯片", ["自行车", "车", "GPU"]),
        (["C++", ".NET", "C"], "C++ and .NET, not ASP.NET or C++x", ["C++", ".NET", "C"]),
        (["café's door"], "the cafe\u0301’s \xa0door", ["café's door"]),
        (["İzmir", "port"], "İzmir port", ["İzmir", "port"]),
        (["क"], "कि", []),
    ],
)
def test_matches(sources, text, expected):
    assert matched(sources, text) == expected


def test_exact_matches_no_other_form_unless_plurals_are_asked_for():
    sources, text = ["dog", "share", "city"], "The dog's cities were shared"
    assert matched(sources, text, exact=True) == ["dog"]
    assert matched(sources, text, exact=True, plurals=True) == ["dog", "city"]


def test_a_noun_matches_its_plural_but_not_the_verb():
    glossary = Glossary.of({"drive": "Laufwerk", "train": "Zug", "book": "buchen"})
    matches = glossary.matches("He drove to training, booked trains and two drives.")
    assert [match.entry.source for match in matches] == ["book", "train", "drive"]


def test_other_languages_match_by_their_own_forms():
    glossary = Glossary.of({"Haus": "house", "ordinateur": "computer", "carte verte": "green card"})
    assert len(glossary.matches("In den Häusern", "de")) == 1
    assert len(glossary.matches("l'ordinateur et les cartes vertes", "fr")) == 2


def test_entries_become_terms_that_are_tied_to_the_text_as_it_was_typed():
    glossary = Glossary.of({"café door": "Cafétür", "dog": "Köter"})
    text = "  A \xa0 cafe\u0301  door and do\xadgs"
    terms = glossary.applied(Request(text), EN_DE).terms
    assert [text[slice(*term.span)] for term in terms] == ["cafe\u0301  door", "do\xadgs"]
    assert all(term.inflect for term in terms)
    exact = Glossary.of({"dog": "Köter"}, GlossaryOptions(exact=True))
    assert exact.applied(Request("a dog"), EN_DE).terms == (Term("Köter", "dog", False, (2, 5)),)


def test_what_stays_untranslated_is_exact_and_keeps_the_texts_case():
    glossary = Glossary.of({name: name for name in ("blue moon cafe", "Pod", "link")})
    request = glossary.applied(Request("Pods linked the Blue Moon Cafe."), EN_DE)
    assert request.terms == (Term("Blue Moon Cafe", "Blue Moon Cafe", False, (16, 30)),)


def test_most_terms_keeps_the_longest():
    assert matched(["a", "bicycle", "red"], "a red bicycle", most_terms=2) == ["red", "bicycle"]


@given(st.sets(st.text("ab +", min_size=1, max_size=5), max_size=6), st.text("ab +", max_size=16))
def test_matching_agrees_with_trying_every_span(sources, text):
    sources, text = {" ".join(s.split()) for s in sources} - {""}, " ".join(text.split())
    spans = [
        (start, end)
        for start in range(len(text))
        for end in range(start + 1, len(text) + 1)
        if text[start:end] in sources
        and not re.search("[ab]$", text[:start])
        and not re.match("[ab]", text[end:])
    ]
    kept = []
    for start, end in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        if all(end <= a or b <= start for a, b in kept):
            kept.append((start, end))
    assert matched(sources, text, exact=True) == [text[a:b] for a, b in sorted(kept)]


def test_a_capital_counts_only_where_a_sentence_opens():
    glossary = Glossary.of({"eat": "essen", "phone": "iPhone"}, GlossaryOptions(exact=True))
    eat, phone = glossary.applied(Request("We eat the phone."), EN_DE).terms
    assert (eat.capitals, phone.capitals) == (("Essen",), ())
    assert locate([eat], "Gut. „Essen wir?“", "de") == [(6, 11, "Essen")]
    assert locate([eat], "Das Essen.", "de") == [None]


def test_what_is_needed_is_never_avoided(tmp_path):
    (tmp_path / "a").write_text(
        "en,de,status\nwheel,Laufrad,\nwheel,Rad,deprecated\nbike,Rad,\n", encoding="utf-8"
    )
    glossary = Glossary.load(tmp_path / "a", "en", "de")
    assert glossary.applied(Request("A wheel."), EN_DE).avoid == ("Rad",)
    assert glossary.applied(Request("A bike wheel."), EN_DE).avoid == ()


def test_a_lines_own_terms_win():
    glossary = Glossary.of({"dog": ["Hund", "Köter"], "cat": "Katze"})
    request = glossary.applied(Request.of("Dog and cat.", ["Köter"], ["Katze"]), EN_DE)
    assert request.terms == (Term("Köter"),)
    tied = Term("Töle", "dog", span=(2, 5))
    request = glossary.applied(Request("A dog, a dog.", (tied,)), EN_DE)
    assert [term.spellings for term in request.terms] == [("Töle",), ("Hund", "Köter")]


@pytest.mark.parametrize("entries", [{"a": 1}, {"a": [None]}, {"a": ""}, {2: "b"}])
def test_a_bad_mapping_is_refused(entries):
    with pytest.raises(LecaError, match="glossary"):
        Glossary.of(entries)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", 'It rains.| "Really?"| Yes!| 20 came.'),
        ("en", "Dr. Lee met J. Smith of the U.S. Army at No. 5.| It cost 3.50.| Fine."),
        ("en", "He left the U.S.| She came at 5 p.m.| The plan is B.| It is in e.g. The Times."),
        ("en", "1. Open it.| Wait... then go.| Is it on? she asked."),
        ("en", "Fit the part. Two bolts hold it."),
        ("de", "Am 3. Mai kam er.| Es war 1990.| Gut."),
        ("zh", "下雨了。|“真的？”|是的"),
        ("en", "<b>Go.</b>| %s left.| Fine!| 🎉 See `a. B` at www.a.Bc now."),
        ("en", "it rains.| mr. lee has approx. five.| ok"),
        ("en", "Name|\tPrice|    Total"),
        ("en", "a heading|\n\nand a line"),
    ],
)
def test_sentences(language, text):
    joined = text.replace("|", "")
    whole = [match.span() for match in re.finditer(r"part\. Two", joined)]
    sentences = [joined[start:end] for start, end in sentence_spans(joined, language, whole)]
    assert sentences == [part.strip() for part in text.split("|")]


@given(st.text('aA1 .!"\n。\t', max_size=30))
def test_splitting_loses_nothing(text):
    sentences = [text[start:end] for start, end in sentence_spans(text, "en")]
    assert "".join("".join(sentences).split()) == "".join(text.split())


def test_joining_suits_the_targets_script():
    assert [gap_between(gap, unspaced=True) for gap in (" ", "", "\n")] == ["", "", "\n"]
    assert [gap_between(gap, unspaced=False) for gap in ("  ", "", "\n")] == ["  ", " ", "\n"]
