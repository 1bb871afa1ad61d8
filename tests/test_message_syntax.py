"""The syntax inside a message, with stand-ins for the translator, and outside parsers as judges."""

import re
import subprocess

import pytest
from docutils.core import publish_doctree
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.messageformat import MessageFormat

from leca.documents.formats.messages import (
    Message,
    compared,
    example_count,
    has_prose,
    plural_counts,
    syntax_of,
)
from leca.engine.masking import Masked, Masking
from leca.engine.segment import Segment
from leca.errors import LecaError
from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Request
from tests.documents import PO_HEADER, joined, one_of, within
from tests.localising import Model, leca, needs

EN_DE = ("en", "de")


def message(text, format_="json", *flags, target="de", count=None):
    return Message(text, syntax_of(format_, flags), ("en", target), count=count)


def shown(*arguments, **options):
    """What the model sees of each segment."""
    segments = (Segment(Request(s.text), EN_DE) for s in message(*arguments, **options).segments)
    return [Masked(segment, Masking(), ()).request.text for segment in segments]


def loud(text):
    """Upper case for all but what the engine protects."""
    outside = blanked(text, protected_spans(text))
    return "".join(a.upper() if a == b else a for a, b in zip(text, outside, strict=True))


def written(parsed, translate=loud):
    for segment in parsed.segments:
        segment.accept(translate(segment.text))
    assert parsed.is_translated
    return parsed.written()


def faults(source, target, format_="json", *flags, language="de", plural=None):
    found = compared(source, target, syntax_of(format_, flags), ("en", language), plural)
    return [text for _, text in found.faults]


# ICU

FILES = "You have {n, plural, =0 {no files} one {# file} other {# files}} in {folder}."


def test_each_branch_is_a_whole_sentence_with_a_fitting_number():
    assert shown(FILES) == [f"You have {n} in QX." for n in ("no files", "1 file", "71 files")]
    assert written(message(FILES)) == (
        "{n, plural, =0 {YOU HAVE NO FILES IN {folder}.} one {YOU HAVE # FILE IN {folder}.} "
        "other {YOU HAVE # FILES IN {folder}.}}"
    )


@pytest.mark.parametrize(
    ("language", "keys", "seen"),
    [
        ("de", "one other", "1 71"),
        ("fr", "one many other", "1 71 71"),
        ("ru", "one few many other", "1 82 57 82"),
        ("ja", "other", "71"),
    ],
)
def test_a_translation_has_the_targets_categories(language, keys, seen):
    text = "{n, plural, one {# dog} other {# dogs}}"
    assert re.findall(r"(\w+) \{", written(message(text, target=language))) == keys.split()
    assert [each.split()[0] for each in shown(text, target=language)] == seen.split()
    assert plural_counts(language) == dict(zip(keys.split(), map(int, seen.split()), strict=True))
    assert example_count(range(200)) == 71


def test_a_singular_without_its_number_is_only_for_one():
    text = "{n, plural, one {One dog} other {# dogs}}"
    russian = MessageFormat(written(message(text, target="ru")), "ru")
    assert [russian.format({"n": n}) for n in (1, 21)] == ["ONE DOG", "21 DOGS"]
    assert written(message(text)) == "{n, plural, one {ONE DOG} other {# DOGS}}"
    # French "one" is then left with 0, and is a singular all the same.
    assert shown(text, target="fr") == ["One dog", "1 dogs", "71 dogs", "71 dogs"]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        (
            "There {n, plural, one {is} other {are}} {n} {n, plural, =1 {dog} other {dogs}}",
            ["There is 1 dog", "There are 71 dogs"],
        ),
        (
            "Your {n, selectordinal, one {#st} two {#nd} few {#rd} other {#th}} visit",
            ["Your 71st visit"],
        ),
        (
            "{n, plural, offset:1 =1 {You} one {You and # other} other {You and # others}} came",
            ["You came", "You and 1 other came", "You and 71 others came"],
        ),
        (
            "{a, plural, one {# cat} other {# cats}} and {b, plural, one {# dog} other {# dogs}}",
            ["1 cat and 1 dog", "1 cat and 71 dogs", "71 cats and 1 dog", "71 cats and 82 dogs"],
        ),
        (
            "{a, plural, one {# cat} other {# cats}} came. {g, select, f {She} other {He}} left.",
            ["1 cat came.", "71 cats came.", "She left.", "He left."],
        ),
        ("{n, plural, one {<b>#</b> hit} other {<b>#</b> hits}}", ["1 hit", "71 hits"]),
        (
            "There {0,choice,0#are no dogs|1#is one dog|1<are {0} dogs}.",
            ["There are no dogs.", "There is one dog.", "There are QX dogs."],
        ),
    ],
)
def test_what_the_model_sees_of_choices(text, seen):
    assert shown(text) == seen
    MessageFormat(written(message(text)), "de")


