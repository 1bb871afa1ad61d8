"""Nothing lost and nothing changed: sentences, numbers, protected spans, tabs and prefixes."""

import json
import random
import re
import unicodedata

import pytest

from leca import Glossary, LecaError, Term
from leca.documents.requests import request_of
from leca.engine.halves import around
from leca.engine.prefixes import prefix_cuts
from leca.terms.protected import span_changes
from leca.terms.term import Request
from tests.commands import refusal, run
from tests.fake_scorer import faked
from tests.test_protected import SPANS
from tests.toy import write_lines

TRANSLATE = ("leca", "translate", "--model", "bundled")
GLOSSARY = Glossary.of({"dog": "Köter", "window": "Luke", "St. Louis": "St. Louis"})
SENTENCES = ["The dog sleeps.", "My car is broken.", "It rains!", "Where is Tom?", "I like fish."]


def texts(translator, *sources, **options):
    return [result.text for result in translator.translate(sources, **options)]


def test_every_sentence_arrives_with_the_white_space_around_it(bundled):
    gaps = ["    ", " ", "  ", "\n", "\r\n\r\n", "\t", "\r", "\u2028", " "] * 3
    german = dict(zip(SENTENCES, texts(bundled, *SENTENCES), strict=True))
    rows = list(zip(gaps, SENTENCES * 6, strict=False))
    source = "".join(gap + sentence for gap, sentence in rows) + " "
    assert texts(bundled, source) == ["".join(gap + german[s] for gap, s in rows) + " "]


def test_a_long_paragraph_keeps_its_last_sentences(bundled):
    sentences = [*SENTENCES * 6, "Never give him the money."]
    plain, with_term = texts(bundled, *[" ".join(sentences)] * 2, constraints=[[], ["Geld"]])
    assert plain == with_term == " ".join(texts(bundled, *sentences))


def test_terms_of_a_paragraph_find_their_sentences(bundled):
    terms = ["Wagen", {"source": "fish", "target": "Lachs"}, "Tom"]
    [result] = bundled.translate(["\n".join(SENTENCES)], [terms])
    lines = result.text.split("\n")
    assert [
        [i for i, line in enumerate(lines) if t in line] for t in ("Wagen", "Lachs", "Tom")
    ] == [
        [1],
        [4],
        [3],
    ]
    assert [result.text[slice(*c.target_span)] for c in result.constraints] == [
        "Wagen",
        "Lachs",
        "Tom",
    ]


def test_places_count_in_the_text_as_it_was_given(bundled):
    source = "\ufeff<p>The cafe\u0301 is old. %s sees the <b>win\xaddow</b> and the dogs.</p>"
    [result] = bundled.translate([source], glossary=GLOSSARY)
    assert [source[slice(*c.source_span)] for c in result.constraints] == ["win\xaddow", "dogs"]
    assert [result.text[slice(*c.target_span)][:4] for c in result.constraints] == ["Luke", "Köte"]


NUMBERS = {
    "It costs 10000 euros.": r"10\.?000",
    "It costs 1,000 dollars.": r"1\.?000|(ein)?tausend",
    "We sold 1100 tickets.": r"1\.?100",
    "It weighs 1,234,567.89 tons.": r"1\.?234\.?567,89|1,234,567\.89",
    "Call 0049 30 900000 now.": "0049 30 900000",
    "It cost $5 billion.": "(5|fünf) Milliarden",
}


def test_numbers_keep_their_value(bundled):
    for text, pattern in zip(texts(bundled, *NUMBERS), NUMBERS.values(), strict=True):
        assert re.search(rf"(?<![\w.,])({pattern})(?!\w|[.,]\d)", text), text


def test_a_right_rendering_costs_no_second_search(bundled):
    translator = faked(bundled, lambda _: "Drei Hunde kommen um 15 Uhr.")
    assert texts(translator, "3 dogs come at 3 pm.") == ["Drei Hunde kommen um 15 Uhr."]
    assert len(translator.asked) == 1


