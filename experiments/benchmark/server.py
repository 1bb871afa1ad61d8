"""``leca serve`` under concurrent clients on the loopback address, against translating a file."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from statistics import median
from typing import Any, NamedTuple

from experiments.benchmark.corpora import corpus_folder
from experiments.timing import timed
from leca.errors import LecaError
from leca.terms.term import MAX_TERMS
from leca.text.files import read_lines
from leca.translator import Translator

CLIENTS = 16
_SHORT, _MOST_CHARACTERS = "Please save the file first.", 100_000


class Server(NamedTuple):
    process: subprocess.Popen[str]
    port: int

    def resident_mb(self) -> int:
        command = ["ps", "-o", "rss=", "-p", str(self.process.pid)]
        return int(subprocess.check_output(command)) >> 10


@contextmanager
def running_server(*flags: str, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """On a free port of the loopback address. What it prints later waits in `process.stdout`."""
    command = [sys.executable, "-m", "leca", "serve", "--port", "0", *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", env=env
    ) as process:
        try:
            line = ""
            for line in process.stdout or ():
                if port := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    yield Server(process, int(port[1]))
                    return
            raise LecaError(f"the server did not start: {line}")
        finally:
            process.kill()


def measure(news: int = 384, short: int = 1000) -> dict[str, Any]:
    """The memory is measured with the small model, which answers 5,000 requests in minutes."""
    runs = {}
    lines = list(read_lines(corpus_folder("wmt-news-en-de") / "valid.en"))[:news]
    with running_server() as server:
        race = _Race(Translator.load(), server, lines)
        runs["default model, a news sentence a request"] = race.run(1)
        waits = _waits(server, lines)

    lines = list(read_lines(corpus_folder("tatoeba-en-de") / "valid.en"))[:short]
    with running_server("--model", "bundled") as server:
        race = _Race(Translator.load("bundled"), server, lines)
        runs["`bundled`, a short sentence a request"] = race.run(1, rounds=5)
        memory = {f"{len(lines) * done:,}": size for done, size in enumerate(race.resident_mb, 1)}
        runs["`bundled`, 8 a request"] = race.run(8)
    first = next(iter(runs.values()))
    ratios = {"server_vs_file": first["served_per_second"] / first["file_per_second"]}
    return {
        "clients": CLIENTS,
        "runs": runs,
        "resident_mb": memory,
        "waits_ms": waits,
        "ratios": ratios,
    }


def _waits(server: Server, lines: Sequence[str]) -> dict[str, float]:
    """The median milliseconds of a short request, while another client's heavy one is under way."""
    words = list(dict.fromkeys(re.findall(r"\b[a-z]{6,}\b", " ".join(lines))))[:MAX_TERMS]
    glossary = {word: word.capitalize() + "ung" for word in words}
    heavy: dict[str, dict[str, Any]] = {
        "nothing": {"q": ""},
        "800 sentences in one text": {"q": " ".join(islice(cycle(lines), 800))[:_MOST_CHARACTERS]},
        f"a sentence with {MAX_TERMS} terms": {"q": ", ".join(words) + ".", "glossary": glossary},
        f"16 sentences with {MAX_TERMS} terms each": {
            "q": [", ".join(words[n:] + words[:n]) + "." for n in range(16)],
            "glossary": glossary,
        },
    }
    waits = {}
    with ThreadPoolExecutor(1) as other:
        for name, fields in heavy.items():
            under_way, seconds = other.submit(_posted, server, fields), list[float]()
            while not (under_way.done() and len(seconds) >= (9 if name == "nothing" else 1)):
                seconds.append(timed(partial(_posted, server, {"q": _SHORT}))[1])
            if error := under_way.result().get("error"):
                raise LecaError(f"the server refused {name}: {error}")
            waits[name] = 1000 * median(seconds)
    return waits


def _posted(server: Server, fields: Mapping[str, Any]) -> Any:
    body = json.dumps({**fields, "source": "en", "target": "de"}).encode()
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
        connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())


class _Race:
    """`lines` are translated as one file, which sets the pace and the right answers."""

    def __init__(self, translator: Translator, server: Server, lines: Sequence[str]) -> None:
        self._translator, self._server, self._lines = translator, server, lines
        #: The server's, after each round.
        self.resident_mb: list[int] = []
        self._expected = translator.translate(lines)

    def run(self, size: int, rounds: int = 3) -> dict[str, Any]:
        """Each round translates the file, then sends its lines in requests of `size`.

        Speeds are the rounds' medians, so what a process loads at first use does not count.
        """
        file_seconds, served_seconds = [], []
        pairs: list[tuple[str, str | None]] = []
        waits = []
        for _ in range(rounds):
            file_seconds.append(timed(partial(self._translator.translate, self._lines))[1])
            requests, seconds = timed(partial(self._served, self._lines, size))
            served_seconds.append(seconds)
            answers = [answer for request, _ in requests for answer in request]
            pairs += zip((translation.text for translation in self._expected), answers, strict=True)
            waits += [seconds for _, seconds in requests]
            self.resident_mb.append(self._server.resident_mb())
        different = [(due, got) for due, got in pairs if got not in (due, None)]
        for due, got in different[:5]:
            print(f"the file has: {due}\nthe server:   {got}", file=sys.stderr)
        return {
            "sentences": len(pairs),
            "file_per_second": len(self._lines) / median(file_seconds),
            "served_per_second": len(self._lines) / median(served_seconds),
            "median_ms": 1000 * median(waits),
            "lost": sum(got is None for _, got in pairs),
            "different": len(different),
        }

    def _served(self, lines: Sequence[str], size: int) -> list[tuple[Sequence[str | None], float]]:
        """Each request's answers and seconds. A client sends its next once it has the last."""
        groups = [lines[start : start + size] for start in range(0, len(lines), size)]
        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(lambda group: timed(partial(self._ask, group)), groups))

    def _ask(self, lines: Sequence[str]) -> Sequence[str | None]:
        try:
            return _posted(self._server, {"q": lines})["translatedText"]
        except (OSError, HTTPException, ValueError, KeyError):
            return [None] * len(lines)
