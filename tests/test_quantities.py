"""Numbers, clock times, dates and units keep their value."""

import random
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from leca import LecaError, Translator
from leca.quantities import as_written_in, in_digits, mends, quantity_changes
from leca.quantities.quantity import any_of
from leca.text.edits import Edited
from tests.commands import run

EN_DE, EN_FR = ("en", "de"), ("en", "fr")
SPELLERS = {code: RbnfEngine.for_language(code) for code in ("en", "de", "fr")}


def spelled(value, language):
    return SPELLERS[language].format_number(value).text


def shown(source, languages=EN_DE):
    return Edited(source, in_digits(source, languages)).text


def some_numbers(count):
    rng = random.Random(0)
    return [rng.randrange(2, 10 ** rng.randint(2, 6) + 1) for _ in range(count)]


def clock(minutes):
    return f"{(minutes // 60 - 1) % 12 + 1}:{minutes % 60:02} {'AM' if minutes < 720 else 'PM'}"


@pytest.mark.parametrize("language", ["de", "fr"])
def test_number_words_up_to_a_million_are_read(language):
    for value in [*range(2, 130), *some_numbers(400), 1000, 21_000, 10**6]:
        source, languages = f"We saw {spelled(value, 'en')} birds.", ("en", language)
        for right in (spelled(value, language), value):
            assert not quantity_changes(source, f"Wir: {right} Vögel.", languages), (value, right)
        wrong = f"Wir: {spelled(value + 10, language)} Vögel."
        [lost] = quantity_changes(source, wrong, languages).lost
        assert lost.values[0] == str(value)
        assert not quantity_changes(source, as_written_in(lost, languages), languages)
        assert not quantity_changes(source, shown(source), ("en", "en"))


def test_every_clock_time_is_shown_in_24_hours_and_checked():
    for minutes in range(24 * 60):
        source, (hour, minute) = f"It starts at {clock(minutes)}.", divmod(minutes, 60)
        assert shown(source) == f"It starts at {hour}:{minute:02}."
        assert not quantity_changes(source, f"Um {hour:02}.{minute:02} Uhr.", EN_DE)
        assert not quantity_changes(source, f"À {hour} h {minute:02}.", EN_FR)
        assert quantity_changes(source, f"Um {(hour + 12) % 24}:{minute:02} Uhr.", EN_DE)
        assert quantity_changes(source, f"Um {hour}:{(minute + 12) % 60:02} Uhr.", EN_DE)


@pytest.mark.parametrize(
    ("source", "digits"),
    [
        ("Twenty-one days, forty-seven thousand euros", "21 days, 47,000 euros"),
        ("a hundred and five cars on her twenty-third day", "105 cars on her 23rd day"),
        ("twenty-five million in nineteen eighty-four", "25 million in 1984"),
        ("three point one four metres", "3.14 metres"),
        ("twenty to thirty thousand", "twenty to 30 thousand"),
        ("$10k, £1.5m, €3bn and $5-10k", "$10,000, £1.5 million, €3 billion and $5-10 thousand"),
        ("Open 9-5pm.", "Open 9:00-17:00."),
        ("from 11 to 1 p.m., or 10-2am", "from 11:00 to 13:00, or 22:00-2:00"),
        ("We left at 11:30 p.m.", "We left at 23:30."),
        ("12 am, 12 pm and five pm", "0:00, 12:00 and 17:00"),
        ("at half past seven or a quarter to one", "at 7:30 or 0:45"),
        ("Come at seven thirty.", "Come at 7:30."),
        ("May 3 - 5pm", "May 3 - 17:00"),
    ],
)
def test_the_model_is_shown_digits(source, digits):
    assert shown(source) == digits


@pytest.mark.parametrize(
    "text",
    [
        "Two dogs and one of them, at five o'clock",
        "twenty years, a thousand times, two million people",
        "several hundred thousand, half a million, two and a half million",
        "between one hundred and two hundred",
        "twenty five-star hotels split fifty-fifty",
        "We watch Twenty-First Century Fox in 4K after a 10k run.",
        "I am 5 and from ten to six it is 16:10",
        "`sleep 5pm` and twenty-one.txt",
    ],
)
def test_ordinary_text_is_shown_as_it_is(text):
    assert shown(text) == text