WITH_SPANS = {
    "Write to tom.smith@example.org.": r".+ tom\.smith@example\.org\W.*",
    "See https://example.com/dog/car.html": (
        r"(?=.* )([^/]* )?https://example\.com/dog/car\.html( [^/]*)?"
    ),
    "%s has %d dogs.": r"%s \w+ %d Köter\.",
    "Unknown option %s": r"[^%]+ %s",
    "Welcome back, {{user}}.": r"(Herzlich w|W)illkommen[^{]+\{\{user\}\}\W",
    "This is <b>my</b> dog.": r"\w+ ist <b>mein\w*</b> Köter\.",
    "Open the <b>window</b> now.": r"[^<]*<b>Luke</b>[^<]*",
    "We won the game 🎉🎉🎉": r"Wir [\w ]+ 🎉🎉🎉",
    "Run `dog --window` in /usr/dog.": r"[^K]*`dog --window`[^K]*/usr/dog\W[^K]*",
    "Is the <g1>dog </g1>in <x2/>?": r"Ist \w+ <g1>Köter</g1> \w+ <x2/>\?",
    "- <a href='dog'>The dog sleeps. I eat.</a>": r"- <a href='dog'>Der Köter \w+\. Ich \w+\.</a>",
}


@pytest.mark.parametrize("name", ["bundled", "en_de"])
def test_protected_spans_come_through_and_are_never_matched(request, name):
    found = texts(request.getfixturevalue(name), *WITH_SPANS, glossary=GLOSSARY)
    for (source, pattern), text in zip(WITH_SPANS.items(), found, strict=True):
        assert re.fullmatch(pattern, text), text
        assert not span_changes(source, text)


def test_a_term_may_be_or_replace_a_protected_span(bundled):
    sources = ["Visit example.com today.", "I like 🎉 and %s."]
    first, second = texts(
        bundled, *sources, constraints=[[Term("example.de", "example.com")], ["🎉"]]
    )
    assert re.findall(r"example\.\w+", first) == ["example.de"]
    assert not span_changes(sources[1], second)


def test_tags_find_their_words_without_the_models_help(bundled):
    german = {"red car": "rotes Auto", "red": "rot", "Tom": "Tom"}
    translator = faked(bundled, lambda s: german.get(s, "Das rote Auto sieht Tom."), ties=False)
    source = "<i>Tom</i> sees the <b><u>red</u> car</b>."
    assert texts(translator, source) == ["Das <b><u>rote</u> Auto</b> sieht <i>Tom</i>."]


def test_a_model_that_skips_words_around_tags_translates_without_them(bundled):
    german = {"On the first page, click New.": "Klicke auf der ersten Seite auf Neu.", "New": "Neu"}
    translator = faked(bundled, lambda source: german.get(source, "Klicke auf <b>Neu</b>."))
    [text] = texts(translator, "On the first page, click <a>New</a>.")
    assert text == "Klicke auf der ersten Seite auf <a>Neu</a>."


def test_a_comma_after_a_tag_is_not_left_to_the_model_when_a_sentence_is_cut_there():
    text = "In <b>Setup</b>, select .5"
    pieces = around(text, [(3, 6), (11, 15), (23, 24)])
    assert [text[start:end] for start, end in pieces] == ["In", "Setup", "select", ".5"]


def test_a_number_between_tags_is_read_as_a_number(en_de):
    [text] = texts(en_de, "The report has up to <ph>10</ph> filters.")
    assert "<ph>10</ph> Filter" in text


def test_an_escaped_ampersand_is_read_as_one(bundled):
    translator = faked(bundled, lambda source: source.replace("Save", "Sichern"))
    assert texts(translator, "Save &amp; go to R", "Save R&amp;D") == [
        "Sichern &amp; go to R",
        "Sichern R&amp;D",
    ]
    assert translator.asked[0] == "Save & go to R"


