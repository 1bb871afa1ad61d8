"""A public model that never learned to read terms, in languages with and without a module."""

import re

import pytest

from leca import LecaError, Translator
from leca.languages import Language, language_of
from tests import toy
from tests.commands import run_together
from tests.public_models import marian


@pytest.fixture(scope="module")
def romanian():
    try:
        return Translator.load("hf:google-t5/t5-small", target="ro")
    except LecaError as error:
        pytest.skip(f"t5-small cannot be had: {error}")


def test_glossaries_checks_and_repairs_work_with_the_base_rules(romanian):
    assert type(language_of(romanian.languages[1])) is Language
    term, codes, avoided = romanian.translate(
        ["My car is old.", "Delete %s and <b>{count}</b> of the 2,500 files?", "The house is big."],
        avoid=[[], [], ["mare"]],
        glossary={"car": "automobil"},
    )
    assert "automobil" in term.text.lower() and "mașin" not in term.text.lower()
    assert all(code in codes.text for code in ("%s", "<b>{count}</b>", "500"))
    assert "mare" not in avoided.text.split()


@pytest.mark.parametrize("languages", [("sq", "ja"), ("zh", "pt"), ("kl", "mt")], ids="-".join)
def test_other_pairs_never_ask_for_german_or_english_rules(languages, tmp_path, monkeypatch):
    translator = Translator.load(marian(tmp_path, languages=languages).name)
    asked = []
    original = Language.__init__
    monkeypatch.setattr(
        Language, "__init__", lambda *args: asked.append(args[1]) or original(*args)
    )
    language_of.cache_clear()
    [result] = translator.translate(
        ["dog 12 {name}. house"], avoid=[["Haus"]], glossary={"dog": "Hund"}, beam=2
    )
    assert all(words in result.text for words in ("Hund", "{name}"))
    assert set(asked) == set(languages)


def test_a_plain_model_is_trained_packed_and_judged(tmp_path):
    """This one is random, so whether it gets better is chance."""
    name = marian(tmp_path, languages=("nl", "sv")).name
    toy.write_corpus(tmp_path, {"memory": 260})
    files = tmp_path / "memory.en", tmp_path / "memory.de"
    [done] = run_together(["leca", "adapt", *files, "--model", name, "-o", tmp_path / "mine"])
    first, *_, last = map(float, re.findall(r"loss ([\d.]+)", done.err))
    assert last < first and re.search(r"[\d.]+ before, [\d.]+ after", done.log)
