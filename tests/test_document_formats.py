"""Each format, with stand-ins for the translator."""

import io
import json
import re
import zipfile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leca.errors import LecaError
from tests.documents import (
    FORMATS,
    PO_HEADER,
    each_stretch,
    field,
    joined,
    mirrored,
    one_of,
    opened,
    run,
    shouted,
    translated,
    word_document,
    xliff_1,
    xliff_2,
)

each_format = pytest.mark.parametrize("extension", FORMATS)
few = settings(max_examples=30)
HOSTILE = joined(
    one_of(
        *("<script>", "</p>", "<!--", "]]>", "&amp;", "&", '"', "'", "\\", "\\n", '" onclick="'),
        *("*", "**", "_", "`", "~~", "[a](b)", "[ref]", "!", "(", ":", "# ", " #", "- ", "1. "),
        *("> ", "===", "<g9>", "</w:t>", 'msgid "', "x", "ü"),
    ),
    "",
).map(str.strip)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


def drawn(data, extension):
    content = data.draw(FORMATS[extension][0])
    return content if isinstance(content, bytes) else content.encode()


def squeezed(text):
    return "".join(text.split())


@each_format
@few
@given(data=st.data())
def test_a_document_comes_back_the_same(folder, extension, data):
    content, see = drawn(data, extension), FORMATS[extension][1]
    same, notes = translated(folder / f"a.{extension}", content, str)
    assert not notes
    assert see(same) == see(content)
    if extension not in ("po", "xlf"):  # These two gain a copy of each source.
        assert same == content
    # Text that has not changed is not written anew, so change it a little too.
    loud, notes = translated(folder / f"a.{extension}", content, shouted)
    (structure, text), (new_structure, new_text) = see(content), see(loud)
    assert (new_structure, notes) == (structure, [])
    assert squeezed(new_text).lower() == squeezed(text).lower()


@each_format
@few
@given(data=st.data(), hostile=HOSTILE)
def test_hostile_text_stays_text(folder, extension, data, hostile):
    content, see, path = drawn(data, extension), FORMATS[extension][1], folder / f"a.{extension}"
    tame, _ = translated(path, content, each_stretch(lambda _: "§"))
    wild, notes = translated(path, content, each_stretch(lambda _: hostile))
    (structure, text), (wild_structure, wild_text) = see(tame), see(wild)
    assert wild_structure == structure == see(content)[0]
    assert (squeezed(wild_text), notes) == (squeezed(text.replace("§", hostile)), [])


@pytest.mark.parametrize("extension", ["xlf", "html", "md", "docx", "lines"])
@few
@given(data=st.data())
def test_markup_may_move(folder, extension, data):
    content, see = drawn(data, extension), FORMATS[extension][1]
    moved, _ = translated(folder / f"a.{extension}", content, mirrored)
    before, after = (sorted(str(each[-2:]) for each in see(c)[0]) for c in (content, moved))
    assert after == before


def texts(path, content):
    return [segment.text for segment in opened(path, content)[1].segments]


@pytest.mark.parametrize(
    ("translation", "cause"),
    [
        ("a <g1>b</g1> c", "lost or repeated"),
        ("<g1>a</g1> <g1>b</g1> <g2>c</g2>", "lost or repeated"),
        ("<g1>a <g2>b</g1> c</g2>", "not well nested"),
        ("<g1>a</g1> \x01 <g2>c</g2>", "stray"),
        (" ", "empty"),
        ("<g1></g1> <g2></g2>", "only markup"),
        (LecaError("too long"), "too long"),
    ],
)
def test_a_translation_that_would_do_damage_is_reported(folder, translation, cause):
    page = "<h1>\n</h1><p>\nA <b>big</b> and <i>old</i> dog"
    new, [note] = translated(folder / "a.html", page, lambda _: translation)
    assert (new.decode(), note.line) == (page, 3)
    assert cause in note.cause


