"""Documents through `leca translate`, `leca check` and `leca prepare`."""

import json
import shutil
import subprocess
import sys

import docx
import pytest

from tests.commands import ROOT, refusal, run
from tests.documents import PO_HEADER, see_markdown, xliff_1, xliff_2

TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: kennel\n"
"PO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#, c-format
msgid "%s has %d dog.\n"
msgid_plural "%s has %d dogs.\n"
msgstr[0] ""
msgstr[1] ""

#, python-brace-format
msgid "Open the door, {name}."
msgstr ""

msgid "{n, plural, one {# dog} other {# dogs}}"
msgstr ""
"""


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def glossary(tmp_path_factory):
    rows = [
        *("en,de,status", "dog,Köter,preferred", "dog,Töle,forbidden", "review,überprüfen,"),
        *("input field,Eingabefeld,", "issue,Problem,", "source,Quelle,", "you,Sie,"),
        *("report,Bericht,", "target,Übersetzungstext,", "pull,ziehen,", "trigger,Auslösung,"),
    ]
    return written(tmp_path_factory.mktemp("glossary") / "terms.csv", "\n".join(rows))


@pytest.fixture(scope="module")
def catalogue(glossary):
    template, output = written(glossary.parent / "a.pot", TEMPLATE), glossary.parent / "de.po"
    done = run(
        "leca", "translate", template, "-o", output, "--model", "bundled", "--glossary", glossary
    )
    assert f"{template}: 3 messages: 0 kept, 3 translated" in done.err
    assert "4 of 4 terms applied" in done.err
    return output


def test_a_template_becomes_a_catalogue_that_passes_our_check(catalogue, glossary):
    assert catalogue.read_text(encoding="utf-8").count("\n#, fuzzy") == 3
    assert (
        "0 findings in 4 translations"
        in run("leca", "check", catalogue, "--glossary", glossary).err
    )


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
def test_gettext_accepts_the_catalogue(catalogue):
    command = ["msgfmt", "--check", "--use-fuzzy", "--statistics", "-o", "-", catalogue]
    done = subprocess.run(command, capture_output=True, check=True, env={"LC_ALL": "C"})
    assert b"3 fuzzy translations." in done.stderr


def test_markdown_from_a_pipe_keeps_its_structure():
    page = "# The house\n\n- The **old** dog sleeps in [the garden](/garden).\n- Run `ls -l` now.\n"
    done = run("leca", "translate", "--input-format", "markdown", "--model", "bundled", stdin=page)
    structure, text = see_markdown(done.out.encode())
    assert sorted(structure) == sorted(see_markdown(page.encode())[0])
    assert "Hund" in text and "ls -l" in text


def test_a_word_document_opens_again(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "The house is big."
    document.add_paragraph(style="List Bullet").add_run("I see the dog.").bold = True
    document.save(tmp_path / "a.DOCX")
    run("leca", "translate", tmp_path / "a.DOCX", "-o", tmp_path / "b.docx", "--model", "bundled")
    new = docx.Document(tmp_path / "b.docx")
    assert "Haus" in new.sections[0].header.paragraphs[0].text
    assert new.paragraphs[0].style.name == "List Bullet"
    assert "Hund" in "".join(each.text for each in new.paragraphs[0].runs if each.bold)


def test_a_label_before_a_placeholder_is_not_dropped(en_de):
    for result in en_de.translate(["Allowed %s", "version <x1/>"]):
        assert len(result.text.split()) > 1


def test_an_unknown_format_is_refused(tmp_path):
    path = written(tmp_path / "en.ftl", "title = The dog\n")
    assert "--input-format" in refusal("leca", "translate", path, "--model", "bundled")


#: A source, its translation, and what is wrong with it.
CHECKED = [
    ("Feed the dogs.", "Gib den Kötern Futter.", []),
    ("Feed the dog.", "Füttere den Hund.", ["'dog' is not translated as 'Köter'"]),
    ("The dog is a dog.", "Der Köter ist wie Tölen.", ["'Tölen' is forbidden"]),
    ("Waiting for review", "Überprüfung steht aus", []),
    ("The input field", "Das Eingabe- und Suchfeld", []),
    ("Thank you, we issue the open-source key.", "Danke, wir vergeben den freien Schlüssel.", []),
    ("Report abuse", "Missbrauch melden", []),
    ("Please report it.", "Bitte melde es.", []),
    ("Report must be sent", "Er muss gesendet werden", ["'Report' is not translated as 'Bericht'"]),
    ("The target language", "Die Übersetzungssprache", []),
    (
        "No target",
        "Keine Übersetzungssprache",
        ["'target' is not translated as 'Übersetzungstext'"],
    ),
    ("The issue tracker's pull branch", "Der Pull-Branch des Issue-Trackers", []),
    ("Use pull/merge requests", "Nutze Pull- oder Merge-Requests", []),
    ("Pull the changes", "Pull die Änderungen", ["'Pull' is not translated as 'ziehen'"]),
    ("Target-language files", "Dateien in der Übersetzungssprache", []),
    ("That triggers it.", "Das löst es aus.", []),
    ("Events to trigger", "Auszulösende Ereignisse", []),
    ("See <a href='/dog'>{dog}</a>", "Siehe <a href='/dog'>{dog}</a>", []),
    ("Hello {name}", "Hallo {Name}", ["{name} is missing", "{Name} is not in the source"]),
    ("%s has %d", "%2$d hat %1$s", []),
    ("%s has %d", "%d hat %s", ["placeholders without a number have changed places"]),
    ("A <b>big</b> one", "Ein <b>großer", ["</b> is missing"]),
    ("Read <file>", "Lies <Datei>", []),
    ("1,000.5 m at 3 pm", "1.000,5 m um 15 Uhr", []),
    (
        "It costs 10000.",
        "Es kostet 1000.",
        ["the number 10000 is missing; the translation has 1000"],
    ),
    ("Stop.", "", ["the translation is empty"]),
]


def test_check_reports_each_fault_with_its_line(tmp_path, glossary):
    files = [written(tmp_path / f"{i}", "".join(f"{row[i]}\n" for row in CHECKED)) for i in (0, 1)]
    done = run("leca", "check", *files, "-t", "de", "--glossary", glossary, status=1)
    assert done.out.splitlines() == [
        f"{files[1]}:{line}: {fault}" for line, row in enumerate(CHECKED, 1) for fault in row[2]
    ]
    assert "with -t" in refusal("leca", "check", *files)
    assert "name its translation too" in refusal("leca", "check", files[0])


TMX = """<tmx version="1.4"><body>
<tu><tuv xml:lang="EN-US"><seg>Feed <ph x="1">%s</ph>
  now</seg></tuv><tuv xml:lang="fr"><seg>Nourris</seg></tuv>
