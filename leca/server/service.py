"""What the server answers, from a request's fields. LibreTranslate's API sets the shapes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from starlette.exceptions import HTTPException

from leca.documents.paragraphs import sentences_of
from leca.documents.sentences import gap_between
from leca.documents.wrapping import unwrapping
from leca.errors import LecaError, SentenceError, each_sentence
from leca.search.options import SearchOptions
from leca.server.directions import AUTO, Direction, Directions, detected, named
from leca.server.fields import Fields
from leca.server.glossaries import combined, entry_fields
from leca.server.revising.drafts import Draft, read
from leca.server.revising.reviser import Reviser, Steps, advanced
from leca.server.texts import HtmlText, PlainText
from leca.terms.glossary import Glossary, GlossaryOptions
from leca.terms.term import FORMAL, Request, Term
from leca.text.edits import Edited
from leca.text.words import is_southeast_asian, is_unspaced

if TYPE_CHECKING:
    from leca.translator import Translation

MOST_TEXTS = 1000
#: With fields of up to this many characters, a request is worked on in the event loop, since
#: changing threads would cost about as much as its work. A longer one would hold the others up.
_SHORT = 600

Result = TypeVar("Result")


@dataclass(frozen=True)
class Settings:
    enforce: str
    search: SearchOptions
    glossary_options: GlossaryOptions
    char_limit: int
    queue_limit: int
    hosts: Sequence[str]
    api_key: str | None


class Service:
    def __init__(self, directions: Directions, settings: Settings) -> None:
        self.directions, self._settings = directions, settings
        # One for each request, so that none waits for another's long text.
        self._threads = ThreadPoolExecutor(settings.queue_limit, "leca-serve")

    async def _run(self, work: Callable[[], Result], is_short: bool) -> Result:
        if is_short:
            return work()
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def _translations(
        self,
        direction: Direction,
        requests: Sequence[Request],
        glossary: Glossary | None = None,
        nbest: int = 1,
        is_short: bool = False,
    ) -> Sequence[Translation | LecaError]:
        """Cancelling this drops the work."""
        from leca.engine.workers import Call  # It loads torch, which can wait for the first checks.

        how = self._settings.enforce, replace(self._settings.search, nbest=nbest), glossary
        answers: asyncio.Queue[Callable[[], None]] = asyncio.Queue()
        post = asyncio.get_running_loop().call_soon_threadsafe
        with Call(lambda answer: post(answers.put_nowait, answer), not is_short) as call:
            begin = partial(direction.translator.begin_requests, call, requests, *how)
            task = await self._run(begin, is_short)
            while not task.is_done:
                ready = [await answers.get()]
                ready += [answers.get_nowait() for _ in range(answers.qsize())]
                await self._run(partial(_run_all, ready), is_short)
        return task.result()

    def frontend_settings(self) -> dict[str, Any]:
        directions = [
            {"source": named(each.languages[0]), "target": named(each.languages[1])}
            | {"formality": each.has_formality}
            for each in self.directions.all
        ]
        return {
            "charLimit": self._settings.char_limit,
            "keyRequired": self._settings.api_key is not None,
            "filesTranslation": False,
            "suggestions": False,
            "language": {side: directions[0][side] for side in ("source", "target")},
            "directions": directions,
        }

    async def translate(self, fields: Fields) -> dict[str, Any]:
        is_list = isinstance(fields.get("q"), list)
        try:
            return await self._translate(fields, is_list)
        except SentenceError as error:
            raise LecaError(f"text {error.index + 1}: " * is_list + error.cause) from None

    async def _translate(self, fields: Fields, is_list: bool) -> dict[str, Any]:
        languages = _required(fields, "source"), _required(fields, "target")
        sources, alternatives = self._sources(fields), _alternatives(fields)
        is_short = len(str(fields)) <= _SHORT

        def prepared() -> tuple[Direction, list[PlainText | HtmlText], Glossary | None]:
            direction = self.directions.chosen(*languages, " ".join(sources))
            return direction, *self._prepared(direction, fields, sources, is_list)

        direction, texts, glossary = await self._run(prepared, is_short)
        requests = [request for text in texts for request in text.requests]
        nbest = min(alternatives + 1, self._settings.search.beam)
        results = iter(await self._translations(direction, requests, glossary, nbest, is_short))
        answers = each_sentence(lambda t: t.answer(list(islice(results, len(t.requests)))), texts)
        columns: dict[str, list[Any]] = {"translatedText": [answer.text for answer in answers]}
        if fields["source"] == AUTO:
            found = (detected(source, direction.languages[0]) for source in sources)
            columns["detectedLanguage"] = await asyncio.to_thread(list, found)
        if alternatives:
            columns["alternatives"] = [answer.alternatives for answer in answers]
        if fields.get("details"):
            columns["details"] = [answer.details for answer in answers]
        if any(answer.warnings for answer in answers):
            columns["warnings"] = [answer.warnings for answer in answers]
        return {name: column if is_list else column[0] for name, column in columns.items()}

    async def revise(self, fields: Fields) -> dict[str, Any]:
        """One sentence's next draft. See `Reviser.drafted`."""

        def prepared() -> tuple[Direction, Steps[Draft]]:
            if not isinstance(_required(fields, "q"), str):
                raise LecaError("q must be one sentence")
            [text] = self._sources(fields)
            direction = self.directions.chosen(fields.get("source"), fields.get("target"), text)
            glossary = self._glossary(direction, fields, [text])
            reviser = Reviser(direction.languages, glossary, fields.get("formality", FORMAL))
            given = read(text, fields.get("draft"), fields.get("revision"))
            return direction, reviser.drafted(text, *given)

        direction, steps = await asyncio.to_thread(prepared)
        answer = None
        while isinstance(step := await asyncio.to_thread(advanced, steps, answer), Request):
            [answer] = await self._translations(direction, [step])
        return asdict(step)

    def detect(self, fields: Fields) -> list[dict[str, Any]]:
        return self.directions.ranked_for(" ".join(self._sources(fields)))

    def sentences(self, fields: Fields) -> list[dict[str, Any]]:
        """The text's sentences, each with the white space after it and the entries that match."""
        text = "\n".join(self._sources(fields))
        direction = self.directions.chosen(fields.get("source"), fields.get("target"), text)
        glossary, language = self._glossary(direction, fields, [text]), direction.languages[0]
        unwrapped = Edited(text, unwrapping(text, language))
        found = sentences_of(Request(unwrapped.text), language, glossary)
        spans = list(map(unwrapped.back, found)) or [(0, 0)]
        answer, target = [], direction.languages[1]
        unspaced = is_unspaced(target) and not is_southeast_asian(target)
        for (start, end), (following, _) in zip(spans, [*spans[1:], (0, 0)], strict=True):
            sentence, gap = text[start:end], text[end:following]
            matches = glossary.matches(sentence, language) if glossary else ()
            entries = list(map(entry_fields, dict.fromkeys(match.entry for match in matches)))
            answer.append(
                {
                    "text": sentence,
                    "gap": gap,
                    "glossary": entries,
                    "unwrapped": unwrapped.text[slice(*unwrapped.forward((start, end)))],
                    "target_gap": gap_between(gap, unspaced) if following else "",
                }
            )
        return answer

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
        self, direction: Direction, fields: Fields, sources: list[str], is_list: bool
    ) -> tuple[list[PlainText | HtmlText], Glossary | None]:
        kind = fields.get("format") or "text"
        # Each of these speaks of the text as a whole.
        whole = [name for name in ("constraints", "prefix", "details") if fields.get(name)]
        if kind not in ("text", "html"):
            raise LecaError(f"format must be text or html, not {kind!r}")
        if kind == "html" and whole:
            raise LecaError(f"{whole[0]} cannot be used with HTML")
        formality = fields.get("formality", FORMAL)
        direction.translator.check_request(Request("", formality=formality))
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
                return HtmlText(request, direction.languages[1])
            return PlainText(request, bool(request.terms or request.prefix or "details" in whole))

        texts = each_sentence(text_of, zip(*columns, strict=True))
        pieces = [request.text for text in texts for request in text.requests]
        return texts, self._glossary(direction, fields, pieces)

    def _glossary(
        self, direction: Direction, fields: Fields, texts: Sequence[str]
    ) -> Glossary | None:
        given, standing = fields.get("glossary"), direction.glossary
        if given in (None, [], {}):
            return standing
        options = self._settings.glossary_options
        return combined(given, standing, texts, options, direction.languages[0])


def _run_all(functions: Sequence[Callable[[], None]]) -> None:
    for function in functions:
        function()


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
