"""What the server answers, from a request's fields. LibreTranslate's API sets the shapes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import langcodes
from fastapi import HTTPException

from leca.documents.paragraphs import sentences_of
from leca.documents.wrapping import unwrapping
from leca.errors import LecaError, SentenceError, each_sentence
from leca.languages import language_of
from leca.search.options import SearchOptions
from leca.server.batching import Batcher
from leca.server.fields import Fields
from leca.server.glossaries import FILE_OPTIONS, combined, entry_fields
from leca.server.texts import HtmlText, PlainText
from leca.terms.glossary import Glossary, GlossaryOptions
from leca.terms.term import FORMAL, Request, Term
from leca.text.edits import Edited
from leca.text.words import words_of

if TYPE_CHECKING:
    from leca.translator import Translation, Translator

MOST_TEXTS = 1000
_WORDS_LOOKED_UP = 200
#: By langcodes' measure, a region is nearer than this, and another script or language is not.
_SAME_LANGUAGE = 9


@dataclass(frozen=True)
class Settings:
    enforce: str
    search: SearchOptions
    glossary: Glossary | None
    glossary_options: GlossaryOptions
    char_limit: int
    queue_limit: int
    hosts: Sequence[str]
    api_key: str | None


class Service:
    def __init__(
        self, translator: Translator, settings: Settings, pool: Executor, workers: int
    ) -> None:
        self._translator, self._settings = translator, settings
        self.languages = translator.languages
        self._batcher = Batcher(self._translate_batch, pool, workers)

    def _translate_batch(
        self, key: tuple[Glossary | None, int], requests: list[Request]
    ) -> Sequence[Translation | LecaError]:
        glossary, nbest = key
        options = replace(self._settings.search, nbest=nbest)
        return self._translator.try_requests(requests, self._settings.enforce, options, glossary)

    def language_list(self) -> list[dict[str, Any]]:
        source, target = map(_named, self.languages)
        return [{**source, "targets": [target["code"]]}, {**target, "targets": []}]

    def frontend_settings(self) -> dict[str, Any]:
        return {
            "charLimit": self._settings.char_limit,
            "keyRequired": self._settings.api_key is not None,
            "filesTranslation": False,
            "suggestions": False,
            "language": dict(zip(("source", "target"), map(_named, self.languages), strict=True)),
            "glossaryOptions": FILE_OPTIONS,
        }

    async def translate(self, fields: Fields) -> dict[str, Any]:
        is_list = isinstance(fields.get("q"), list)
        try:
            return await self._translate(fields, is_list)
        except SentenceError as error:
            raise LecaError(f"text {error.index + 1}: " * is_list + error.cause) from None

    async def _translate(self, fields: Fields, is_list: bool) -> dict[str, Any]:
        self._check_languages(fields)
        sources, alternatives = self._sources(fields), _alternatives(fields)
        texts, glossary = await asyncio.to_thread(self._prepared, fields, sources, is_list)
        requests = [request for text in texts for request in text.requests]
        nbest = min(alternatives + 1, self._settings.search.beam)
        results = iter(await self._batcher.translate((glossary, nbest), requests))
        answers = each_sentence(lambda t: t.answer(list(islice(results, len(t.requests)))), texts)
        columns: dict[str, list[Any]] = {"translatedText": [answer.text for answer in answers]}
        if fields["source"] == "auto":
            detected = (_detected(source, self.languages[0]) for source in sources)
            columns["detectedLanguage"] = await asyncio.to_thread(list, detected)
        if alternatives:
            columns["alternatives"] = [answer.alternatives for answer in answers]
        if fields.get("details"):
            columns["details"] = [answer.details for answer in answers]
        if any(answer.warnings for answer in answers):
            columns["warnings"] = [answer.warnings for answer in answers]
        return {name: column if is_list else column[0] for name, column in columns.items()}

    def detect(self, fields: Fields) -> list[dict[str, Any]]:
        """The model's two languages, the likelier first."""
        text = " ".join(self._sources(fields))
        detected = [_detected(text, language) for language in self.languages]
        return sorted(detected, key=lambda each: -each["confidence"])

    def sentences(self, fields: Fields) -> list[dict[str, Any]]:
        """The text's sentences, each with the white space after it and the entries that match."""
        text = "\n".join(self._sources(fields))
        glossary = self._glossary(fields, [text])
        unwrapped = Edited(text, unwrapping(text, self.languages[0]))
        found = sentences_of(Request(unwrapped.text), self.languages[0], glossary)
        spans = list(map(unwrapped.back, found)) or [(0, 0)]
        answer = []
        for (start, end), (following, _) in zip(spans, [*spans[1:], (0, 0)], strict=True):
            sentence, gap = text[start:end], text[end:following]
            matches = glossary.matches(sentence, self.languages[0]) if glossary else ()
            entries = list(map(entry_fields, dict.fromkeys(match.entry for match in matches)))
            answer.append({"text": sentence, "gap": gap, "glossary": entries})
        return answer

    def _check_languages(self, fields: Fields) -> None:
        for name, language in zip(("source", "target"), self.languages, strict=True):
            given = _required(fields, name)
            if not ((name, given) == ("source", "auto") or _is_language(given, language)):
                direction = " to ".join(self.languages)
                raise LecaError(f"{name} {given!r} is not supported; this model does {direction}")

    def _sources(self, fields: Fields) -> list[str]:
        given, limit = _required(fields, "q"), self._settings.char_limit
        sources = given if isinstance(given, list) else [given]
        if not all(isinstance(source, str) for source in sources):
            raise LecaError("q must be a string, or a list of strings")
        if len(sources) > MOST_TEXTS:
            raise HTTPException(413, f"q has {len(sources):,} texts; the most is {MOST_TEXTS:,}")
        if (size := sum(map(len, sources))) > limit:
            raise HTTPException(413, f"the text has {size:,} characters; the most is {limit:,}")
        return sources

    def _prepared(
        self, fields: Fields, sources: list[str], is_list: bool
    ) -> tuple[list[PlainText | HtmlText], Glossary | None]:
        kind = fields.get("format") or "text"
        # Each of these speaks of the text as a whole.
        whole = [name for name in ("constraints", "prefix", "details") if fields.get(name)]
        if kind not in ("text", "html"):
            raise LecaError(f"format must be text or html, not {kind!r}")
        if kind == "html" and whole:
            raise LecaError(f"{whole[0]} cannot be used with HTML")
        formality = fields.get("formality", FORMAL)
        self._translator.check_request(Request("", formality=formality))
        columns = [sources]
        for name, default in (("constraints", ()), ("avoid", ()), ("prefix", "")):
            given = fields.get(name, [default] * len(sources) if is_list else default)
            if is_list and not (isinstance(given, list) and len(given) == len(sources)):
                raise LecaError(f"{name} must be a list with an item for each text of q")
            columns.append(given if is_list else [given])

        def text_of(row: tuple[Any, ...]) -> PlainText | HtmlText:
            text, terms, avoid, prefix = row
            terms = list(map(_with_span, terms)) if isinstance(terms, list) else terms
            request = Request.of(text, terms, avoid, prefix, formality)
            if kind == "html":
                return HtmlText(request, self.languages[1])
            return PlainText(request, bool(request.terms or request.prefix or "details" in whole))

        texts = each_sentence(text_of, zip(*columns, strict=True))
        return texts, self._glossary(fields, [r.text for text in texts for r in text.requests])

    def _glossary(self, fields: Fields, texts: Sequence[str]) -> Glossary | None:
        given, standing = fields.get("glossary"), self._settings.glossary
        if given in (None, [], {}):
            return standing
        return combined(given, standing, texts, self._settings.glossary_options, self.languages[0])