def test_quoted_signs_and_an_arguments_style_stay():
    text = "{n, plural, other {It''s '{'#'}' on {d, date, ::yMd}}}"
    assert "other {IT''S '{'#'}' ON {d, date, ::yMd}}" in written(message(text))


def icu_messages():
    words = one_of("dog", "The cat.", "it's", "it''s", "{name}", "'{'", "No. #1", "<b>big</b>")

    def choices(inner):
        branch = joined(inner, most=2)
        counted = within(branch, "# …", "… {n}", "…")
        return st.one_of(
            st.builds("{{n, plural, one {{# {}}} other {{{}}}}}".format, branch, counted),
            st.builds("{{m,plural,=0{{{}}} =1{{{}}} other{{# x}}}}".format, branch, branch),
            st.builds("{{g, select, f {{{}}} other {{{}}}}}".format, branch, branch),
        )

    def without_signs(text):
        """ICU and FormatJS differ on a # in a select in a plural."""
        return not re.search("plural.*select.*#", text)

    parts = joined(st.recursive(words, choices, max_leaves=4), most=3)
    return parts.filter(lambda text: re.search("plural|select", text)).filter(without_signs)


@settings(max_examples=150)
@given(text=icu_messages(), language=one_of("de", "fr", "ru"))
def test_icu_prints_what_it_printed_before(text, language):
    assert written(message(text, target=language), str) == text
    new = written(message(text, target=language))
    assert faults(text, new, language=language) == []
    before, after = MessageFormat(text, "en"), MessageFormat(new, language)
    for n, m, g in [(1, 0, "f"), (5, 1, "x"), (2, 7, "f"), (1, 2, "x")]:
        values = {"n": n, "m": m, "g": g, "name": "Rex"}
        assert after.format(values).lower().replace("’", "'") == before.format(values).lower()


@pytest.mark.parametrize(
    "source", ["{n, plural, other {# of {a}}}", "{n, plural, other {#''s {a}}}"]
)
def test_an_apostrophe_in_a_translation_quotes_nothing(source):
    french = "<g1 n=\"{}\">#</g1> d'{{a}} l'eau '"
    new = written(message(source), lambda text: french.format(re.search(r'"(\d+)"', text)[1]))
    printed = MessageFormat(new, "fr").format({"n": 3, "a": "Anne"})
    assert printed.replace("’", "'") == "3 d'Anne l'eau '"


@pytest.mark.parametrize(
    ("source", "format_", "right"),
    [
        ("Of {0}", "properties", "l’eau d’{0}"),
        ("It''s {0}", "properties", "l''eau d''{0}"),
        ("Of {0}", "json", "l'eau d’{0}"),
        ("Of {0}", "po", "l'eau d'{0}"),
    ],
)
def test_apostrophes_without_choices(source, format_, right):
    assert written(message(source, format_), lambda _: "l'eau d'{0}") == right


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{n, plural, one {# dog} other {# dogs}", "plural of n is not well formed"),
        ("{n, plural, other {# dogs}}}", "a } too many"),
        ("{n, select, a {" * 50, "nested more than"),
        (" ".join(f"{{n{i}, plural, one {{a}} other {{b}}}}" for i in range(40)), "more than 200"),
    ],
)
def test_a_broken_or_endless_message_stays(text, cause):
    parsed = message(text)
    assert cause in parsed.cause
    assert (parsed.segments, parsed.is_translated, parsed.written()) == ([], False, text)


@pytest.mark.parametrize("sign", "{}#")
def test_a_stray_sign_in_a_branch_is_refused(sign):
    with pytest.raises(LecaError, match="stray"):
        written(message("{n, plural, other {dogs}}", "po"), lambda text: text + sign)


# Other plurals


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        (
            "{0} No seats|[1,9] A few seats|[10,*] Many seats",
            ["No seats", "A few seats", "Many seats"],
        ),
        ("%{smart_count} photo |||| %{smart_count} photos", ["1 photo", "71 photos"]),
        ("no dogs | one dog | {count} dogs", ["no dogs", "one dog", "71 dogs"]),
        ("{0} dog | {0} dogs", ["1 dog", "71 dogs"]),
        ("{1} :count dog|]1,Inf[ :count dogs", ["1 dog", "71 dogs"]),
        ("Hello {{ name | upper }}, run `a | b`", ["Hello QX, run ZY"]),
    ],
)
def test_each_form_between_bars_is_translated_by_itself(text, seen):
    assert shown(text) == seen
    assert written(message(text)).lower() == text.lower()