def test_digits_leave_terms_and_twelve_hour_languages_alone():
    assert in_digits("twenty-one at 4 pm", EN_DE, taken=[(0, 6)]) == [(14, 18, "16:00")]
    assert shown("at 4 pm", ("en", "en-GB")) == "at 4 pm"


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        *(("10000", "10.000"), ("1,000.50", "1 000,50"), ("1,000", "tausend"), ("v3.5", "v3.5")),
        *(("3 pm", "15 Uhr"), ("3:00 p.m.", "15 Uhr"), ("3 to 5.30pm", "15 bis 17:30 Uhr")),
        *(("10:30", "10.30 Uhr"), ("12 am", "0 Uhr"), ("5/12/2020", "12.05.2020")),
        *(("12 am", "Mitternacht"), ("4 pm", "vier Uhr nachmittags"), ("7:30", "halb acht")),
        *(("4:10 PM", "4:10 PM"), ("10.30", "10:30 Uhr"), ("at seven", "um 7 Uhr"), ("3:2", "3:2")),
        *(("3 dogs", "Drei Hunde"), ("3-year-old", "dreijährig"), ("1st", "ersten")),
        *(("$1.5 billion", "1,5 Mrd. Dollar"), ("2 million", "zwei Millionen"), ("$5m", "5 Mio.")),
        *(("1.5 million", "1.500.000"), ("the 1990s", "die 90er"), ("2008-09", "2008/2009")),
        *(("at -5 °C", "bei minus 5 °C"), ("10 -15", "10 bis 15"), ("5 below", "-5")),
        *(("€3.2bn", "3,2 Mrd. €"), ("€3.2bn", "€3.2bn"), ("£5m", "5 M£"), ("5m high", "5 m hoch")),
        *(("ten", "10"), ("{0} of 2", "{1} von 2"), ("٣", "3"), ("1.2.3", "1.2.3")),
        *(("one of them", "einer"), ("both two", "beide"), ("two dozen", "zwei Dutzend")),
        *(("a hundred people", "hundert Einwohner"), ("two million", "nahm zwei Millionen ein")),
        *(("10k", "10.000"), ("4K", "4K"), ("11/23/21", "23. November 2021")),
        *(("a 19-inch wheel", "ein 19-Zoll-Rad"), ("5 ft", "5 Fuß"), ("9 pounds", "9 £")),
        *(("on foot", "zu Fuß"), ("miles away", "weit weg"), ("6 ft (2 m)", "6 Fuß (2 Meter)")),
        *(("70°F", "70 Grad Fahrenheit"), ("60 mph", "60 Meilen pro Stunde")),
    ],
)
def test_right_renderings_stand(source, translation):
    assert not quantity_changes(source, translation, EN_DE)


@pytest.mark.parametrize(
    ("source", "translation", "right"),
    [
        *(("10000", "1000", "10000"), ("1100", "100", "1100"), ("1,000", "zehntausend", "1.000")),
        *(("1,000", "1,000", "1.000"), ("2.50", "25,0", "2,50"), ("3", "dreißig", "3")),
        *(("20", "zwanzigtausend", "20"), ("3 pm", "16 Uhr", "15:00"), ("5 and 5", "5 und 6", "5")),
        *(("5 billion", "5 Billionen", "5 Milliarden"), ("2 million", "2", "2 Millionen")),
        *(("an X01", "ein X", "01"), ("a billion", "eine Billion", "1 Milliarde")),
        *(("007", "7", "007"), ("at -2.5 °C", "bei 2,5 °C", "-2,5"), ("-5", "-6", "-5")),
        *(("€3.2bn", "3,2 Mio. €", "3,2 Milliarden"), ("$5m", "5 $", "5 Millionen")),
        *(("twenty-one days", "zweiundzwanzig Tage", "21"), ("Three dogs", "Hunde", "Drei")),
        *(("forty-seven thousand", "vierzigtausend", "47.000"), ("twenty-first", "20.", "21.")),
        *(("4:10 PM", "16:22 Uhr", "16:10"), ("11:30 p.m.", "11.30 Uhr", "23:30")),
        *(
            ("12 am", "12 Uhr", "0:00"),
            ("9-5pm", "21 bis 17 Uhr", "9:00"),
            ("9:00", "9:30", "9:00"),
        ),
        *(("$10k", "10 Dollar", "10.000"), ("10k", "10", "10k"), ("$10", "10 Euro", "$")),
        *(
            ("500 square feet", "500 Quadratmeter", "Quadratfuß"),
            ("40 acres", "40 Hektar", "Acres"),
        ),
        *(("100 yards", "100 Seiten", "Yards"), ("%d miles", "%d km", "Meilen")),
        *(("6 feet by 9 feet", "6 Fuß mal 9 Meter", "Fuß"), ("60 mph", "60 km/h", "mph")),
        ("9 am", "9:000 Uhr", "9:00"),
        *(("11/23/21", "11./23./21", "11/23/21"), ("3/4/2020", "5.4.2020", "3/4/2020")),
    ],
)
def test_a_changed_quantity_is_found_and_can_be_written_rightly(source, translation, right):
    [lost] = quantity_changes(source, translation, EN_DE).lost
    assert as_written_in(lost, EN_DE) == right


