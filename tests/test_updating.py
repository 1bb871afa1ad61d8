"""A second release: updating PO files, the memory, and the summary."""

import gettext
import io
import json
import subprocess
import sys
import zipfile

import pytest
from babel.messages.pofile import read_po
from hypothesis import given, settings
from hypothesis import strategies as st

from leca.errors import LecaError
from tests.documents import PO_HEADER, one_of, xliff_1
from tests.localising import Model, leca, needs, read, updated, written

TEMPLATE_HEADER = PO_HEADER.replace("Language: de", "Language: ")


def catalogue(*entries, header=PO_HEADER):
    return "\n".join([header, *(f"{entry}\n" for entry in entries)])


def template(*entries):
    return catalogue(*entries, header=TEMPLATE_HEADER)


def message(source, target="", above=""):
    return f'{above}msgid "{source}"\nmsgstr "{target}"'


def plural(source, *targets):
    rows = (f'\nmsgstr[{form}] "{target}"' for form, target in enumerate(targets))
    return f'msgid "{source}"\nmsgid_plural "{source}s"{"".join(rows)}'


def unit(id_, source, target=""):
    return f'<trans-unit id="{id_}"><source>{source}</source>{target}</trans-unit>'


def seen(content):
    return read_po(io.BytesIO(content.encode()), abort_invalid=True)


def test_a_second_release(tmp_path):
    source = template(
        message("A new dog", above="#: b.c:9\n"),
        message("%d cats", above="#. Counted\n#: b.c:2\n#, c-format\n"),
        *map(message, ("A draft", "Back again", "I doubt it", "It will fail")),
    )
    old = catalogue(
        message("%d cats", "%d Katzen", "# Von Anna\n#: a.c:1\n#, no-wrap\n"),
        message("Gone", "Weg", "# Bitte so lassen\n#: a.c:2\n"),
        message("Never done"),
        message("A draft", "Ein halber Entwurf", "#, fuzzy\n"),
        '#~ msgid "Back again"\n#~ msgstr "Wieder da"',
    )
    new, report = updated(written(tmp_path / "a.pot", source), written(tmp_path / "de.po", old))
    assert new == catalogue(
        message("A new dog", "A NEW DOG", "#: b.c:9\n#, fuzzy\n"),
        message("%d cats", "%d Katzen", "# Von Anna\n#. Counted\n#: b.c:2\n#, no-wrap, c-format\n"),
        message("A draft", "Ein halber Entwurf", "#, fuzzy\n"),
        message("Back again", "Wieder da"),
        message("I doubt it", "I DOUBT IT", "# LeCA: look at it\n#, fuzzy\n"),
        message("It will fail"),
        '# Bitte so lassen\n#~ msgid "Gone"\n#~ msgstr "Weg"',
    )
    counts = "6 messages: 2 kept, 2 translated (1 flagged), 1 left, 1 left fuzzy, 1 removed"
    assert report.endswith(f"a.pot: {counts}; 2 warnings\n")
    assert "'It will fail' is not translated: it failed" in report
    new, _ = updated(tmp_path / "a.pot", tmp_path / "de.po", "--overwrite")
    assert "Katzen" not in new and "%d CATS" in new


def test_a_plural_that_changed_or_lacks_a_form(tmp_path):
    source = written(
        tmp_path / "a.pot", template(plural("%d dog", "", ""), plural("%d cat", "", ""))
    )
    old = catalogue(message("%d dog", "%d Hund"), plural("%d cat", "%d Katze", ""))
    output = written(tmp_path / "de.po", old)
    assert "de.po:20: the plural form 1 is missing" in leca("check", output).out
    assert updated(source, output)[0] == catalogue(
        "# Before: %d Hund\n#, fuzzy\n" + plural("%d dog", "%d DOG", "%d DOGS"),
        "#, fuzzy\n" + plural("%d cat", "%d Katze", "%d CATS"),
    )