@pytest.mark.parametrize(
    ("text", "count", "seen"),
    [
        ("%s has %d file", 1, "QX has 1 file"),
        ("%s new files", 82, "82 new files"),
        ("%(user)s has %(count)s file", 1, "QX has 1 file"),
        ("%s deleted a file", 1, "QX deleted a file"),
        ("One file in %s", 1, "One file in QX"),
        ("%d file on disk 1", 1, "QX file on disk 1"),
    ],
)
def test_a_formats_own_plural_shows_its_count(text, count, seen):
    assert shown(text, "po", count=count) == [seen]
    assert written(message(text, "po", count=count)) == loud(text)


def test_a_count_comes_back_and_keeps_its_order():
    [segment] = message("%s has %d file", "po", count=1).segments
    masked = Masked(Segment(Request(segment.text), EN_DE), Masking(), ())
    assert masked.restored("QX hat 1 Datei", []) == ('%s hat <g1 n="1">%d</g1> Datei', True)
    for wrong in ("1 Datei hat QX", "QX hat eine Datei", "QX hat 11 Dateien"):
        assert not masked.restored(wrong, [])[1]
    both = '<g1 n="1">{h}</g1> hour, <g2 n="1">#</g2> day'
    masked = Masked(Segment(Request(both), EN_DE), Masking(), ())
    assert masked.restored("1 hour, 1 day", []) == (both, True)
    assert not masked.restored("1 hour, a day", [])[1]


# Markup and placeholders


@pytest.mark.parametrize(
    ("format_", "text", "seen"),
    [
        ("json chrome", "Add $2 to the list", "Add QX to the list"),
        ("json", "Move $1 to $2", "Move QX to ZY"),
        ("json", "It costs $5, or $1.50", "It costs $5, or $1.50"),
        ("json", "See $t(place) or @:menu.home, :name", "See QX or ZY, KV"),
        ("json", "No $A_OPEN$invoices$A_CLOSE$ found", "No <b>invoices</b> found"),
        ("json", "Read {startLink}our {n} terms{endLink} now", "Read <b>our 71 terms</b> now"),
        ("json", "From {start_date} to {end_date}", "From QX to ZY"),
        ("yaml", "%{b_start}%{a_start}Log in%{a_end} now%{b_end}!", "<b><i>Log in</i> now</b>!"),
        ("po php-format", "Please %1$slog in%2$s first", "Please <b>log in</b> first"),
        ("po c-format", "Please %sclick here%s now", "Please <b>click here</b> now"),
        ("po c-format", "Wait %dminutes for %s", "Wait QX minutes for ZY"),
        ("po", "Saved %label in %section.", "Saved QX in ZY."),
        ("po", "%#@minutes@ ago, %count% times", "QX ago, 71 times"),
        ("json", "Open [the list](prices) or [us](#a_(b)).", "Open <b>the list</b> or <i>us</i>."),
        (
            "json",
            "Do **not** see [{name}'s *new* page]({url})",
            "Do <b>not</b> see <i>QX's <u>new</u> page</i>",
        ),
        ("json", "2 * 3 * 4 is in `*a*` or snake_case_name", "2 * 3 * 4 is in QX or ZY"),
        ("json", "A [color=green]green [b]key[/b][/color][br]", "A <b>green <i>key</i></b>QX"),
        ("json", "Press [Enter] or [img]a b[/img]", "Press [Enter] or QX"),
        ("json", "A <color=#f00>red</color> {i}old{/i} key", "A <b>red</b> <i>old</i> key"),
        ("po", "Use B<copy> for I<target directory>.", "Use QX for <b>target directory</b>."),
        (
            "po",
            "If I<name> is B<not> set, see B<ls>(1)",
            "If <b>name</b> is <i>not</i> set, see QX",
        ),
        ("po", "Write E<lt> or C<a E<gt> b> here", "Write QX or ZY here"),
        ("po", "Can I<b>go</b> now", "Can I<b>go</b> now"),
        ("po", "Enter the following line::", "Enter the following line"),
        (
            "po",
            "See :ref:`the guide <intro>` and :func:`open` [1]_.",
            "See <b>the guide</b> and QX ZY.",
        ),
        ("po", "Get `the code <https://a.org>`_ of |name|", "Get <b>the code</b> of QX"),
    ],
)
def test_syntax_stays_and_words_stay_inside_their_pair(format_, text, seen):
    assert shown(text, *format_.split()) == [seen]
    assert written(message(text, *format_.split()), str) == text
    new = written(message(text, *format_.split()))
    assert new != text
    assert new.lower() == text.lower()
    assert faults(text, new, *format_.split()) == []