@pytest.mark.parametrize(
    ("source", "translation", "mended"),
    [
        ("a 40-acre farm", "ein 40 Hektar großer Hof", "ein 40 Acres großer Hof"),
        ("an acre of land", "ein Hektar Land", "ein Acre Land"),
        ("3 feet or 3 metres", "3 Fuß oder 3 Meter", "3 Fuß oder 3 Meter"),
        ("100 miles", "160 Kilometer", "160 Kilometer"),  # Only the check can mend the number.
        ("a metre into the yard", "einen Meter in den Hof", "einen Meter in den Hof"),
        ("on 12/01/2025", "am 12.01.2025.", "am 12/01/2025."),
        ("on 12/01/2025", "am 1. Dezember 2025", "am 12/01/2025"),
        ("due 03/04 at noon", "am 03.04. mittags", "am 03/04 mittags"),
        ("on 10/28/24", "am 10./28./24.", "am 10/28/24."),
        ("on 10/28/24", "am 28.10.24", "am 28.10.24"),
        ("at 4:10 PM", "um 16.10.", "um 16:10."),
        ("her thirty-third year", "ihr 33rd Jahr", "ihr 33. Jahr"),
    ],
)
def test_a_guess_of_the_model_is_undone(source, translation, mended):
    assert Edited(translation, mends(source, translation, EN_DE)).text == mended


def test_quantities_in_other_languages():
    assert not quantity_changes("1.5 billion and 3", "15亿和三个", ("en", "zh"))
    assert not quantity_changes("15 Uhr, 1.000,5", "3 pm, 1,000.5", ("deu_Latn", "en-GB"))
    assert not quantity_changes("the 19th century, 20 miles", "le XIXe siècle, 20 milles", EN_FR)
    assert not quantity_changes("24 hours, two hours", "24 heures, deux heures", EN_FR)
    assert not quantity_changes("24 heures", "24 hours", ("fr", "en"))
    assert not quantity_changes("with three dogs", "с тремя собаками", ("en", "ru"))
    assert quantity_changes("1.5 billion", "1.5亿", ("en", "zh"))
    assert quantity_changes("17", "177", ("xx", "yy")).added[0].text == "177"


def test_check_finds_them(tmp_path):
    rows = [
        ("Come at 4:10 PM.", "Komm um 16:22 Uhr."),
        ("We own 40 acres.", "Wir haben 40 Hektar."),
        ("It took twenty-one days.", "Es dauerte zweiundzwanzig Tage."),
        ("We raised $10k.", "Wir bekamen 10 Dollar."),
        ("Two came at 9 pm.", "Zwei kamen um 21 Uhr."),
    ]
    for name, lines in zip(("en", "de"), zip(*rows, strict=True), strict=True):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    found = run("leca", "check", tmp_path / "en", tmp_path / "de", "-t", "de", status=1).out
    for line, words in zip(
        found.splitlines(), ["4:10 PM", "acres", "twenty-one", "10k"], strict=True
    ):
        assert words in line