def test_html_gives_its_words_and_no_code(folder):
    page = """<html lang=en><meta name=description content="About dogs"><style>p {}</style>
    <p><b>Click <a href=/ title=Home>here
    now</a> to run <code>ls</code>.</b><br>Next <i class=icon></i>line
    <p translate=no>Kept<p>Hello {{ user|default:"you" }}!{% if a > b %}Yes{% endif %}
    <input type=submit value=Send><input name=do type=submit value=save>
    <img alt="{% translate "A dog" %}"><?php echo $dog->name ?>"""
    assert texts(folder / "a.html", page) == [
        *("About dogs", "Home", "Send", "Click <g1>here now</g1> to run <x2/>."),
        *("Next <x1/>line", "Hello <x1/>!", "Yes"),
    ]
    new, _ = translated(folder / "a.html", page, shouted)
    assert b'<html lang="de">' in new
    assert b'HELLO {{ user|default:"you" }}!{% if a > b %}YES' in new


@pytest.mark.parametrize(
    ("head", "encoding", "written"),
    [
        ("<meta charset=windows-1252>é", "cp1252", "ü&#20013;"),
        ("<!doctype html>", "ascii", "&#252;&#20013;"),
        ("\ufeff<!doctype html>", "utf-16-le", "ü中"),
        ("", "utf-8", "ü中"),
    ],
)
def test_a_page_keeps_its_encoding(folder, head, encoding, written):
    page = f"{head}<p>dog".encode(encoding)
    new, _ = translated(folder / "a.html", page, lambda text: text.replace("dog", "ü中"))
    assert new == f"{head}<p>{written}".encode(encoding)


def test_markdown_gives_its_words_and_keeps_what_generators_read(folder):
    page = (
        "---\ntitle: Dogs\n---\n# Dogs {#top}\n\n> [!NOTE]\n> Feed the\n> _old_ dog[^1] at "
        "https://a.org/__a__.py or [home].\n\n!!! tip\n    Use {{ a_b | c }} and $x$.\n\n"
        "- [ ] Walk\n\n      code\n\n[home]: /\n[^1]: Rex\n"
    )
    assert texts(folder / "a.md", page) == [
        *("Dogs", "Feed the <g1>old</g1> dog<x2/> at <x3/> or <g4>home</g4>."),
        *("Use <x1/> and <x2/>.", "Walk", "Rex"),
    ]
    new, _ = translated(folder / "a.md", page, lambda t: shouted(t.replace("</g1> ", "</g1>")))
    assert new.decode() == (
        "---\ntitle: Dogs\n---\n# DOGS {#top}\n\n> [!NOTE]\n> FEED THE <em>OLD</em>DOG[^1] AT "
        "https://a.org/__a__.py OR [HOME][home].\n\n!!! tip\n    USE {{ a_b | c }} AND $x$.\n\n"
        "- [ ] WALK\n\n      code\n\n[home]: /\n[^1]: REX\n"
    )


def test_a_reference_that_keeps_its_text_needs_no_label(folder):
    new, _ = translated(folder / "a.md", "See [A][] or [b].\n\n[a]: /a\n[b]: /b\n", shouted)
    assert new.startswith(b"SEE [A][] OR [B][b].")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_table_may_follow_a_paragraph_at_once(folder, end):
    page = f"Tür{end}a | b{end}:--|--{end}c | d{end}{end}" * 2
    assert translated(folder / "a.md", page, shouted)[0].decode() == page.upper()


def test_a_link_keeps_its_brackets_around_an_address(folder):
    new, _ = translated(folder / "a.md", "[[see https://a.org/b[0]]](/c)", shouted)
    assert new == rb"[\[SEE https://a.org/b[0]\]](/c)"


def test_a_number_is_escaped_only_where_it_would_start_a_list(folder):
    new, _ = translated(folder / "a.md", "# dog\ndog", lambda _: "1. Hund")
    assert new == b"# 1. Hund\n1\\. Hund"


def test_a_bar_does_not_part_a_cell(folder):
    new, _ = translated(folder / "a.md", "| dog |\n|---|\n", lambda _: "a | b")
    assert new == b"| a \\| b |\n|---|\n"