@pytest.mark.parametrize("first", ["%s_backup", "%lubytes", "%sdone"])
def test_a_conversion_before_letters_keeps_its_order(first):
    source, swapped = f"Move {first} to %d", f"Nach %d mit {first}"
    assert faults(source, swapped, "po", "c-format") == [
        "placeholders without a number have changed places"
    ]
    [segment] = message(source, "po", "c-format").segments
    masked = Masked(Segment(Request(segment.text), EN_DE), Masking(), ())
    assert [each.is_ordered for each in masked.stand_ins] == [True, True]


def test_a_translated_reference_still_finds_its_target():
    new = written(
        message("Read `the safety rules`_ first.", "po"), lambda _: "Lies <g1>die Regeln</g1>."
    )
    tree = publish_doctree(f"{new}\n\n.. _the safety rules: https://example.org")
    [link] = tree.findall(lambda node: node.tagname == "reference")
    assert (link.astext(), link["refuri"]) == ("die Regeln", "https://example.org")


@pytest.mark.parametrize(
    ("source", "plain", "translation", "right"),
    [
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("Pre_ferences", "Preferences", "Einstellungen", "_Einstellungen"),
        ("Close all ta&bs", "Close all tabs", "Alle Tabs schließen", "Alle Ta&bs schließen"),
        ("_Save As…", "Save As…", "Unter … speichern", "Unter … _speichern"),
        ("Show &hidden %s", "Show hidden %s", "%s verbergen", "%s &verbergen"),
        ("&Find && Replace", "Find & Replace", "Suchen & Ersetzen", "&Suchen && Ersetzen"),
        ("~Open", "Open", "Öffnen", "Ö~ffnen"),
        ("&&File", "File", "Datei", "&&Datei"),
        ("&Open...", "Open...", "打开...", "打开(&O)..."),
    ],
)
def test_an_accelerator_is_set_anew(source, plain, translation, right):
    assert written(message(source, "po"), {plain: translation}.get) == right


@needs("msgfmt")
@pytest.mark.parametrize("mark", "&_")
def test_msgfmt_accepts_the_accelerators(tmp_path, mark):
    labels = {"E&xit": "Ende", "Close all ta&bs": "Alle schließen", "&Save As…": "Über…"}
    labels |= {"Cut and &paste": "Schneiden & Kleben", "Pre&ferences:": "设置："}
    german = {source.replace("&", ""): target for source, target in labels.items()}
    entries = (f'\nmsgid "{source.replace("&", mark)}"\nmsgstr ""\n' for source in labels)
    (path := tmp_path / "de.po").write_text(PO_HEADER + "".join(entries), "utf-8")
    assert "5 translated" in leca("translate", path, "-o", path, model=Model(german.get)).err
    flags = ["--check", f"--check-accelerators={mark}", "--use-fuzzy"]
    subprocess.run(["msgfmt", *flags, "-o", tmp_path / "de.mo", path], check=True)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "R&D costs",
            "Q&A",
            "Drag & drop",
            "Use drag&drop",
            "Tom &amp; Jerry",
            "a.org/?a=1&b=2 too",
        ),
        *("Invalid file_name", "Bad user_id", "Set the target to _blank.", "Takes ~5 days"),
    ],
)
def test_other_signs_are_no_accelerators(text):
    assert [segment.text for segment in message(text, "po").segments] == [text]


def test_values_that_are_no_prose_stay():
    settings_ = ["dd/MM/yyyy", "MMM d, yyyy", "MMMM Do YYYY", "EEE 'at' h:mm a", "yyyyMMdd", "true"]
    settings_ += ["#ffaa00", "en_US", "Ctrl+Shift+Delete", "menu.file_open", "%B %-d", "{a}: {b}"]
    prose = [
        "Add",
        "All",
        "Mass",
        "a day",
        "True",
        "yes",
        "mm or inch",
        "Summer",
        "Add a dd",
        "H" + "m" * 60 + "ph",
    ]
    has = [text for text in settings_ + prose if has_prose(text, syntax_of("json"), EN_DE)]
    assert has == prose
    assert faults("MMM d, yyyy", "d. MMM yyyy") == []