def test_words_in_another_script_are_kept(bundled):
    translator = faked(bundled, lambda source: source.encode("ascii", "ignore").decode())
    sources = ["Привет, как дела?", "The word 你好 is %s.", "He says <b>λόγος</b> now."]
    assert texts(translator, *sources) == sources
    assert texts(translator, "In Москва", glossary={"Москва": "Moskau"}) == ["In  Moskau"]


def test_identifiers_addresses_and_fractions_are_kept(bundled):
    kept = ["getUserName", "max_retry_count", "LC_ALL", "@tom", "192.0.2.1:8080", "1½", "\x1b[0m"]
    translator = faked(bundled, lambda source: " ".join(re.findall(r"Nimm|\b[A-Z]{2}\b", source)))
    sources = [f"Nimm {word}" for word in kept]
    assert texts(translator, *sources) == sources
    # A term already asks for it.
    assert texts(translator, sources[0], constraints=[kept[:1]])[0].count(kept[0]) == 1
    assert translator.asked[-1] == sources[0]


def test_a_menus_access_key_stays_in_front(bundled):
    translator = faked(bundled, {"Open file": "Datei öffnen"}.__getitem__)
    assert texts(translator, "&Open file", "_Open file") == ["&Datei öffnen", "_Datei öffnen"]


def test_english_is_not_passed_off_as_german(bundled):
    source = "When the weather changes, nobody leaves their house."
    german = {"When the weather changes": "Wenn es umschlägt", "nobody": "geht keiner raus."}
    translator = faked(bundled, lambda s: german.get(s) or german.get(s.split()[0], s))
    stays = ["Der Hund schläft heute nicht im Haus.", "The Lord of the Rings"]
    assert texts(translator, source, *stays) == ["Wenn es umschlägt, geht keiner raus.", *stays]


def test_a_line_without_words_is_copied(bundled):
    lines = [
        "17",
        "---",
        "...",
        "",
        " \t",
        "%s: %d/%d",
        "1\xa0000",
        "🎉",
        "<br/>",
        "www.example.com",
    ]
    translator = faked(bundled, str.upper)
    assert texts(translator, *lines) == lines
    assert translator.asked == []


def test_text_as_people_type_it(bundled):
    clean = "The dog sleeps in the first café."
    typed = [clean.replace(" ", space) for space in ("\xa0", "\u202f", " \u200b")]
    typed += [clean.replace("ee", "e\xade"), unicodedata.normalize("NFD", clean), "\ufeff" + clean]
    typed += [clean.replace("fi", "ﬁ"), clean.replace(" ", "  ")]
    assert len(set(texts(bundled, clean, *typed, glossary=GLOSSARY))) == 1
    [kept] = texts(bundled, "See `a\xa0b` today.", constraints=[["z.\xa0B."]])
    assert "`a\xa0b`" in kept
    assert "z.\xa0B." in kept


def test_capitals_throughout(bundled):
    quiet, loud = texts(bundled, "Please close the door.", "PLEASE CLOSE THE DOOR.")
    assert loud == quiet.upper()
    translator = faked(bundled, lambda source: source.replace("is", "ist"))
    assert texts(translator, "THE USB IS IN ORDER, %s") == ["THE USB IST IN ORDER, %s"]
    assert translator.asked == ["The USB is in order, QX"]


def test_score_and_prepare_clean_their_text(tmp_path):
    clean = ["Das Café an der Ecke ist alt.", "Der Hund schläft im Haus."]
    typed = [unicodedata.normalize("NFD", clean[0]), "\ufeffDer\xa0Hund schlä\xadft im Haus."]
    files = [write_lines(tmp_path / name, lines) for name, lines in (("a", clean), ("b", typed))]
    scores = json.loads(run("leca", "score", "--hyp", files[0], "--ref", files[1], "--json").out)
    assert scores["bleu"] == 100
    run("leca", "prepare", "--like", "bundled", "--test", *files, "-o", tmp_path / "data")
    source, target = (path.read_bytes() for path in (tmp_path / "data").glob("test.*.bin"))
    assert source == target


