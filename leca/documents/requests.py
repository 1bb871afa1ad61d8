"""The input of ``leca translate``: its line formats, and reading it as it arrives."""

from __future__ import annotations

import json
import queue
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from leca.errors import LecaError
from leca.languages import language_of
from leca.terms.term import FORMAL, Request, refuse_long

LINE_FORMATS = ("tsv", "text", "jsonl")
_JSON_KEYS = ("id", "text", "constraints", "avoid", "prefix", "formality")
_GATHER_SECONDS = 0.02
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SENTENCE = re.compile(r"\w\s\S+\s.*[.!?。！？]\W*$|\w{3}[。！？]\W*$")


def request_of(
    line: str, form: str | None, languages: tuple[str, str], formality: str = FORMAL
) -> Request:
    """`form` is one of `LINE_FORMATS`. Without one it is tsv, unless the tabs look like text."""
    refuse_long(line)
    if form == "jsonl":
        return request_of_json(line, formality)
    text, *fields = line.split("\t")
    # After an indent or an item's number comes the sentence itself.
    if form == "text" or (form is None and not _LETTERS.search(text)):
        return Request(line, formality=formality)
    is_in_doubt = form is None and not any(
        _is_surely_term(f.strip(), text, languages) for f in fields
    )
    for field in fields if is_in_doubt else ():
        if _is_more_text(field.strip(), text.strip(), languages):
            raise LecaError(
                f"{field.strip()[:40]!r}, after a tab, looks like text to translate and not like a "
                "term. Give --input-format text if it is, or --input-format tsv if it is a term"
            )
    return replace(Request.from_tabs(line), formality=formality)


def _is_surely_term(field: str, text: str, languages: tuple[str, str]) -> bool:
    """After a sentence, only a term starts in lowercase or has only the target's words."""
    if not text.rstrip().endswith((".", "!", "?")) or not field[-1:].isalpha():
        return False
    source, target = map(language_of, languages)
    words = _LETTERS.findall(field)
    return field[0].islower() or all(
        target.is_listed(w) and not source.listed_lemma(w.lower()) for w in words
    )


def _is_more_text(field: str, text: str, languages: tuple[str, str]) -> bool:
    """Whether `field` is a document's next cell or sentence, rather than a term for `text`."""
    if not field or field.lower() in text.lower():  # A name to keep.
        return False
    words, follows_sentence = _LETTERS.findall(field), bool(_SENTENCE.search(text[-200:]))
    if text.endswith(":") and not text[:-1].strip().count(" ") and field[-1] in ".!?":
        return True
    if not all(language_of(code).has_dictionary for code in languages):
        return bool(_SENTENCE.search(field[-200:]))
    if not words:
        return not follows_sentence and len(_LETTERS.findall(text)) < 4
    if not follows_sentence or len(words) > 1:
        source, target = languages
        known = sum(language_of(source).is_listed(word) for word in words)
        return known > len(words) / 2 and known > sum(
            language_of(target).is_listed(word) for word in words
        )
    return False


def id_of(line: str) -> object:
    """For the answer to a bad line of JSON: its `id`, if it has a good one."""
    with suppress(ValueError, RecursionError, LecaError, AttributeError):
        return _checked_id(json.loads(line).get("id"))
    return None


def _checked_id(id_: object) -> object:
    try:
        json.dumps(id_, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise LecaError("its id could not be written back as JSON") from None
    return id_


def request_of_json(line: str, formality: str = FORMAL) -> Request:
    """`formality` holds unless the line has its own."""
    if not line.strip():
        return Request("")
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise LecaError(f"not JSON: {getattr(error, 'msg', 'too deep or too large')}") from None
    if not isinstance(fields, dict) or "text" not in fields:
        raise LecaError('expected an object such as {"text": "…", "constraints": ["…"]}')
    # A misspelt key would silently cost the user their terms.
    if unknown := sorted(fields.keys() - set(_JSON_KEYS)):
        raise LecaError(f"unknown key {unknown[0]!r}; the keys are {', '.join(_JSON_KEYS)}")
    given = {key: fields[key] for key in _JSON_KEYS[2:] if fields.get(key) is not None}
    given.setdefault("formality", formality)
    return replace(Request.of(fields["text"], **given), id=_checked_id(fields.get("id")))


def as_they_come(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    """Groups of up to `most` lines. A pause in the input closes one, so typing gets answers."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(most)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    group: list[str] = []
    while True:
        try:
            item = waiting.get(timeout=_GATHER_SECONDS if group else None)
        except queue.Empty:
            yield group
            group = []
            continue
        if isinstance(item, Exception):
            raise item
        if item is None:
            break
        group.append(item)
        if len(group) == most:
            yield group
            group = []
    if group:
        yield group