@needs("msgmerge")
@pytest.mark.parametrize(
    ("flags", "target", "counts"),
    [
        (["--previous"], "OPEN THE RED DOOR", "1 kept, 1 translated, 0 left\n"),
        ([], "Die Tür öffnen", "1 kept, 0 translated, 0 left, 1 left fuzzy\n"),
    ],
)
def test_a_guess_of_msgmerge_is_translated_anew_or_counted(tmp_path, flags, target, counts):
    old = catalogue(message("Open the door", "Die Tür öffnen"), message("A cat", "Eine Katze"))
    output = written(tmp_path / "de.po", old)
    source = written(tmp_path / "a.pot", template(message("Open the red door"), message("A cat")))
    subprocess.run(["msgmerge", "-q", "-U", *flags, output, source], check=True)
    new, report = updated(output, output)
    assert seen(new)["Open the red door"].string == target and report.endswith(counts)
    assert "Die Tür öffnen" in new
    edited = new.replace(f'msgstr "{target}"', 'msgstr "Die rote Tür öffnen"')
    assert updated(source, written(output, edited))[0] == edited


SOURCES = st.lists(one_of("a dog", "a cat", "a cow", "two\\nlines", 'a \\"hen\\"'), unique=True)
ABOVE = one_of("", "#: a.c:1\n", "#. Note\n#, no-wrap\n", 'msgctxt "menu"\n')


@settings(max_examples=40)
@given(data=st.data())
def test_an_update_alters_no_translation(tmp_path_factory, data):
    def entry(source, target):
        above = data.draw(one_of("", "# Mine\n", "#, fuzzy\n")) if target else ""
        body = data.draw(one_of(message(source, target), plural(source, target, target)))
        is_obsolete = target and data.draw(st.booleans())
        return above + (
            "#~ " + body.replace("\n", "\n#~ ") if is_obsolete else data.draw(ABOVE) + body
        )

    folder, end = tmp_path_factory.mktemp("po"), data.draw(one_of("\n", "\r\n"))
    source = template(*(entry(text, "") for text in ["a pig", *data.draw(SOURCES)]))
    old = catalogue(*(entry(text, f"Alt {text}") for text in data.draw(SOURCES)))
    paths = written(folder / "a.pot", source), written(folder / "de.po", old.replace("\n", end))
    new, _ = updated(*paths)
    before, after = seen(old), seen(new)
    assert [(m.id, m.context) for m in after] == [(m.id, m.context) for m in seen(source)]
    assert all(m.string and all(m.string) for m in after)
    now = {(m.id, m.context): m for m in (*after, *after.obsolete.values())}
    for m in (*list(before)[1:], *before.obsolete.values()):
        if its := now.get((m.id, m.context)):
            assert (its.string, its.fuzzy) == (m.string, m.fuzzy)
        else:  # It has gained or lost its plural.
            assert "# Before: Alt" in new


@needs("msgfmt")
def test_two_releases_of_a_real_package(tmp_path):
    """The translators' catalogue of the first, and the template of the second."""
    for version, name in [("2.3.3", "de/LC_MESSAGES/wtforms.po"), ("3.2.1", "wtforms.pot")]:
        download = ["-m", "pip", "download", "--no-deps", "--retries", "0", f"wtforms=={version}"]
        if subprocess.run(
            [sys.executable, *download], cwd=tmp_path, capture_output=True
        ).returncode:
            pytest.skip("WTForms cannot be downloaded")
        with zipfile.ZipFile(next(tmp_path.glob(f"*-{version}-*.whl"))) as wheel:
            written(tmp_path / name.rpartition("/")[2], wheel.read(f"wtforms/locale/{name}"))
    source, output = tmp_path / "wtforms.pot", tmp_path / "wtforms.po"
    before = {m.id: m.string for m in seen(read(output)) if any(m.string) and not m.fuzzy}
    after = list(seen(updated(source, output, model=Model("Neu: {}".format))[0]))[1:]
    assert [m.id for m in after] == [m.id for m in seen(read(source))][1:]
    assert all(m.string == before[m.id] if m.id in before else m.fuzzy and m.string for m in after)
    assert {m.id in before for m in after} == {True, False}
    subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", tmp_path / "mo", output], check=True)


@needs("msgfmt")
def test_a_form_that_serves_21_too_has_the_number(tmp_path):
    entry = '#, c-format\nmsgid "One dog"\nmsgid_plural "%d dogs"\nmsgstr[0] ""\nmsgstr[1] ""'
    updated(written(tmp_path / "a.pot", template(entry)), tmp_path / "ru.po")
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", tmp_path / "ru.po"]
    compiled = subprocess.run(command, capture_output=True, check=True).stdout
    assert gettext.GNUTranslations(io.BytesIO(compiled)).ngettext("One dog", "", 21) == "%d DOGS"