def test_json_keeps_metadata_references_and_icu_syntax(folder):
    messages = {
        "@@locale": "en",
        "hello": {"message": "Hello $USER$", "description": "A greeting"},
        "@bye": {"description": "A farewell"},
        "bye": "See $t(place) at {time}",
        "page": {"title": "Dogs", "description": "All dogs"},
        "dogs": "{n, plural, one {# dog} other {# dogs}}",
    }
    new, notes = translated(
        folder / "a.arb", json.dumps(messages, indent=1), lambda text: text.replace("l", "r")
    )
    assert json.loads(new) == messages | {
        "@@locale": "de",
        "hello": {"message": "Herro $USER$", "description": "A greeting"},
        "page": {"title": "Dogs", "description": "Arr dogs"},
    }
    assert not notes


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_po_keeps_translations_and_marks_new_ones(folder, end):
    before = """
#, fuzzy
msgid "cat"
msgstr "Katze"

#: a.c:1
#, c-format
msgid "%d dog\\n"
msgid_plural "%d dogs\\n"
msgstr[0] ""
msgstr[1] ""

#. A verb
msgctxt "menu"
msgid "Open\\nit"
msgstr ""

#, c-format
msgid "%d percent"
msgstr ""

msgid "\\033[1mbold"
msgstr ""
"""
    after = (
        before.replace("#, c-format", "#, fuzzy, c-format", 1)
        .replace('[0] ""', '[0] "%d Hund\\n"')
        .replace('[1] ""', '[1] "%d Hunde\\n"')
        .replace("msgctxt", "#, fuzzy\nmsgctxt")
        .replace('it"\nmsgstr ""', 'it"\nmsgstr ""\n"Öffne\\n"\n"es"')
    )
    german = {"Open\nit": "Öffne\nes", "%d percent": "%d %"}
    content = (PO_HEADER + before).replace("\n", end)
    new, notes = translated(
        folder / "a.po",
        content,
        lambda text: german.get(text, text.replace("dogs", "Hunde").replace("dog", "Hund")),
    )
    assert new.decode() == (PO_HEADER + after).replace("\n", end)
    assert sorted(note.text for note in notes) == ["%d percent", "\\033[1mbold"]


def test_po_follows_the_catalogues_plural_rule_and_encoding(folder):
    header = PO_HEADER.replace("2; plural=(n != 1)", "3; plural=n==0 ? 0 : n==1 ? 1 : 2")
    content = f'{header}\nmsgid "café"\nmsgid_plural "cafés"\nmsgstr[0] ""\n'
    new, _ = translated(
        folder / "a.po", content.replace("UTF-8", "latin1").encode("latin1"), shouted
    )
    assert new.decode().startswith(header)
    assert new.decode().endswith('[0] "CAFÉS"\nmsgstr[1] "CAFÉ"\nmsgstr[2] "CAFÉS"\n')


def test_xliff_keeps_translations_and_marks_new_ones(folder):
    units = """<trans-unit id="1"><source>dog</source><target>Hund</target></trans-unit>
    <group translate="no"><trans-unit id="2"><source>Rex</source></trans-unit></group>
    <trans-unit id="3"><source>cat</source><target state="new">cat</target></trans-unit>
    <trans-unit id="4"><source>A. B.</source><seg-source><mrk mtype="seg" mid="1">One.</mrk> \
<mrk mtype="seg" mid="2">Two.</mrk></seg-source><note>Note</note></trans-unit>
    <trans-unit id="5"><source>A <x id="START_BOLD_TEXT"/>big<x id="CLOSE_BOLD_TEXT"/>
      dog</source></trans-unit>"""
    assert texts(folder / "a.xlf", xliff_1(units)) == ["cat", "One.", "Two.", "A <g1>big</g1> dog"]
    new = translated(folder / "a.xlf", xliff_1(units), shouted)[0].decode()
    target = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
    assert new.count(target) == 3
    assert "<target>Hund</target>" in new
    assert f'</seg-source>{target}<mrk mtype="seg" mid="1">ONE.</mrk> <mrk' in new

    content = xliff_2('<unit id="1"><segment><source>dog</source></segment></unit>')
    new = translated(folder / "a.xlf", content.replace('trgLang="de"', ""), shouted)[0].decode()
    assert 'trgLang="de"' in new
    assert 'subState="leca:needs-review"><source>dog</source><target>DOG</target>' in new