def _required(fields: Fields, name: str) -> Any:
    if name not in fields:
        raise LecaError(f"the field {name} is missing")
    return fields[name]


def _alternatives(fields: Fields) -> int:
    try:
        return max(0, int(str(fields.get("alternatives", 0))))
    except ValueError:
        raise LecaError("alternatives must be a whole number") from None


def _with_span(term: object) -> object:
    """A term may say at which place in the text its source stands."""
    if not (isinstance(term, dict) and "span" in term):
        return term
    match term.pop("span"):
        case [int(start), int(end)] if 0 <= start < end:
            return replace(Term.of(term), span=(start, end))
    raise LecaError("a term's span must be the [start, end] of its source, in characters")


def _named(language: str) -> dict[str, str]:
    """`leca prepare` takes any name for a language, such as ``src``."""
    is_known = langcodes.tag_is_valid(language)
    name = langcodes.Language.get(language).display_name() if is_known else language
    return {"code": language, "name": name}


def _is_language(given: object, language: str) -> bool:
    if given == language:
        return True
    try:
        return langcodes.tag_distance(str(given)[:40], language) <= _SAME_LANGUAGE
    except ValueError:
        return False


def _detected(text: str, language: str) -> dict[str, Any]:
    """The confidence is the percentage of words that the language's word list has."""
    words = list(filter(str.isalpha, words_of(text)))[:_WORDS_LOOKED_UP]
    listed = sum(language_of(language).is_listed(word) for word in words)
    return {"language": language, "confidence": round(100 * listed / max(1, len(words)), 1)}