@pytest.mark.parametrize("extension", ["po", "json"])
def test_only_what_is_new_needs_the_model(tmp_path, extension):
    def write(name, messages):
        rows = [message(*each) for each in messages.items()]
        values = {source: target or source for source, target in messages.items()}
        content = catalogue(*rows) if extension == "po" else json.dumps(values)
        return written(tmp_path / f"{name}.{extension}", content)

    old = {f"Dog number {n}": f"Hund Nummer {n}" for n in range(10_000)}
    new, model = [f"Cat number {n}" for n in range(20)], Model()
    command = "translate", write("a", dict.fromkeys([*old, *new], "")), "-o", write("b", old)
    assert "10000 kept, 20 translated" in leca(*command, model=model).err
    assert (model.texts, len(model.loads)) == (new, 1)
    changed = command[-1].stat().st_mtime_ns
    leca(*command, model=model)
    assert (len(model.loads), command[-1].stat().st_mtime_ns) == (1, changed)


def tmx(*pairs):
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>'
    return f'<tmx version="1.4"><body>{"".join(unit.format(*pair) for pair in pairs)}</body></tmx>'


def test_a_match_is_used_if_it_passes_the_checks(tmp_path):
    first = tmx(("The door", "Das Tor"), ("%d cats", "Katzen"), ("The dog", "Der Hund"))
    second = catalogue(
        message("The door", "Die Tür"),
        message("The cow", "Ein Entwurf", "#, fuzzy\n"),
        message("The key", "Die Taste", 'msgctxt "keyboard"\n'),
        plural("%d hen", "%d Huhn", "%d Hühner"),
    )
    memories = written(tmp_path / "a.tmx", first), written(tmp_path / "b.po", second)
    texts = ("The door", "The door ", "%d cats", "The dog", "The cow", "The key")
    source = written(tmp_path / "a.pot", template(*map(message, texts), plural("%d hen", "", "")))
    flags = ("--memory", memories[0], "--memory", memories[1])
    glossary = written(tmp_path / "terms.csv", "en,de\ndog,Köter")
    new, report = updated(source, tmp_path / "de.po", *flags, "--glossary", glossary)
    assert [(m.string, m.fuzzy) for m in seen(new)][1:] == [
        *(("Die Tür", False), ("Die Tür ", False), ("%d CATS", True), ("THE DOG", True)),
        *(("THE COW", True), ("Die Taste", True), (("%d Huhn", "%d Hühner"), False)),
    ]
    assert "0 kept, 4 reused, 3 translated, 0 left" in report


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "The door\n"),
        ("a.md", "# The door\n"),
        ("a.yml", "a: The door\n"),
        ("a.xlf", xliff_1('<trans-unit id="1"><source>The door</source></trans-unit>')),
    ],
    ids=["lines", "markdown", "yaml", "xliff"],
)
def test_a_memory_that_has_it_all_needs_no_model(tmp_path, name, content):
    memory, model = written(tmp_path / "a.tmx", tmx(("The door", "Die Tür"))), Model()
    done = leca("translate", written(tmp_path / name, content), "--memory", memory, model=model)
    assert ("Die Tür" in done.out, "1 reused" in done.err, model.loads) == (True, True, [])
    assert "needs-review" not in done.out


BOLD = '<bpt i="1">{{\\b </bpt>{}<ept i="1">}}</ept>'.format
PAIR = '<bpt id="7">&lt;i&gt;</bpt>{}<ept id="7">&lt;/i&gt;</ept>'.format
NAME = '<x id="a" equiv-text="{name}"/>'
DOGS = "{{n, plural, one {{# {}}} other {{# {}}}}}".format


@pytest.mark.parametrize(
    ("known", "source", "target"),
    [
        (
            (f"Feed {BOLD('it')}", f"{BOLD('Ihn')} füttern"),
            f"Feed {PAIR('it')}",
            f"{PAIR('Ihn')} füttern",
        ),
        (
            (f"Feed {PAIR('it')}", f"{PAIR('Ihn')} füttern"),
            'Feed <g id="2">it</g>',
            '<g id="2">Ihn</g> füttern',
        ),
        (("Feed {name}", "{name} füttern"), f"Feed {NAME}", f"{NAME} füttern"),
        *(
            ((s, t), s, t)
            for s, t in [("E&amp;xit", "&amp;Ende"), (DOGS("dog", "dogs"), DOGS("Hund", "Hunde"))]
        ),
    ],
)
def test_a_memory_serves_units_with_codes_and_syntax(tmp_path, known, source, target):
    memory, model = written(tmp_path / "a.tmx", tmx(known)), Model()
    path = written(tmp_path / "a.xlf", xliff_1(unit(1, source)))
    new, report = updated(path, tmp_path / "de.xlf", "--memory", memory, model=model)
    assert f'"exact-match">{target}</target>' in new
    assert ("1 segment: 0 kept, 1 reused" in report, model.loads) == (True, [])