<tuv xml:lang="de-DE"><seg>Füttere <ph x="1">{0}</ph></seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv></tu></body></tmx>"""
PLURALS = """
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "Eine Datei"
msgstr[1] "Viele Dateien"

#, fuzzy
msgid "Draft"
msgstr "Entwurf"

msgid "Not yet"
msgstr ""
"""
UNITS = """<trans-unit id="1"><source>A <g id="b">big</g> <x id="n"/></source>
<target>Ein <g id="b">großer</g></target></trans-unit>"""


@pytest.mark.parametrize(
    ("name", "content", "line", "message"),
    [
        ("a.po", PO_HEADER + PLURALS, 17, "%d is missing"),
        ("a.xlf", xliff_1(UNITS), 4, "<x2/> is missing"),
        ("a.tmx", TMX, 4, "%s is missing"),
        (
            "b.xlf",
            xliff_2("<unit><segment><source>7</source><target>8</target></segment></unit>"),
            2,
            "the number 7 is missing; the translation has 8",
        ),
    ],
    ids=["po", "xliff 1", "tmx", "xliff 2"],
)
def test_check_reads_bilingual_files(tmp_path, name, content, line, message):
    path = written(tmp_path / name, content)
    done = run("leca", "check", path, "--json", "-s", "en", "-t", "de", status=1)
    findings = [json.loads(row) for row in done.out.splitlines()]
    assert {finding["line"] for finding in findings} == {line}
    assert findings[0]["message"] == message


def test_check_pairs_json_by_key_and_needs_no_torch(tmp_path):
    source = written(tmp_path / "en.json", '{"a": {"b": "Hi {{you}}"}, "c": "Bye"}')
    target = written(tmp_path / "de.json", '{"c": "Tschüss",\n"a": {"b": "Hallo"}}')
    code = "import sys; sys.modules['torch'] = None; from leca.cli import main; main()"
    command = [sys.executable, "-c", code, "check", source, target, "-t", "de"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, f"{target}:2: {{{{you}}}} is missing\n")


def test_prepare_reads_memories_as_it_reads_their_lines(tmp_path):
    contents = {"a.tmx": TMX, "a.po": PO_HEADER + PLURALS, "a.xlf": xliff_1(UNITS * 2)}
    memories = [written(tmp_path / name, content) for name, content in contents.items()]
    written(tmp_path / "a.en", "Feed %s now\n%d file\n%d files\nA <g1>big</g1> <x2/>\n")
    written(tmp_path / "a.de", "Füttere {0}\nEine Datei\nViele Dateien\nEin <g1>großer</g1>\n")
    command = ["leca", "prepare", "--like", "bundled", "--workers", 1, "-o"]
    done = run(*command, tmp_path / "data", "--train", *memories, "--valid", tmp_path / "a")
    assert "a.po: left out 1 translation marked for review" in done.err
    for side in ("en", "de"):
        train, valid = (tmp_path / f"data/{split}.en-de.{side}.bin" for split in ("train", "valid"))
        assert train.read_bytes() == valid.read_bytes()
    run(*command, tmp_path / "short", "--train", *memories, "--max-words", 2)
    dropped = (tmp_path / "short/dropped.tsv").read_text(encoding="utf-8").splitlines()
    assert dropped == [f"{memories[i]}:4\tover 2 words" for i in (0, 2)]
    backwards = ["-s", "de", "-t", "en", "--train", memories[1], "-o", tmp_path / "backwards"]
    assert "its target language is de, not en" in refusal("leca", "prepare", *backwards)
    message = refusal(*command, tmp_path / "fr", "--train", written(memories[0], "<tmx/>"))
    assert "has no unit in both en and de" in message