def test_a_file_in_the_sources_language_is_a_template(folder):
    units = '<trans-unit id="1" approved="yes"><source>dog</source><target>{}</target></trans-unit>'
    header = PO_HEADER.replace(": de", ": en_US").replace("2; plural=(n != 1)", "1; plural=0")
    for name, template, marks in [
        ("a.xlf", xliff_1(units).replace('"de"', '"en"'), ['="de"', 'id="1"><', '">DOG<']),
        ("a.po", header + 'msgid "dog"\nmsgstr "{}"', [": de", "(n != 1)", 'msgstr "DOG"']),
    ]:
        new = translated(folder / name, template.format("dog"), shouted)[0].decode()
        assert [mark for mark in marks if mark in new] == marks
        with pytest.raises(LecaError, match="its target language is en"):
            opened(folder / name, template.format("Hund"))


def test_a_template_loses_no_translation(folder):
    unit = "<trans-unit><source>{}</source><target>{}</target></trans-unit>"
    message, rows = 'msgid "{}"\nmsgstr "{}"\n', [("cat", "cat"), ("dog", "Hund")]
    for name, content in [
        ("a.xlf", xliff_1("".join(unit.format(*row) for row in rows)).replace('"de"', '"en"')),
        ("a.po", PO_HEADER.replace(": de", ": en") + "".join(message.format(*r) for r in rows)),
    ]:
        new, [note] = translated(folder / name, content, shouted)
        assert b"CAT" in new and b"Hund" in new and note.text == "dog"


def test_word_formatting_follows_its_words(folder):
    runs = [run("The "), run("bi", "<w:b/>"), "<w:proofErr/>", run("g", "<w:b/><w:noProof/>")]
    runs += [run(" dog is on page "), field("PAGE", run("1"))]
    content = word_document(f"<w:p>{''.join(runs)}</w:p>")
    assert texts(folder / "a.docx", content) == ["The <g1>big</g1> dog is on page <x2/>"]
    new, _ = translated(folder / "a.docx", content, lambda _: "Auf <x2/> ist der <g1>große</g1>.")
    [paragraph] = docx.Document(io.BytesIO(new)).paragraphs
    assert paragraph.text == "Auf 1 ist der große."
    assert [each.text for each in paragraph.runs if each.bold] == ["große"]


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


ENTITY = '<!DOCTYPE a [<!ENTITY e "dog">]>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.po", 'msgid "dog\nmsgstr ""', "a.po:1: is not a PO file"),
        ("a.po", 'msgid "a"\nmsgstr ""\nmsgid "b"', "a.po:3: is not a whole PO file"),
        ("a.po", 'msgstr "a"', "a.po:1: is not a whole PO file: a message lacks its msgid"),
        ("a.po", PO_HEADER, "has no messages"),
        ("a.po", PO_HEADER.replace(": de", ": fr") + 'msgid "a"\nmsgstr ""', "is fr, not de"),
        ("a.xlf", xliff_1("").replace('"en"', '"ja"'), "source language is ja, not en"),
        ("a.xlf", xliff_1("<a>"), "a.xlf:3: is not whole XML"),
        ("a.xlf", ENTITY + xliff_2("&e;"), "declares XML entities"),
        ("a.xlf", "<tmx/>", "but no XLIFF"),
        ("a.json", '{"a": "b"}\n{"a": "c"}', "a.json:2: is not JSON: Extra data; for an object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.md", b"dog\nT\xfcr", "a.md:2: byte 0xFC is not valid UTF-8"),
        ("a.html", "<p>\n<!-- <b>dog</b>", "a.html:2: has a tag, a quotation mark or a comment"),
        ("a.json", '{"a": "b"\n// c\n}', "JSON has no comments"),
        ("a.html", b"GIF\0", "holds a NUL byte"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "is no DOCX file"),
        ("a.docx", zipped("xl/workbook.xml", ""), "no Word document"),
        ("a.docx", zipped("word/document.xml", f"{ENTITY}<a>&e;</a>"), "declares XML entities"),
        ("a.lines", "dog\nR&D <b>", "a.lines:2: is not whole XML"),
        ("a.toml", "a = 'dog'", "a format that LeCA does not translate"),
    ],
    ids=lambda value: "" if len(value) > 40 or isinstance(value, bytes) else None,
)
def test_bad_files_are_refused(folder, name, content, message):
    with pytest.raises(LecaError, match=re.escape(message)):
        opened(folder / name, content)