def test_a_match_gets_the_documents_own_tags_in_their_new_order(tmp_path):
    known = f"Give {BOLD('him')} {PAIR('a bone')}", f"{PAIR('Einen Knochen')} für {BOLD('ihn')}"
    page = written(tmp_path / "a.md", "Give **him** [a bone](b.md)\n")
    done = leca("translate", page, "--memory", written(tmp_path / "a.tmx", tmx(known)))
    assert done.out == "[Einen Knochen](b.md) für **ihn**\n"


def test_one_source_has_one_translation_in_all_files(tmp_path):
    written(tmp_path / "en/a.json", '{"x": "The door", "y": "The cat"}')
    written(tmp_path / "en/b.pot", template(message("The door"), message("The cat")))
    written(tmp_path / "de/a.json", '{"x": "Die Tür"}')
    leca("translate", tmp_path / "en", "-o", tmp_path / "de", model=(model := Model()))
    found = [(m.string, m.fuzzy) for m in seen(read(tmp_path / "de/b.po"))][1:]
    assert (found, model.texts) == ([("Die Tür", True), ("THE CAT", True)], ["The cat"])


@pytest.mark.parametrize("name", ["a.po", "a.json", "a.html"])
def test_what_comes_back_unchanged_is_counted_and_listed(tmp_path, name):
    contents = {"a.po": catalogue(message("A dog"), message("A cat")), "a.html": "<p>A dog<p>A cat"}
    source = written(tmp_path / name, contents.get(name, '["A dog", "A cat"]'))
    report = leca("translate", source, model=Model(lambda text: text.replace("dog", "Hund"))).err
    assert "'A cat' is left as in the source" in report
    assert report.endswith("1 translated, 0 left, 1 left as in the source\n")


@pytest.mark.parametrize(
    ("source", "output", "language"),
    [
        ("app.json", "locales/fr.json", "fr"),
        ("README.md", "README.fr.md", "fr"),
        ("index.md", "pt-BR/index.md", "pt-BR"),
        ("test.en", "test.fr", "fr"),
        ("en_app.yml", "fr_app.yml", "fr"),
        ("app_en.arb", "app_no.arb", "no"),
        ("app.pot", "mt.po", "mt"),
        ("app.pot", "my_app.po", None),
        ("portal.pot", "it_portal.po", None),
        ("app.pot", "app.mt.po", None),
        ("en.txt", "mt.txt", None),
        ("test.en", "test.hyp", None),
        ("a.md", "opt/ml/a.md", None),
    ],
)
def test_a_name_chooses_a_language_but_not_by_accident(tmp_path, source, output, language):
    content = template(message("A dog")) if source.endswith(".pot") else '"A dog"'
    command = "translate", written(tmp_path / source, content), "-o", tmp_path / output
    report = leca(*command, model=(model := Model())).err
    assert model.loads == [(None, language)]
    assert (f"translating into {language}" in report) == bool(language)


def test_a_named_model_is_asked_for_the_language_of_a_key_value_file(tmp_path):
    source, model = written(tmp_path / "en.json", '["A dog"]'), Model()
    leca("translate", source, "-o", tmp_path / "fr.json", "--model", "bundled", model=model)
    assert model.loads == [(None, "fr")]


