"""A warning reaches whoever reviews the translation, and `leca check` finds the same faults."""

import json
import shutil
import subprocess

import pytest
from lxml import etree

from leca.documents.formats.bilingual import Pair
from leca.documents.formats.po import Po
from leca.documents.formats.po_entries import PoFile
from leca.documents.formats.xliff import Xliff
from leca.evaluation.findings import findings_in
from leca.terms.glossary import Glossary
from tests.commands import run
from tests.test_server import translate
from tests.toy import write_lines

TRANSLATE = ("leca", "translate", "--model", "bundled")
SPANISH = "El perro está en la casa y no quiere salir."
MESSAGE = "a sentence looks like Spanish, and stays as it is"
EN_DE = ("en", "de")


def test_lines_give_it_with_their_number_and_in_json(tmp_path):
    done = run(*TRANSLATE, write_lines(tmp_path / "a", ["The dog sleeps.", SPANISH]), "--json")
    found = [json.loads(line)["warnings"] for line in done.out.splitlines()]
    assert found == [[], [{"kind": "other-language", "message": MESSAGE}]]
    assert done.err.splitlines()[-2:] == [
        f"{tmp_path / 'a'}:2: warning: {MESSAGE}",
        "1 warning, in 2 lines",
    ]


def test_a_catalogue_gets_a_comment(tmp_path):
    rows = [
        'msgid "The dog sleeps."',
        'msgstr ""',
        "",
        "#: a.c:1",
        f'msgid "{SPANISH}"',
        'msgstr ""',
    ]
    done = run(*TRANSLATE, write_lines(tmp_path / "a.po", rows))
    assert f'\n\n# LeCA: {MESSAGE}\n#: a.c:1\n#, fuzzy\nmsgid "{SPANISH}"' in done.out
    assert done.out.count("# LeCA") == 1
    warning, summary = done.err.splitlines()[-2:]
    assert ("a.po:5: warning: " in warning, warning.endswith(MESSAGE)) == (True, True)
    assert summary.endswith(
        "2 messages: 0 kept, 1 translated, 0 left, 1 left as in the source; 1 warning"
    )


def test_comments_stay_with_their_message_and_are_not_repeated():
    content = (
        'msgid "One"\nmsgstr ""\n"Eins"\nmsgctxt "menu"\nmsgid "Two"\nmsgstr ""\n\n'
        '#~ msgid "Old"\n#~ msgstr "Alt"\n# LeCA: look\n#, c-format\nmsgid "Three"\nmsgstr ""\n'
    )
    written = Po(PoFile(content, "a.po"), EN_DE).translated(["Zwei", "Drei"], [["a\nb"], ["look"]])
    assert '"Eins"\n# LeCA: a b\n#, fuzzy\nmsgctxt "menu"' in written
    assert '"Alt"\n# LeCA: look\n#, fuzzy, c-format\n' in written
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-o", "/dev/null", "-"], input=written.encode(), check=True)


@pytest.mark.parametrize(
    ("content", "order"),
    [
        (
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file><body>'
            '<trans-unit id="1"><source>Hi</source><note>Own</note></trans-unit>'
            "</body></file></xliff>",
            ["source", "target", "note", "note", "note"],
        ),
        (
            '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0"><file>'
            '<unit id="1"><segment><source>Hi</source></segment></unit></file></xliff>',
            ["notes", "note", "note", "segment", "source", "target"],
        ),
    ],
)
def test_xliff_gets_notes_where_its_schema_has_them(content, order):
    written = Xliff(content.encode(), EN_DE, "a.xlf").translated(["Hallo"], [["a < b", "c"]])
    [unit] = etree.fromstring(written).xpath("//*[@id='1']")
    assert [etree.QName(each).localname for each in unit.iterdescendants()] == order
    assert [note.text for note in unit.iter("{*}note")][-2:] == ["a < b", "c"]


def test_the_server_gives_it(server):
    answer = translate(server, SPANISH, details=True)
    assert answer["details"]["warnings"] == [{"kind": "other-language", "message": MESSAGE}]
    assert answer["warnings"] == [MESSAGE]


@pytest.mark.parametrize(
    ("source", "target", "kind"),
    [
        ("Do not swallow", "Schlucken", "negation"),
        ("You must <b>not</b> open it.", "Sie müssen es <b>nicht</b> öffnen.", "negation"),
        ("The key is not valid.", "Der Schlüssel ist ungültig.", None),
        ("You must not open it.", "Sie dürfen es nicht öffnen.", None),
        ("We meet at 4:10 PM.", "Wir treffen uns um 16:22.", "number"),
        ("It has 500 square feet.", "Es hat 500 Quadratmeter.", "number"),
        ("Wait twenty-one days.", "Warte zweiundzwanzig Tage.", "number"),
        ("A big house.", "Ein groβes Haus.", "foreign-letter"),
        ("Uploaded yesterday", "Uploaded yesterday", "untranslated"),
        ("Pull request", "Pull request", None),
    ],
)
def test_the_checker_finds_what_needs_no_model(source, target, kind):
    glossary = Glossary.of({"pull request": "pull request"})
    found = findings_in(Pair(1, source, target), EN_DE, glossary)
    assert [finding.kind for finding in found] == [kind] * bool(kind)
