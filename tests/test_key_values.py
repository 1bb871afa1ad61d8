"""JSON, Android XML, YAML and .properties: translating, updating and checking them."""

import json
import re
import subprocess
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import javaproperties
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from leca.errors import LecaError
from tests.documents import joined, one_of
from tests.localising import Model, leca, loud, needs, read, updated, written

WORDS = ("dog", "The cat.", "Tür 中", "it's", 'a "b"', "a: b", "x, [y]", "a # b", "R & D", "a\\b")
WORDS += ("two\nlines", "a  b", "yes", "a=b", "😀 face", "a < b", "- item", "? who")
TEXTS = joined(one_of(*WORDS), most=3)
KEYS = one_of("a", "b", "c", "d", "e")
FLAT = st.dictionaries(KEYS, TEXTS, min_size=1)
NESTED = st.dictionaries(KEYS, TEXTS | FLAT | st.lists(TEXTS, min_size=2, max_size=2), min_size=1)
LISTS = st.dictionaries(KEYS, TEXTS | st.lists(TEXTS, min_size=2, max_size=2), min_size=1)
SEPARATORS = one_of("=", " = ", ": ", " ")


def android(messages, indent="    "):
    def value(text):
        return escape(json.dumps(text, ensure_ascii=False))

    def element(key, item):
        if isinstance(item, str):
            return f'<string name="{key}">{value(item)}</string>'
        items = "".join(f"\n{indent * 2}<item>{value(text)}</item>" for text in item)
        return f'<string-array name="{key}">{items}\n{indent}</string-array>'

    rows = (f"{indent}<!-- {k} -->\n{indent}{element(k, v)}\n" for k, v in messages.items())
    return f'<?xml version="1.0" encoding="utf-8"?>\n<resources>\n{"".join(rows)}</resources>\n'


def see_android(content):
    """For values in quotes, as `android` writes them."""

    def value(element):
        return json.loads(re.sub(r"\\(.)", lambda m: m[1] if m[1] in "'?@" else m[0], element.text))

    return {
        each.get("name"): list(map(value, each)) if len(each) else value(each)
        for each in ElementTree.fromstring(content)
    }


def properties(messages, separator, ascii_only):
    lines = (javaproperties.join_key_value(*e, separator, ascii_only) for e in messages.items())
    return "".join(f"# About it\n{line}\n" for line in lines)