def test_the_files_choose_the_direction(tmp_path):
    def direction(*argv):
        leca("translate", *argv, model=(model := Model()))
        return model.loads

    french = catalogue(message("A dog"), header=PO_HEADER.replace(": de", ": fr_CA"))
    unit = '<trans-unit id="1"><source>Un chien</source></trans-unit>'
    source = written(tmp_path / "a.pot", template(message("A dog")))
    assert direction(written(tmp_path / "po/a.po", french)) == [(None, "fr-CA")]
    assert direction(source, "-o", written(tmp_path / "b.po", french)) == [(None, "fr-CA")]
    assert direction(source, "-o", tmp_path / "pt_BR/LC_MESSAGES/a.po") == [(None, "pt-BR")]
    assert "Language: pt_BR" in read(tmp_path / "pt_BR/LC_MESSAGES/a.po")
    assert direction(written(tmp_path / "a.xlf", xliff_1(unit).replace('"en"', '"fr"'))) == [
        ("fr", "de")
    ]
    assert direction(written(tmp_path / "en.json", '["A dog"]'), "-o", tmp_path / "it.json") == [
        (None, "it")
    ]
    assert direction(written(tmp_path / "a.json", '["A dog"]'), "-o", tmp_path / "my.json") == [
        (None, None)
    ]
    assert direction(source, "-o", tmp_path / "de-mt.po") == [(None, None)]
    for name in ("a/b/c/d.md", "e.txt"):
        written(tmp_path / "docs" / name, "A dog")
    assert direction(tmp_path / "docs", "-o", tmp_path / "docs/fr") == [(None, "fr")]
    written(tmp_path / "po/c.md", "A dog")
    assert direction(tmp_path / "po", "-o", tmp_path / "all") == [(None, "fr-CA")]
    (tmp_path / "po/c.md").unlink()
    written(tmp_path / "po/b.po", catalogue(message("A dog")))
    assert direction(tmp_path / "po", "-o", tmp_path / "out") == [(None, "fr-CA"), (None, "de")]
    with pytest.raises(LecaError, match="its target language is fr_CA, not de"):
        direction(tmp_path / "po/a.po", "--model", "bundled")


def test_xliff_is_updated_too(tmp_path):
    source = written(tmp_path / "a.xlf", xliff_1(unit(1, "A dog") + unit(2, "A cat")))
    old = xliff_1(unit(1, "A dog", "<target>Ein Hund</target>"))
    new, report = updated(source, written(tmp_path / "de.xlf", old))
    assert "Ein Hund" in new and "A CAT" in new and "1 kept, 1 translated" in report
    assert "Ein Hund" not in updated(tmp_path / "de.xlf", tmp_path / "de.xlf", "--overwrite")[0]


def test_xliff_loses_no_translation_or_note_in_silence(tmp_path):
    question = '<note from="translator">Which hen?</note>'
    old = unit(1, "A dog", "<target>Ein Hund</target>") + unit(2, "A cat", "<target>Mieze</target>")
    output = written(tmp_path / "de.xlf", xliff_1(old + unit(3, "A hen", question)))
    with pytest.raises(LecaError, match="has no unit with an id or a source of"):
        updated(written(tmp_path / "b.xlf", xliff_1(unit("x", "A cow"))), output)
    source = written(tmp_path / "a.xlf", xliff_1(unit(1, "A big dog") + unit(3, "A hen")))
    new, report = updated(source, output)
    assert "A BIG DOG" in new and "Before: Ein Hund" in new and question in new
    assert "'A cat' is no longer in the source; it was 'Mieze'" in report
    assert report.endswith("2 segments: 0 kept, 2 translated, 0 left, 1 removed\n")


@pytest.mark.parametrize("extension", ["po", "xlf"])
def test_what_translators_add_to_the_input_replaces_only_a_draft(tmp_path, extension):
    def write(**targets):
        content = catalogue(*(message(*each) for each in targets.items()))
        units = (unit(s, s, f"<target>{t}</target>" * bool(t)) for s, t in targets.items())
        content = content if extension == "po" else xliff_1("".join(units))
        return written(tmp_path / f"in.{extension}", content)

    output = tmp_path / f"out.{extension}"
    updated(write(dog="", cat="Katze", cow=""), output)
    new, report = updated(write(dog="Hund", cat="Mieze", cow="cow"), output)
    assert all(text in new for text in ("Hund", "Before: DOG", "Katze", "COW"))
    assert "Before: COW" not in new and "Mieze" not in new
    assert "'cat' keeps its translation, although the input has 'Mieze'" in report


def test_a_catalogue_is_complete_when_all_is_translated_and_reviewed(tmp_path):
    entries = message("A dog"), message("A cat", "Eine Katze", "#, fuzzy\n")
    path = written(tmp_path / "po/de.po", catalogue(*entries))
    done = leca("check", path)
    assert (done.status, "1 untranslated, which --complete reports" in done.err) == (0, True)
    assert leca("check", tmp_path / "po", "--complete").out.splitlines() == [
        f"{path}:15: 'A dog' has no translation",
        f"{path}:19: it is marked for review",
    ]