@pytest.mark.parametrize(
    "write",
    [
        lambda source: source + " and so on…" * (len(source) > 30),
        lambda source: source + "tion" * 4 * (len(source) > 30),
        lambda source: source[:15] if len(source) > 40 else source,
        lambda source: source + "\ufffd" * (len(source) > 30),
        lambda source: re.sub("QX|X1", "", source) if len(source) > 30 else source,
        lambda source: re.sub(r"\d{2,}", "9", source),
    ],
    ids=["no end", "loop", "breaks off", "stray byte", "lost placeholder", "changed number"],
)
def test_a_model_that_fails_on_a_sentence_gets_its_halves(bundled, write):
    source = "If the dog of %s sleeps, 250 cats come into the old house."
    translator = faked(bundled, lambda source: write(source).upper())
    [result] = translator.translate([source], enforce="soft")
    assert (result.text.upper(), result.cut_off) == (source.upper(), False)


def test_a_word_without_an_end_is_reported(bundled):
    [result] = faked(bundled, lambda _: "Einführungung…").translate(["Introduction"])
    assert (result.text, result.cut_off) == ("Introduction", True)


WORDS = ["the dog", "Sleeps.", "a window,", "IT IS", "1,100", "\n", "\t"]
LONE = [span for span in SPANS if span not in ("<b>", "</b>")]


def mix(rng, depth=0):
    """Words, line breaks and protected spans, some of them within pairs of tags."""
    parts = []
    for _ in range(rng.randint(1, 6)):
        name = rng.choice(["b", "g1", "span"])
        pair = f"<{name}>{mix(rng, depth + 1)}</{name}>" if depth < 2 and rng.random() < 0.2 else ""
        parts.append(pair or rng.choice(rng.choice([WORDS, WORDS, LONE])))
    return " ".join(parts)


def assert_survives(result):
    assert not span_changes(result.source, result.text), result
    assert re.findall("[\n\t]", result.source) == re.findall("[\n\t]", result.text), result
    assert len(re.findall("1.?100", result.text)) >= result.source.count("1,100"), result
    assert all(result.text[slice(*c.target_span)] in c.text for c in result.constraints), result


@pytest.mark.parametrize("ties", [True, False])
def test_spans_and_lines_survive_any_model(bundled, ties):
    rng = random.Random(1)

    def mangled(text):
        words = [word for word in text.split() for _ in range(rng.choice([0, *[1] * 8, 2]))]
        words += rng.choice([[], [], [], ["%s"], ["</b>"], ["{"]])
        return " ".join(rng.sample(words, len(words)) if rng.random() < 0.3 else words)

    sources = [mix(rng) for _ in range(100)]
    for result in faked(bundled, mangled, ties=ties).translate(sources, glossary=GLOSSARY):
        assert_survives(result)


def test_spans_and_lines_survive_a_real_model(bundled):
    rng = random.Random(2)
    for result in bundled.translate([mix(rng) for _ in range(30)], glossary=GLOSSARY, beam=2):
        assert_survives(result)