#: By extension: messages, ways to write them, and an outside reader.
FORMATS = {
    "json": (
        NESTED,
        st.builds(lambda i: lambda m: json.dumps(m, indent=i), one_of(None, 2, "\t")),
        json.loads,
    ),
    "yml": (
        NESTED,
        st.builds(
            lambda **how: lambda m: yaml.dump(m, allow_unicode=True, sort_keys=False, **how),
            Dumper=st.just(getattr(yaml, "CSafeDumper", yaml.SafeDumper)),
            indent=one_of(2, 4),
            width=one_of(12, 80),
            default_style=one_of(None, None, "'", '"', "|", ">"),
            default_flow_style=one_of(False, None, True),
        ),
        yaml.safe_load,
    ),
    "xml": (LISTS, st.builds(lambda i: lambda m: android(m, i), one_of("  ", "\t")), see_android),
    "properties": (
        FLAT,
        st.builds(lambda *how: lambda m: properties(m, *how), SEPARATORS, st.booleans()),
        javaproperties.loads,
    ),
}
WRITERS = {
    "json": json.dumps,
    "yml": yaml.dump,
    "xml": android,
    "properties": lambda messages: properties(messages, "=", True),
}
each_format = pytest.mark.parametrize("extension", FORMATS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("messages")


def mapped(change, value):
    if isinstance(value, dict):
        return {key: mapped(change, item) for key, item in value.items()}
    return [mapped(change, item) for item in value] if isinstance(value, list) else change(value)


def merged(source, old):
    """A slow, plain update, which leaves None where a draft belongs."""
    if type(source) is not type(old):
        return mapped(lambda _: None, source)
    if isinstance(source, dict):
        return {key: merged(item, old.get(key)) for key, item in source.items()}
    return old


def saved(content, data):
    """As people save a file."""
    end, mark = data.draw(one_of("\n", "\r\n", "\r")), data.draw(one_of("", "\ufeff"))
    return mark + content.replace("\n", end)


def tidied(content):
    return re.sub("\r\n?", "\n", content.removeprefix("\ufeff"))


@each_format
@settings(max_examples=20)
@given(data=st.data())
def test_only_the_words_change(folder, extension, data):
    messages, write, see = data.draw(FORMATS[extension][0]), *FORMATS[extension][1:]
    content = saved(data.draw(write)(messages), data)
    source = written(folder / f"a.{extension}", content)
    assert leca("translate", source, model=Model(str)).out == content
    new = see(tidied(leca("translate", source, model=Model(lambda t: t.replace("a", "ä"))).out))
    assert mapped(lambda text: text.replace("ä", "a"), new) == messages
    assert ("ä" in str(new)) == ("a" in str(list(leaves(messages))))


def leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


@each_format
@settings(max_examples=20)
@given(data=st.data(), text=TEXTS | one_of("@ref", "no", "1.5", "*a", "a\x85b", "]]>", "= a", "'"))
def test_any_translation_stays_text(folder, extension, data, text):
    messages, write, see = data.draw(FORMATS[extension][0]), *FORMATS[extension][1:]
    source = written(folder / f"a.{extension}", data.draw(write)(mapped(lambda _: "cow", messages)))
    new = leca("translate", source, model=Model(lambda _: text)).out
    assert see(new) == mapped(lambda _: text, messages)


@each_format
@settings(max_examples=40)
@given(data=st.data())
def test_an_update_alters_no_translation(folder, extension, data):
    some, write, see = FORMATS[extension]
    messages = {**data.draw(some), "z": "the end"}
    old = mapped("Alt {}".format, {"z": "", **data.draw(some)})
    source = written(folder / f"a.{extension}", saved(data.draw(write)(messages), data))
    output = written(folder / f"b.{extension}", saved(data.draw(write)(old), data))
    new = see(tidied(updated(source, output, model=Model(lambda text: f"Neu {text}"))[0]))
    expected = merged(messages, old)
    assert same_or_new(new, expected, messages)


def same_or_new(value, expected, source):
    if isinstance(expected, dict):
        keys = expected.keys()
        return value.keys() == keys and all(
            same_or_new(value[k], expected[k], source[k]) for k in keys
        )
    if isinstance(expected, list):
        return all(same_or_new(*each) for each in zip(value, expected, source, strict=True))
    # A new message may get the translation that another with its source has.
    return value == expected if expected else value.startswith("Alt") or value.endswith(source)


STRINGS = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <string name="app" translatable="false">Kennel</string>
    <color name="red">#f00</color>
    <!-- A greeting -->
    <string name="hello">Don\'t <b>feed</b> <xliff:g id="n">Rex</xliff:g>
        &amp; run</string>
    <string name="page"><![CDATA[<p>A \"dog\"</p>]]></string>
    <string name="spaced">"  two  dogs "</string>
    <string name="same">@string/hello</string>
    <string-array name="pets"><item>a cat</item><item>@string/hello</item></string-array>
    <plurals name="dogs">
        <item quantity="one">%d dog</item>
        <item quantity="other">%d dogs</item>
    </plurals>
</resources>
"""


def test_android_keeps_its_markup_and_leaves_out_what_has_no_language(tmp_path):
    source = written(tmp_path / "res/values/strings.xml", STRINGS)
    new, _ = updated(source, tmp_path / "res/values-pl/strings.xml")
    assert new.split("\n")[2:] == [
        "    <!-- A greeting -->",
        r"""    <string name="hello">DON\'T <b>FEED</b> <xliff:g id="n">Rex</xliff:g> """
        "&amp; RUN</string>",
        r"""    <string name="page"><![CDATA[<p>A \"DOG\"</p>]]></string>""",
        '    <string name="spaced">"  TWO  DOGS "</string>',
        '    <string name="same">@string/hello</string>',
        '    <string-array name="pets"><item>A CAT</item><item>@string/hello</item></string-array>',
        '    <plurals name="dogs">',
        '        <item quantity="one">%d DOG</item>',
        *(f'        <item quantity="{each}">%d DOGS</item>' for each in ("few", "many", "other")),
        *("    </plurals>", "</resources>", ""),
    ]


def test_an_android_string_keeps_its_translation_in_another_file(tmp_path):
    written(tmp_path / "values/a.xml", android({"a": "A dog"}))
    written(tmp_path / "values/b.xml", android({"b": "A cat"}))
    written(tmp_path / "values-de/a.xml", android({"a": "Ein Hund", "b": "Eine Katze"}))
    leca("translate", tmp_path / "values", "-o", tmp_path / "values-de")
    new = [see_android(read(tmp_path / "values-de" / name)) for name in ("a.xml", "b.xml")]
    assert new == [{"a": "Ein Hund"}, {"b": "Eine Katze"}]


@needs("aapt2")
def test_aapt_reads_what_was_meant(tmp_path):
    source = written(tmp_path / "res/values/strings.xml", STRINGS)
    old = '<resources>\n  <string name="spaced">Zwei Hunde</string>\n</resources>'
    output = written(tmp_path / "res/values-fr/strings.xml", old)
    updated(source, output, model=Model(lambda text: f"""@l'eau  "{loud(text)}" \\ ?"""))
    manifest = written(tmp_path / "AndroidManifest.xml", '<manifest package="org.example"/>')
    for command in (
        ["compile", "--dir", "res", "-o", "res.zip"],
        ["link", "--manifest", manifest, "-o", "a.apk", "res.zip"],
        ["dump", "resources", "a.apk"],
    ):
        done = subprocess.run(["aapt2", *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert '(fr) "Zwei Hunde"' in done.stdout
    assert '''many="@l'eau  "%d DOGS" \\ ?"''' in done.stdout
    assert '''"@l'eau  "DON'T FEED Rex & RUN" \\ ?"''' in done.stdout


RAILS = """\
# The kennel's messages
en:
  shared: &shared
    title: 'A dog''s life'  # short
  page:
    <<: *shared
    precision: 2
    order:
    - :day
    - :month
    # The number is never 0
    dogs:
      one: One dog
      other: "%{count} dogs"
    text: |
      A dog
      barks.

    date:
      order: [year, month]
    folded: >-
      A cat
      sleeps.
"""


def test_rails_gets_the_language_and_its_plural_forms(tmp_path):
    source = written(tmp_path / "en.yml", RAILS)
    new, _ = updated(source, tmp_path / "ru.yml")
    many = "".join(f'\n      {form}: "%{{count}} DOGS"' for form in ("one", "few", "many", "other"))
    assert new == (
        RAILS.replace("\nen:", "\nru:")
        .replace("A dog''s life", "A DOG''S LIFE")
        .replace('\n      one: One dog\n      other: "%{count} dogs"', many)
        .replace("A dog\n      barks", "A DOG\n      BARKS")
        .replace("A cat\n      sleeps", "A CAT SLEEPS")
    )
    assert yaml.safe_load(new)["ru"]["page"]["title"] == "A DOG'S LIFE"
    assert list(yaml.safe_load(updated(source, tmp_path / "no.yml")[0])) == ["no"]


def test_yes_is_a_word_and_true_is_none(tmp_path):
    source = written(tmp_path / "a.yml", "a: Yes\nb: True\nc: off\n")
    assert leca("translate", source).out == 'a: "YES"\nb: True\nc: off\n'


def test_an_update_keeps_the_translators_layout_comments_and_forms(tmp_path):
    source = """\
en:
  first: A new key
  dogs: {one: "%{count} dog", other: "%{count} dogs"}
  # For a button
  menu:
    open: Open it
  empty: Fill it
  last: The end
"""
    old = """\
# Von Anna
de:
    last: Das Ende  # geprüft

    # Hunde

    # Veraltet
    gone: Weg
    dogs:
        zero: Kein Hund
        other: "%{count} Hunde"
    # Noch offen
    empty:
"""
    new, report = updated(written(tmp_path / "en.yml", source), written(tmp_path / "de.yml", old))
    assert new.split("\n") == [
        *("# Von Anna", "de:", "    first: A NEW KEY", "    last: Das Ende  # geprüft"),
        *("", "    # Hunde", "", "    dogs:", '        one: "%{count} DOG"'),
        *("        zero: Kein Hund", '        other: "%{count} Hunde"', "    # For a button"),
        *("    menu:", "      open: OPEN IT", "    # Noch offen", "    empty: FILL IT", ""),
    ]
    assert "'gone' is no longer in the source; it was 'Weg'" in report
    assert "6 messages: 2 kept, 4 translated, 0 left, 1 removed" in report


@pytest.mark.parametrize(
    ("language", "forms"),
    [("de", "one other"), ("ja", "other"), ("ar", "one zero two few many other")],
)
def test_i18next_gets_the_targets_plural_forms(tmp_path, language, forms):
    others = {
        "step_one": "First",
        "step_two": "Next",
        "step_other": "More",
        "why_other": "An account",
    }
    messages = {"dog_one": "{{count}} dog", "dog_other": "{{count}} dogs", **others}
    new = leca("translate", written(tmp_path / "a.json", json.dumps(messages)), "-t", language).out
    assert list(json.loads(new)) == [*(f"dog_{form}" for form in forms.split()), *others]


def test_notes_follow_their_message_and_items_their_id(tmp_path):
    source = {"@@locale": "en", "a": "One dog", "@a": {"x": "y"}, "b": "A cat", "@b": {"x": "z"}}
    old = {"@@locale": "de", "@@author": "Anna", "a": "Ein Hund", "c": "Weg", "@c": {}}
    source["list"] = [{"id": "new one", "text": "A cow"}, {"id": "old one", "text": "A pig"}]
    old["list"] = [{"id": "old one", "text": "Ein Schwein"}]
    paths = (written(tmp_path / n, json.dumps(m)) for n, m in [("a.arb", source), ("b.arb", old)])
    assert json.loads(updated(*paths)[0]) == {
        "@@locale": "de",
        "@@author": "Anna",
        "a": "Ein Hund",
        "b": "A CAT",
        "@b": {"x": "z"},
        "list": [{"id": "new one", "text": "A COW"}, *old["list"]],
    }


JAVA = """import java.io.*; import java.util.*;
class Show { public static void main(String[] files) throws Exception {
  PrintStream out = new PrintStream(System.out, true, "UTF-8");
  for (String file : files) {
    Properties messages = new Properties();
    messages.load(new FileInputStream(file));
    for (String key : new TreeSet<>(messages.stringPropertyNames()))
      out.println(key + "→" + java.text.MessageFormat.format(messages.getProperty(key), "Rex"));
}}}""".replace("→", "\\u2192")


@needs("javac")
def test_java_reads_what_was_meant(tmp_path):
    content = "! Dogs\na\\ b : It''s {0}\n  c   a long \\\n    line\nd=C:\\\\dogs and cats\n"
    source = written(tmp_path / "m.properties", content)
    old = written(tmp_path / "old_de.properties", "# Für Tür\nc=Tür\n".encode("latin-1"))
    for output in (tmp_path / "m_de.properties", old):
        updated(source, output, model=Model(lambda text: f"={text} ü中😀"))
    command = ["java", written(tmp_path / "Show.java", JAVA), tmp_path / "m_de.properties", old]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    first, last = "a b→=It's Rex ü中😀", "d→=C:\\dogs and cats ü中😀"
    assert lines.splitlines() == [first, "c→=a long line ü中😀", last, first, "c→Tür", last]


def test_previous_tells_which_keys_changed_or_moved(tmp_path):
    before = {"a": "A dog", "b": "A cat", "c": "A cow", "l": ["A hen", "A pig"]}
    old = {"a": "Ein Hund", "b": "Eine Katze", "c": "Eine Kuh", "l": ["Ein Huhn", "Ein Schwein"]}
    source = {"a": "A dog", "b": "A big cat", "d": "A cow", "l": ["An ox", "A hen", "A pig"]}
    previous, output, path = (
        written(tmp_path / f"{index}.json", json.dumps(messages))
        for index, messages in enumerate([before, old, source])
    )
    assert (
        "the list 'l' has changed its length"
        in updated(path, written(tmp_path / "x.json", read(output)))[1]
    )
    _, report = updated(path, output, "--previous", previous)
    assert json.loads(read(output)) == {
        "a": "Ein Hund",
        "b": "A BIG CAT",
        "d": "Eine Kuh",
        "l": ["AN OX", "Ein Huhn", "Ein Schwein"],
    }
    assert "'b' has a new source; it was 'Eine Katze'" in report
    revised = read(output).replace("A BIG CAT", "Eine große Katze")
    assert updated(path, written(output, revised), "--previous", previous)[0] == revised
    assert "A BIG CAT" in updated(path, written(output, json.dumps(old)), "--previous", previous)[0]


def test_a_copy_of_the_source_is_translated_but_a_name_stays(tmp_path):
    messages = {"a": "A dog", "b": "A cat", "c": "Dog Cloud"}
    source = written(tmp_path / "en.json", json.dumps(messages))
    assert (
        json.loads(updated(source, written(tmp_path / "de.json", read(source)))[0])["a"] == "A DOG"
    )
    old = json.dumps({"a": "Ein Hund", "b": "Eine Katze", "c": "Dog Cloud"})
    new, report = updated(source, written(tmp_path / "de.json", old))
    assert new == old and "en.json:1: 'Dog Cloud' is left as in the source" in report


def test_words_that_both_languages_have_make_no_copy(tmp_path):
    content = '{"a": "Status", "b": "Name"}'
    paths = (written(tmp_path / name, content) for name in ("en.json", "de.json"))
    assert updated(*paths)[0] == content


@each_format
def test_a_message_that_failed_is_tried_again_unless_somebody_has_done_it(tmp_path, extension):
    write, see = WRITERS[extension], FORMATS[extension][2]
    messages = {"a": "A dog will fail", "b": "A cat will fail", "c": "A cow"}
    source, output = (
        written(tmp_path / f"en.{extension}", write(messages)),
        tmp_path / f"de.{extension}",
    )
    first, report = updated(source, output)
    assert see(first) == messages | {"c": "A COW"} and "2 left" in report
    assert "'a' has no translation" in leca("check", source, output).out.replace("string/", "")
    written(output, first.replace(messages["b"], "Eine Katze"))
    new, _ = updated(source, output, model=Model(failing="no text"))
    assert see(new) == {"a": "A DOG WILL FAIL", "b": "Eine Katze", "c": "A COW"}
    assert set(tmp_path.iterdir()) == {source, output}


@pytest.mark.parametrize(
    ("extension", "old"),
    [
        ("yml", "# Bitte siezen\n"),
        ("properties", "# Bitte siezen\n"),
        ("xml", "<resources>\n<!-- Bitte siezen -->\n</resources>"),
    ],
)
def test_an_output_without_keys_keeps_its_comments(tmp_path, extension, old):
    source = written(tmp_path / f"en.{extension}", WRITERS[extension]({"a": "A dog"}))
    new, _ = updated(source, written(tmp_path / f"de.{extension}", old))
    assert "Bitte siezen" in new and FORMATS[extension][2](new) == {"a": "A DOG"}


@pytest.mark.parametrize(
    ("name", "source", "old"),
    [
        ("ru.yml", 'a: "Dogs: %{count}"', "a:\n  one: Пёс\n  few: Пса\n  other: Псов"),
        ("ja.yml", 'a:\n  one: A dog\n  other: "%{count} dogs"', "a: 犬%{count}匹"),
        ("pl.json", '{"a": "Dogs: {{count}}"}', '{"a": "Psy", "a_one": "Pies", "a_few": "Psy"}'),
        ("pl.json", '{"a_plural": "{{count}} dogs"}', '{"a_plural": "Psy", "a_2": "Psów"}'),
        ("de.arb", '{"a": "A dog"}', '{"@@locale": "de", "a": "Ein Hund"}'),
        (
            "de.xml",
            '<resources><string name="a">A dog</string></resources>',
            '<resources><bool name="b">true</bool><string name="a">Hund</string></resources>',
        ),
    ],
)
def test_what_a_language_needs_beyond_its_source_stays(tmp_path, name, source, old):
    output = written(tmp_path / name, old)
    assert updated(written(output.with_stem("en"), source), output)[0] == old


@pytest.mark.parametrize(
    ("extension", "source", "old", "new"),
    [
        ("yml", "a: Dog\nb: Cat\n", "a: Hund\nb: # Anna?\n", "a: Hund\n# Anna?\nb: CAT\n"),
        ("properties", "a=Dog\nb=Cat\n", "a=Hund\\\n", "a=Hund\nb=CAT\\\n"),
        (
            "json",
            '{"a": "Dog", "b": {"c": "Cat"}}',
            '{"a": "Hund", "b.c": "Katze"}',
            '{"a": "Hund", "b": {"c": "Katze"}}',
        ),
    ],
    ids=["comment", "continued-line", "dots"],
)
def test_a_new_value_takes_nothing_from_the_old_file(tmp_path, extension, source, old, new):
    paths = (
        written(tmp_path / f"en.{extension}", source),
        written(tmp_path / f"de.{extension}", old),
    )
    assert updated(*paths)[0] == new


def test_a_setting_that_goes_is_shown(tmp_path):
    paths = written(tmp_path / "en.yml", "a: Dog"), written(tmp_path / "de.yml", "a: Hund\nb: 2")
    assert "'b' is no longer in the source; it was '2'" in updated(*paths)[1]


@each_format
def test_check_finds_missing_and_untranslated_messages(tmp_path, extension):
    write = WRITERS[extension]
    messages = {"a": "The dog", "b": "Uploaded yesterday", "c": "The cat", "d": "The cow"}
    source = written(tmp_path / f"en.{extension}", write(messages))
    german = {"a": "Der Hund", "b": "Uploaded yesterday", "d": ""}
    target = written(tmp_path / f"de.{extension}", write(german))
    done = leca("check", source, target, "--json")
    found = {(f["source"], f["kind"]) for f in map(json.loads, done.out.splitlines())}
    assert found == {
        (messages["b"], "untranslated"),
        ("The cat", "missing"),
        ("The cow", "missing"),
    }
    assert done.status == 1
    written(target, write(german | {"b": "Gestern geladen", "c": "Die Katze", "d": "Die Kuh"}))
    assert leca("check", source, target).status == 0


def test_check_finds_labels_whose_words_a_german_dictionary_has(tmp_path):
    def found(*flags):
        return [json.loads(row)["source"] for row in leca(*command, *flags).out.splitlines()]

    labels = json.dumps(["Open file", "Save", "Status", "OK", "%d MB", "Zyxel", "Online {name}"])
    command = "check", "--json", *(written(tmp_path / n, labels) for n in ("en.json", "de.json"))
    glossary = written(tmp_path / "terms.csv", "en,de\nStatus,Status\nonline,online")
    assert found() == ["Open file"]
    assert found("--complete", "--glossary", glossary) == ["Open file", "Save"]


def test_check_lets_a_translation_do_without_androids_hints(tmp_path):
    strings = '<resources><string name="a">{}</string></resources>'
    source = written(
        tmp_path / "a.xml", strings.format('A dog: <xliff:g xmlns:xliff="x">%s</xliff:g>')
    )
    target = written(tmp_path / "values-de/a.xml", strings.format("Ein Hund: %s"))
    assert leca("check", source, target).status == 0


PLURALS = {
    "json": '{{"n_one": "{}", "n_other": "{}"}}',
    "yml": "n:\n  one: '{}'\n  other: '{}'",
    "xml": '<resources><plurals name="n"><item quantity="one">{}</item>'
    '<item quantity="other">{}</item></plurals></resources>',
}


@pytest.mark.parametrize("extension", PLURALS)
def test_check_finds_missing_plural_forms(tmp_path, extension):
    source = written(tmp_path / f"a.{extension}", PLURALS[extension].format("%d dog", "%d dogs"))
    target = written(tmp_path / f"b.{extension}", PLURALS[extension].format("Pies", "%d psa"))
    found = leca("check", source, target, "-t", "pl").out
    assert re.findall(r"plural form '.*n[._](\w+)' is missing", found) == ["few", "many"]
    assert found.count("\n") == 2


@pytest.mark.parametrize(
    ("name", "content", "old", "message"),
    [
        ("a.yml", "a: b\nc: [d", None, "is not YAML"),
        ("a.yml", "a:\n\tb: c", None, "a.yml:2: is not YAML: it is indented with a tab"),
        ("a.yml", "a: b\n---\nc: d", None, "a.yml:3: has more than one document"),
        ("a.yml", "en:\n  a: b\nfr:\n  a: c", None, "a.yml:3: has several languages"),
        ("a.yml", "[" * 900 + "]" * 900, None, "nested too deeply"),
        (
            "a.yml",
            "a: &x dog\nb: *x",
            "a: Hund",
            "cannot be updated, since the result lacks the anchor",
        ),
        ("a.yml", "en:\n  a: dog", "fr:\n  a: chien", "has no message with a key of"),
        ("a.xml", "<resources>\n<string></resources>", None, "a.xml:2: is not whole XML"),
        ("a.xml", "<project/>", None, "a format that LeCA does not translate"),
        ("a.properties", "a=b\nc=\\u12", None, "a.properties:2: has the bad escape"),
        ("a.json", '{"a": "dog"}', '{"name": "kennel"}', "which only --overwrite replaces"),
        ("a.json", '{"a": "dog"}', "{\n<<<<<<< HEAD", "out.json:2: is not JSON"),
        ("a.arb", '{"a": "dog"}', '{"@@locale": "fr", "a": "chien"}', "language is fr, not de"),
        ("a.json", '{"a": {\n"b": "%s"}}' % ("a " * 500_001), None, "a.json:2: 'a.b': 1,000,002"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_and_the_output_stays(tmp_path, name, content, old, message):
    source = written(tmp_path / name, content)
    output = written(source.with_stem("out"), old or "")
    with pytest.raises(LecaError, match=re.escape(message)):
        leca("translate", source, "-o", output)
    assert read(output) == (old or "")
