"""Asking a model for the informal address."""

import json
from copy import copy
from dataclasses import replace

import pytest

from leca import LecaError, Translator
from leca.documents.requests import request_of
from tests.commands import refusal
from tests.test_server import translate
from tests.toy import write_lines


def test_every_search_of_an_informal_text_begins_with_the_mark(bundled):
    engine, sources = copy(bundled._engine), []
    engine.packer = replace(engine.packer, formality=True)
    mark = engine.pipeline.source.vocabulary.marks.informal

    def search(query, options):
        sources.append(query.packed)
        unmarked = query._replace(packed=[s for s in query.packed if s != mark])
        return bundled._engine._search(unmarked, options)

    engine._search = search
    text = "Open the <b>window</b> %s now. You see the dog, and you <i>like</i> its old hut."
    terms = [["Zwinger", {"source": "dog", "target": "Köter"}]]
    Translator(engine).translate([text], terms, formality="informal")
    assert len(sources) > 2
    assert {(source[0], source.count(mark)) for source in sources} == {(mark, 1)}
    sources.clear()
    Translator(engine).translate([text], terms)
    assert not any(mark in source for source in sources)


def test_a_line_of_json_overrides_the_flag():
    lines = [{"text": "Hi."}, {"text": "Hi.", "formality": "formal"}]
    requests = (request_of(json.dumps(line), "jsonl", ("en", "de"), "informal") for line in lines)
    assert [request.formality for request in requests] == ["informal", "formal"]


def test_a_model_that_has_not_learned_it_refuses(bundled, tmp_path):
    with pytest.raises(LecaError, match="formal or informal, not 'du'"):
        bundled.translate(["Hi."], formality="du")
    for name in ("lines.txt", "page.md"):
        path = write_lines(tmp_path / name, ["Come in."])
        flags = ("--model", "bundled", "--formality", "informal")
        assert "not learned the informal address" in refusal("leca", "translate", path, *flags)


def test_the_server_takes_the_field(server):
    assert translate(server, "Hi.", formality="formal") == translate(server, "Hi.")
    answer = translate(server, "<p>Hi.</p>", 400, format="html", formality="informal")
    assert "not learned the informal address" in answer["error"]