PREFIXES = [
    ("I give the dog a bone.", "Dem", ["Knochen"], r"Dem\w* .*Knochen.*"),
    ("The dog sleeps.", "Der Hu", [], r"Der Hund schläft\."),
    ("The dog sleeps.", "Der Kö", [{"source": "dog", "target": "Köter"}], r"Der Köter schläft\."),
    ("The dog sleeps.", "Ein ", [], r"Ein \w+ \w+\."),
    ("  1. The dog sleeps.", "Mein", [], r"  1\. Mein\w* .+"),
    (
        "The dog sleeps. It rains.\nI eat.",
        "Er pennt. Es reg",
        [],
        r"Er pennt\. Es regnet\.\nIch .+",
    ),
    ("The dog sleeps. It rains.", "Er pennt. ", [], r"Er pennt\. Es regnet\."),
    ("It costs 10000 euros.", "Das k", [], r"Das k\w+ 10\.?000 \D+"),
    ("It costs 10,000 euros.", "Es kostet 100", [], r"Es kostet 10000 \D+"),
    ("It costs 20000 euros.", "Es kostet zwanzigtausend E", [], r"Es kostet zwanzigtausend E\D+"),
    ("It is 5 miles.", "Es sind 8 Kilo", [], r"Es sind 8 Kilo\D+"),
    ("%s has %d dogs.", "%s bes", [], r"%s bes[^%]+%d[^%]+"),
    ("This is <b>my</b> dog.", "Dies ist <b>m", [], r"Dies ist <b>m\w+</b> Hund\."),
    ("PLEASE CLOSE THE DOOR.", "BITTE SCH", [], r"BITTE SCH[A-ZÜ ]+\W"),
]


def test_a_prefix_begins_the_translation(bundled):
    sources, prefixes, terms, patterns = zip(*PREFIXES, strict=True)
    found = texts(bundled, *sources, constraints=terms, prefix=prefixes)
    assert [t for t, p in zip(found, patterns, strict=True) if not re.fullmatch(p, t)] == []


def test_a_prefix_is_cut_as_each_word_that_it_may_begin(bundled):
    codec = bundled.pipeline.target
    for text in ("Der Hundertjährige", "Sie übernachtet", "Schornsteine"):
        symbols = codec.encode(text)
        for end in range(text.find(" ") + 2, len(text) + 1):
            assert any(
                symbols[: len(head)] == head and (not after or symbols[len(head)] in after)
                for head, after in prefix_cuts(text[:end], codec)
                if len(head) < len(symbols) or not after
            ), text[:end]


def test_a_prefix_is_completed_only_if_it_ends_inside_a_number(bundled):
    translator, source = faked(bundled, lambda _: " von 2 und 2.500"), "I have 2 of 2,500."
    found = texts(translator, *[source] * 3, prefix=["Nur 2", "Nur 2.5", "Nur 25"])
    assert [text.split()[1] for text in found] == ["2", "2.500", "2500"]


def test_a_prefix_that_rules_the_rest_out_is_refused_and_costs_no_other(bundled):
    requests = [
        Request.of("The dog sleeps.", avoid=["Hund"], prefix="Der Hund "),
        Request.of("%s has %d dogs.", prefix="%d Hunde hat %s"),
        Request.of("The dog sleeps. It rains.", [Term("Köter", "dog")], prefix="Er pennt. Es"),
        Request.of("The dog sleeps."),
    ]
    *errors, good = bundled.try_requests(requests)
    assert [type(error) is LecaError and "prefix" in str(error) for error in errors] == [True] * 3
    assert good.text == texts(bundled, "The dog sleeps.")[0]


def test_bare_is_the_models_own_output(bundled):
    translator, source = faked(bundled, lambda _: "Es kostet 9."), " It\xa0costs %d. 17 DOGS. "
    assert texts(translator, source, bare=True) == ["Es kostet 9."]
    assert translator.asked == [source.strip()]
    assert texts(bundled, "The dog sleeps.", prefix=["Der Hu"], bare=True) == ["Der Hund schläft."]