SOUP = joined(
    one_of(
        *(
            "dog",
            " ",
            "'",
            "''",
            "{",
            "}",
            "#",
            "|",
            "&",
            "_",
            "*",
            "`",
            "[",
            "](a)",
            "[b]",
            "[/b]",
        ),
        *(
            "B<",
            ">",
            "$1",
            "%s",
            "%d",
            "{n}",
            "::",
            "{n, plural, one {",
            "} other {",
            "}}",
            "\U000f0000",
        ),
        *("<g1>", '<g1 n="1">', "</g1>", "<x1/>", "{a_start}", "{a_end}", "\0", "\n"),
    ),
    "",
    most=12,
)


@settings(max_examples=300)
@given(text=SOUP, other=SOUP, format_=one_of("po", "json", "properties"), count=one_of(None, 1))
def test_any_text_is_parsed_and_comes_back(text, other, format_, count):
    parsed = message(text, format_, count=count)
    for segment in parsed.segments:
        segment.accept(segment.text)
    assert parsed.written() == text
    faults(text, other, format_)
    if not parsed.cause and "plural" not in text and not re.search("[&_'`]", text):
        new = written(message(text, format_, count=count), lambda t: t.replace("dog", "cat"))
        assert new.replace("cat", "dog") == text


# Checking

DOGS = "{n, plural, one {# dog of {a}} other {# dogs of {a}}}"


@pytest.mark.parametrize(
    ("source", "target", "language", "found"),
    [
        (DOGS, "{n, plural, one {Ein Hund} other {{n} Hunde}} von {a}", "de", []),
        (DOGS, "{n, plural, =1 {# chien} other {# chiens}} de {a}", "fr", []),
        (DOGS, "{a}: {n} 犬", "ja", []),
        (DOGS, "{a}: {n} Hunde", "de", ["the plural forms of n are missing"]),
        (DOGS, "{n, plural, one {# Hund} other {# Hunde von {a}}}", "de", ["{a} is missing"]),
        (DOGS, "{n, plural, one {Hund} other {Hunde}} {a}", "de", ["{n} is missing"]),
        (
            DOGS,
            "{n, plural, one {# a} other {# b} {a}",
            "de",
            ["its ICU plural of n is not well formed"],
        ),
        (
            *(DOGS, "{n, plural, one {# a} few {# b} other {# c}} {a}", "ru"),
            ["the plural form 'many' of n is missing"],
        ),
        (
            *(DOGS, "{n, plural, eins {# a} other {# b}} {a}", "de"),
            ["'eins' is no plural category", "the plural form 'one' of n is missing"],
        ),
        (
            *("{g, select, male {He} other {She}}", "{g, select, Mann {Er} other {Sie}}", "de"),
            ["the branch 'male' of g is missing"],
        ),
        ("{n} dog | {n} dogs", "ein Hund | {n} Hunde", "de", []),
        (
            "{n} dog | {n} dogs",
            "{n} Hunde",
            "de",
            ["it has 1 of the source's 2 forms between bars"],
        ),
        ("Hi %<name>s", "Hallo %<name>s", "de", []),
        ("Show <n> lines", "<n> Zeilen zeigen", "de", []),
        ("Hi %<name>s", "Hallo", "de", ["%<name>s is missing"]),
        ("Add $1", "1 Dollar dazu", "de", ["$1 is missing"]),
        (
            "Hi $USER$",
            "Hallo $NUTZER$",
            "de",
            ["$USER$ is missing", "$NUTZER$ is not in the source"],
        ),
        ("[a](x) *b*", "[a](y) b", "de", ["](x) is missing", "](y) is not in the source"]),
    ],
)
def test_what_a_translation_did_to_the_syntax(source, target, language, found):
    assert faults(source, target, language=language) == found


def test_java_would_drop_a_lone_apostrophe():
    targets = ("L'objet {0}", "L''objet {0}", "L’objet {0}")
    assert [len(faults("The {0}", each, "properties")) for each in targets] == [1, 0, 0]
    assert faults("The object", "L'objet", "properties") == []


def test_the_checks_of_meaning_get_whole_sentences():
    target = "{n, plural, =0 {Sie haben nichts} other {Sie haben # Dateien}} in {folder}."
    assert [each[:2] for each in compared(FILES, target, syntax_of("po"), EN_DE).sentences] == [
        ("You have no files in {folder}.", "Sie haben nichts in {folder}."),
        ("You have {n} files in {folder}.", "Sie haben {n} Dateien in {folder}."),
    ]
    found = compared("Pre_ferences", "_Einstellungen", syntax_of("po"), EN_DE)
    assert found.sentences == [("Preferences", "Einstellungen", None)]
