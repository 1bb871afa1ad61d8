"""Which files `leca translate` reads and writes: folders, refusals, and going on after a stop."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from leca.errors import LecaError
from tests.commands import ROOT
from tests.localising import Model, leca, loud, needs, read, written
from tests.test_readme import blocks


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): read(path) for path in files}


def test_a_folder_is_mirrored_with_one_model(tmp_path):
    files = {"a.md": "# A dog\n", "b/c.txt": "A cat\n", "b/d/e.yml": "k: A cow\n"}
    others = {".git/f.txt": "A hen", "g.py": "print()", "LICENSE": "Free"}
    others["colors.xml"] = '<resources><color name="a">#f00</color></resources>'
    for name, content in (files | others).items():
        written(tmp_path / "docs" / name, content)
    for _ in range(2):  # The output is inside the input, and is no part of it.
        done = leca(
            "translate", tmp_path / "docs", "-o", tmp_path / "docs/de", model=(model := Model())
        )
        expected = {name: text.upper().replace("K:", "k:") for name, text in files.items()}
        assert (tree(tmp_path / "docs/de"), len(model.loads)) == (expected, 1)
    assert "passed over 2 files in other formats" in done.err
    leca("translate", tmp_path / "docs/b/c.txt", tmp_path / "docs/b/d", "-o", tmp_path / "two")
    leca("translate", tmp_path / "docs/b/c.txt", "-o", f"{tmp_path}/one/")
    assert (set(tree(tmp_path / "two")), set(tree(tmp_path / "one"))) == (
        {"c.txt", "d/e.yml"},
        {"c.txt"},
    )


def test_one_translation_of_a_folder_is_no_source_for_the_next(tmp_path):
    for name in ("a.md", "ui/b.md"):
        written(tmp_path / "docs" / name, "A dog")
    for language in ("de", "fr"):
        leca("translate", tmp_path / "docs", "-o", tmp_path / "docs" / language)
    assert set(tree(tmp_path / "docs/fr")) == {"a.md", "ui/b.md"}


def test_check_finds_a_file_that_a_folder_lacks(tmp_path):
    written(tmp_path / "en/a.json", '{"k": "A dog"}')
    (tmp_path / "de").mkdir()
    assert leca("check", tmp_path / "en", tmp_path / "de").out.endswith("'k' has no translation\n")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("in/a.json -o in/a.json", "is an input too"),
        ("in/a.json -o link.json --overwrite", "is an input too"),
        ("in/b.txt -o in/../in/b.txt", "is an input too"),
        ("in -o in", "is an input too"),
        ("in/b.txt --glossary terms.csv -o terms.csv", "is an input too"),
        ("in/b.txt --memory po/a.po -o po/a.po", "is an input too"),
        ("in/a.json --previous bad/a.json -o bad/a.json", "is an input too"),
        ("po -o out", "would be written for both"),
        ("in/a.json -o terms.csv/de.json", "cannot be written"),
        ("in -o terms.csv", "several files need a folder"),
        ("in/a.json in/b.txt", "name it with -o"),
        ("in bad -o out", "a.json:1: is not JSON"),
        ("in/b.txt --memory terms.csv", "is no translation memory"),
        *((f"a.{e}", "does not translate") for e in ("ftl", "stringsdict", "php", "cs", "csv")),
    ],
)
def test_what_would_go_wrong_is_refused_before_the_model_is_loaded(
    tmp_path, monkeypatch, argv, message
):
    monkeypatch.chdir(tmp_path)
    files = {"in/a.json": '["A dog"]', "in/b.txt": "A dog", "terms.csv": "en,de\ndog,Köter"}
    files |= {"po/a.po": "", "po/a.pot": "", "bad/a.json": "{"}
    for name, content in files.items():
        written(tmp_path / name, content)
    (tmp_path / "link.json").symlink_to("in/a.json")
    before, model = tree(tmp_path), Model()
    with pytest.raises(LecaError, match=re.escape(message)):
        leca("translate", *argv.split(), model=model)
    assert (tree(tmp_path), model.loads) == (before, [])


@pytest.mark.parametrize(
    "name",
    [
        "letter",
        "a.TXT",
        "test.en",
        "news.en-de.eng",
        "a.tsv",
        "a.en.bpe",
        "tmp.Xq3kP9aLzR",
        "Dr. No",
    ],
)
def test_plain_text_is_read_as_lines(tmp_path, name):
    assert leca("translate", written(tmp_path / name, "A dog\n")).out == "A DOG\n"


def test_check_reads_a_corpus_by_any_name_but_no_unknown_format(tmp_path):
    def check(*names):
        texts = zip(names, ("7 dogs", "8 Hunde"), strict=True)
        return leca("check", *(written(tmp_path / name, text) for name, text in texts), "-t", "de")

    for names in [("a", "b"), ("a.en", "a.de"), ("a.orig", "a.sys")]:
        assert "the number 7 is missing" in check(*names).out
    with pytest.raises(LecaError, match="must both be plain lines"):
        check("en.ftl", "de.ftl")


@pytest.mark.parametrize("name", ["a.txt", "a.json", "folder"])
def test_a_run_that_was_stopped_goes_on(tmp_path, name):
    def until_stopped(text):
        if len(stopped.texts) > 2000:
            raise KeyboardInterrupt
        return loud(text)

    texts = [f"I doubt dog {number}." for number in range(2300)]
    contents = {"a.txt": "".join(f"{text}\n" for text in texts), "a.json": json.dumps(texts)}
    source = written(
        tmp_path / (name if name in contents else "folder/a.txt"),
        contents.get(name, contents["a.txt"]),
    )
    command = "translate", tmp_path / name, "-o", tmp_path / "out" / name
    for flags, left in [(("--beam", 1), 2300), ((), 300)]:
        with pytest.raises(KeyboardInterrupt):
            leca(*command, model=(stopped := Model(until_stopped)))
        done = leca(*command, *flags, model=(model := Model()))
        assert len(model.texts) == left and "2300 warnings" in done.err
        assert list(tree(tmp_path / "out").values()) == [read(source).upper()]
        shutil.rmtree(tmp_path / "out")


def test_the_work_outlives_sigterm(tmp_path):
    source = written(
        tmp_path / "a.txt",
        "The dog sleeps.\n" * 1000 + "".join(f"Cat {n}.\n" for n in range(5000)),
    )
    command = [sys.executable, "-m", "leca", "translate", source, "--model", "bundled", "--bare"]
    command += ["-o", tmp_path / "out.txt"]
    progress = tmp_path / ".out.txt.leca-progress"
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            progress.exists() and b"sleeps" in progress.read_bytes()
        ):
            time.sleep(0.01)
        while any(tmp_path.glob("*-journal")):  # SQLite is still writing.
            time.sleep(0.001)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, set(tmp_path.iterdir())) == (143, {source, progress})
    written(source, "The dog sleeps.\n")
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "1 translation came from the run that was stopped" in done.stderr
    assert "Hund" in read(tmp_path / "out.txt") and not progress.exists()


def recipe(folder, word):
    """The manual's, with the small model."""
    [script] = (block for block in blocks("sh", "docs/localising.md") if word in block)
    script = script.replace("leca translate", "leca translate --model bundled -t de")
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
    return done.returncode, done.stdout.decode()


def test_the_recipe_for_ci(tmp_path):
    source, target = tmp_path / "locales/en/app.json", tmp_path / "locales/de/app.json"
    written(source, '{"a": "The dog sleeps.", "b": "Hello, {name}!"}')
    written(target, '{"a": "Der Köter ruht.", "b": "Hallo!"}')
    assert recipe(tmp_path, "leca check") == (1, "locales/de/app.json:1: {name} is missing\n")
    written(source, '{"a": "The dog sleeps.", "b": "The house is big.", "c": "I see the dog."}')
    assert recipe(tmp_path, "leca check") == (0, "")
    new = json.loads(read(target))
    assert (new["a"], "Haus" in new["b"], "Hund" in new["c"]) == ("Der Köter ruht.", True, True)


@needs("resx2po")
def test_another_format_goes_through_po(tmp_path):
    data = '<data name="Dog" xml:space="preserve"><value>The dog sees {0}.</value></data>'
    written(tmp_path / "Strings.resx", f"<root>{data}</root>")
    assert recipe(tmp_path, "resx2po")[0] == 0
    [new] = ElementTree.parse(tmp_path / "Strings.de.resx").iter("data")
    assert new.get("name") == "Dog" and re.search(r"Hund.*\{0\}", new.findtext("value"))
