"""Protected spans and numbers: finding them, and saying what a translation did to them."""

import pytest

from leca.quantities import as_written_in, quantity_changes
from leca.terms.protected import protected_spans, span_changes

EN_DE = ("en", "de")
SPANS = [
    *("%s", "%1$s", "%(name)s", "%-10.3lf", "%.*s", "%lu", "%%", "%@", "%1", "%<PRIu64>", "%PATH%"),
    *("%lc", "%ls", "%Le", "%lld", "%L1", "%<name>s", "%<price>.2f", "%#@minutes@", "%1$#@files@"),
    *("%count%", "%title", "%section", "%site_name", "%date%"),
    *("{}", "{0}", "{name}", "{0:>8.2f}", "{n, number}", "{{user}}", "{{ a.b }}", "{% if a %}"),
    *("${HOME}", "$HOME", "$(CC)", "%{count}", "&amp;", "&#8212;", "\\n", "--dry-run"),
    *("<b>", "</b>", "<x2/>", '<a href="a b>c" download>', "<0>", "<!-- a dog -->"),
    *(
        "`dog()`",
        "`a dog`",
        "dog.getName()",
        "<code>a dog</code>",
        "<codeph>&lt;dog&gt;</codeph>",
        "&lt;dog&gt;",
        "https://example.com/dog/car.html?a=1&b=%20#c",
        "www.example.com/a",
    ),
    *("https://example.com/Dog_(animal)", "<https://example.com>", "tom.smith+a@example.org"),
    *("/usr/bin/dog", "~/.config/", "../dog", "src/dog.c", "C:\\Program Files\\dog.exe"),
    *(
        "+49 30 900000",
        "(555) 010-0199",
        "example.com",
        "dog.yaml",
        "🎉",
        "👍🏽",
        "👨‍👩‍👧",
        "🇩🇪",
        "❤️",
        "1️⃣",
    ),
]


@pytest.mark.parametrize("frame", ["{}", "See {}.", "Is it ({}), or not?", "Say „{}“!"])
def test_each_kind_is_found_whole(frame):
    found = {span: [s.text for s in protected_spans(frame.format(span))] for span in SPANS}
    assert found == {span: [span] for span in SPANS}


@pytest.mark.parametrize(
    "text",
    [
        *("100% sure", "50%off", "die 5%-Hürde", "20%-30% or 5 % more", "a < b", "a <b and c> d"),
        *(
            "I <3 you",
            "and/or",
            "he/she/they",
            "24/7",
            "10 000 000 in 2010-2012",
            "$5, US$ 6",
            "R&D; AT&T",
            "e.g. the U.S.",
        ),
        *("don`t and can`t", "`this' or `that'", "wait--no", "{a set of words}", "Acme® © 2020"),
    ],
)
def test_ordinary_text_has_none(text):
    assert protected_spans(text) == []


def test_a_conversion_ends_before_a_unit_or_the_next_one():
    text = "%dms %lupx %s%d %d%% %sKB %title%s"
    found = ["%d", "%lu", "%s", "%d", "%d", "%%", "%s", "%title", "%s"]
    assert [span.text for span in protected_spans(text)] == found


@pytest.mark.parametrize(
    ("source", "translation", "changes"),
    [
        ("%s has %d", "%s hat %d", {}),
        ("%s has %d", "%2$d hat %1$s", {}),
        ("%title in %<x>s of %#@files@", "%#@files@: %<x>s mit %title", {}),
        ("{a} has {b}", "{b} hat {a}", {}),
        ("<i>a</i> <b>b</b><br>", "<br><b>b</b> <i>a</i>", {}),
        ("%s has %d", "%d hat %s", {"reordered": True}),
        ("{} has {:d}", "{:d} hat {}", {"reordered": True}),
        ("%s and %s", "%s und %S", {"lost": ["%s"], "added": ["%S"]}),
        ("🎉", "🎉🎉", {"added": ["🎉"]}),
        ("<b>a</b>", "</b>a<b>", {"badly_nested": True}),
        ("<b><i>a</i></b>", "<b><i>a</b></i>", {"badly_nested": True}),
        ("<b><i>a</i> b</b>", "<i>a</i> <b>b</b>", {"badly_nested": True}),
    ],
)
def test_changes_to_spans(source, translation, changes):
    found = span_changes(source, translation)
    assert {name: value for name, value in found._asdict().items() if value} == changes
    assert bool(found) == bool(changes)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        *(("10000", "10.000"), ("1,000.50", "1 000,50"), ("1,000", "tausend"), ("v3.5", "v3.5")),
        *(("3 pm", "15 Uhr"), ("3:00 p.m.", "15 Uhr"), ("3 to 5.30pm", "15 bis 17:30 Uhr")),
        *(("10:30", "10.30 Uhr"), ("12 am", "0 Uhr"), ("5/12/2020", "12.05.2020")),
        *(("3 dogs", "Drei Hunde"), ("3-year-old", "dreijährig"), ("1st", "ersten")),
        *(("$1.5 billion", "1,5 Mrd. Dollar"), ("2 million", "zwei Millionen"), ("$5m", "5 Mio.")),
        *(("1.5 million", "1.500.000"), ("the 1990s", "die 90er"), ("2008-09", "2008/2009")),
        *(("at -5 °C", "bei minus 5 °C"), ("10 -15", "10 bis 15"), ("5 below", "-5")),
        *(("€3.2bn", "3,2 Mrd. €"), ("€3.2bn", "€3.2bn"), ("£5m", "5 M£"), ("5m high", "5 m hoch")),
        *(("ten", "10"), ("{0} of 2", "{1} von 2"), ("٣", "3"), ("1.2.3", "1.2.3")),
    ],
)
def test_right_renderings_of_a_number_stand(source, translation):
    assert not quantity_changes(source, translation, EN_DE)


@pytest.mark.parametrize(
    ("source", "translation", "right"),
    [
        *(("10000", "1000", "10000"), ("1100", "100", "1100"), ("1,000", "zehntausend", "1.000")),
        *(("1,000", "1,000", "1.000"), ("2.50", "25,0", "2,50"), ("3", "dreißig", "3")),
        *(("20", "zwanzigtausend", "20"), ("3 pm", "16 Uhr", "15:00"), ("5 and 5", "5 und 6", "5")),
        *(("5 billion", "5 Billionen", "5 Milliarden"), ("2 million", "2", "2 Millionen")),
        ("an X01", "ein X", "01"),
        *(("007", "7", "007"), ("at -2.5 °C", "bei 2,5 °C", "-2,5"), ("-5", "-6", "-5")),
        *(("€3.2bn", "3,2 Mio. €", "3,2 Milliarden"), ("$5m", "5 $", "5 Millionen")),
    ],
)
def test_a_changed_number_is_found_and_can_be_written_rightly(source, translation, right):
    [lost] = quantity_changes(source, translation, EN_DE).lost
    assert as_written_in(lost, EN_DE) == right


def test_numbers_in_other_languages():
    assert not quantity_changes("1.5 billion and 3", "15亿和三个", ("en", "zh"))
    assert not quantity_changes("15 Uhr, 1.000,5", "3 pm, 1,000.5", ("deu_Latn", "en-GB"))
    assert quantity_changes("1.5 billion", "1.5亿", ("en", "zh"))
    assert quantity_changes("17", "177", ("xx", "yy")).added[0].text == "177"