@pytest.mark.parametrize(
    ("line", "terms"),
    [
        ("The dog sleeps.\tKöter\t\tdas alte Haus", 2),
        ("Settings\tEinstellungen", 1),
        ("Hi.\tHaus\tnaïve café", 2),
        ("Go!\tfast food", 1),
        ("Eat.\tWürstchen\tHot Dog", 2),
        ("We use the Blue Moon Cafe\tBlue Moon Cafe", 1),
        ("They wrote many messages.\tTweets", 1),
        ("1.\tMy car is broken.", 0),
        ("\tThe dog sleeps.", 0),
        ("•\tMilk", 0),
        ("Name:\tThe doctor is here.", None),
        ("The dog sleeps.\tThe cat eats.", None),
        ("Apples\tPears\tCherries", None),
        ("Total\t17", None),
    ],
)
def test_a_documents_tabs_never_become_terms(line, terms):
    if terms is None:
        with pytest.raises(LecaError, match="--input-format text"):
            request_of(line, None, ("en", "de"))
    else:
        request = request_of(line, None, ("en", "de"))
        assert (len(request.terms), request.text) == (terms, line.split("\t")[0] if terms else line)
    assert request_of(line, "tsv", ("en", "de")).terms


def test_with_json_a_bad_line_gets_an_error_and_the_others_go_on(tmp_path):
    lines = [{"id": 1, "text": 5}, {"id": 2, "text": "The dog sleeps.\nI eat.", "prefix": "Ein"}]
    path = write_lines(
        tmp_path / "a", [*map(json.dumps, lines), "{", '{"text": "%s"}' % ("ox " * 2000)]
    )
    flags = ("--input-format", "jsonl", "--json", "-o", tmp_path / "out")
    assert "3 of 4 lines failed" in refusal(*TRANSLATE, path, *flags)
    bad, good, *worse = map(json.loads, (tmp_path / "out").read_text("utf-8").splitlines())
    assert bad == {"id": 1, "error": "the text must be a string, not 5"}
    assert re.fullmatch("Ein.+\nIch.+", good["translation"])
    assert [list(answer) for answer in worse] == [["error"], ["error"]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Hi" + "\tx" * 51, "51 constraints"),
        ("ox " * 2000, "subwords"),
        ("ox " * 10**6, "1,000,000"),
    ],
    ids=["bad terms", "too long for the model", "too long to read"],
)
def test_a_late_bad_line_is_found_before_any_is_translated(tmp_path, line, cause):
    path = write_lines(tmp_path / "a", [*["The dog sleeps."] * 4500, line, "Hi."])
    done = run(*TRANSLATE, path, "--input-format", "tsv", status=2)
    assert re.search(f"a:4501: .*{cause}", done.err)
    assert done.out == ""


def test_a_short_files_bad_line_is_found_first_too(tmp_path):
    done = run(*TRANSLATE, write_lines(tmp_path / "a", ["Hi.", "ox " * 2000]), status=2)
    assert (done.out, "a:2: " in done.err) == ("", True)


def test_many_matches_cost_one_short_search_each(bundled):
    for line in ("I live in St. Louis now. ", "I LIVE IN ST. LOUIS NOW. "):
        translator = faked(bundled, lambda _, name=line[10:19]: f"Ich wohne jetzt in {name}.")
        [result] = translator.translate([line * 100], glossary=GLOSSARY)
        assert result.text.upper().count("ST. LOUIS") == len(result.constraints) == 100
        assert [len(text) for text in translator.asked] == [len(line.strip())] * 100


def test_a_dictionary_is_judged_before_output_begins(tmp_path):
    words = write_lines(tmp_path / "words.tsv", ["1\teins", "2\tzwei"])
    lines = [*["-"] * 1000, *["1 2 1 2 1 2"] * 85]
    done = run(*TRANSLATE, write_lines(tmp_path / "a", lines), "--glossary", words, "--beam", 1)
    assert len(done.out.splitlines()) == len(lines)


def test_the_command_splits_unless_it_is_bare():
    stdin = "\tThe dog sleeps. It rains.\r17\n"
    first, second = run(*TRANSLATE, stdin=stdin).out.splitlines()
    assert (re.fullmatch(r"\tDer .+\. Es .+\.", first) is not None, second) == (True, "17")
    assert run(*TRANSLATE, "--bare", stdin=" The dog sleeps. \n").out == "Der Hund schläft.\n"