def time_pattern(hour, minute):
    minutes = rf" ?(?:[:.]|h|Uhr|heures?) ?{minute:02}"
    return rf"(?<![\d:.])0?{hour}(?:{minutes}){'' if minute else '?'}(?![:.]?\d)"


def number_pattern(value, language):
    digits = r"[.\s]?".join(f"{value:,}".split(","))
    words = re.sub("[ -]", "[ -]", spelled(value, language)).replace("ein", "(?:ein)?")
    return rf"(?i)(?<![\w.,-])(?:{digits}|{words})(?![\w-]|[.,]\d)"


#: What a translation into German or French must have.
KEPT = {
    "We close at 11:30 p.m.": time_pattern(23, 30),
    "The offer ends at 12 am.": f"{time_pattern(0, 0)}|Mitternacht|minuit",
    "Open 9-5pm.": f"{time_pattern(9, 0)}.*{time_pattern(17, 0)}",
    "We meet at half past seven.": time_pattern(7, 30),
    "We raised $10k.": r"10[.\s]?000",
    "The flat has 500 square feet.": "500.(Quadratfuß|pieds carrés)",
    "They own 40 acres.": "40.[Aa]cre",
    "He ran 100 yards.": "100.([Yy]ard|verge)",
    "The pole is 12 feet long.": "(12|zwölf|douze).(Fuß|Füße|pieds)",
    "Your ticket expires on 10/28/24.": r"10/28/24|28[./]10[./](20)?24",
    "The parcel was sent on 12/01/2025.": "12/01/2025",
    "Two dogs are sleeping.": "^(Zwei Hunde|Deux chiens)",
    "One of them is brown.": r"^\D+$",
}


@pytest.mark.parametrize("name", ["en-de", "en-fr", "bundled", "hf:google-t5/t5-small"])
def test_every_model_keeps_quantities(name):
    language = "fr" if name == "en-fr" else "de"
    try:
        translator = Translator.load(name, source="en", target=language)
    except LecaError as error:
        pytest.skip(f"the model {name} cannot be had: {error}")
    kept = dict(KEPT)
    for value in (21, 17, 47_000, *some_numbers(9)):
        kept[f"We saw {spelled(value, 'en')} birds."] = number_pattern(value, language)
    for minutes in (16 * 60 + 10, *random.Random(0).sample(range(24 * 60), 7)):
        kept[f"The train leaves at {clock(minutes)}."] = time_pattern(*divmod(minutes, 60))
    for result, pattern in zip(translator.translate(list(kept)), kept.values(), strict=True):
        assert re.search(pattern, result.text), (result.source, result.text)


PIECES = [
    "0",
    "1",
    "9",
    "12",
    "05",
    "24",
    "1000",
    "99999999999999999999",
    "٣",
    ".",
    ",",
    ":",
    "/",
    "-",
    "–",
    "$",
    "€",
    "k",
    "m",
    "bn",
    "pm",
    "a.m.",
    "th",
    "one",
    "twenty",
    "hundred",
    "mıllion",
    "Thousand",
    "and",
    "a",
    "to",
    "point",
    "past",
    "half",
    "first",
    "feet",
    "mph",
    "Uhr",
    "ein",
    "tausend",
    "Mai",
    "h",
    "cent",
] + [" "] * 20
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@settings(max_examples=400)
@given(texts, texts, st.sampled_from([EN_DE, EN_FR, ("de", "en"), ("fr", "zh"), ("xx", "yy")]))
def test_any_text_can_be_read_and_its_edits_never_overlap(source, translation, languages):
    for edits in (in_digits(source, languages), mends(source, translation, languages)):
        assert all(first[1] <= second[0] for first, second in pairwise(edits))
    for lost in quantity_changes(source, translation, languages).lost:
        assert source[lost.start : lost.end] == lost.text
        assert as_written_in(lost, languages)


def test_any_of_finds_the_longest_phrase_that_fits():
    chance = random.Random(1)

    def text(most):
        return "".join(chance.choices("aAb. ", k=chance.randint(1, most)))

    for _ in range(300):
        phrases, line = [text(4) for _ in range(6)], text(12)
        plain = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
        found, expected = (re.findall(rf"(?i)({p})(?!b)", line) for p in (any_of(phrases), plain))
        assert found == expected
