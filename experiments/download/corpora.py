"""Where each corpus is published, and how it becomes the files that docs/data.md lists."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from experiments.download.fetching import Fetcher
from experiments.download.software import software_text
from experiments.download.test_sets import WMT25, interface_strings, sap_terms
from leca.errors import LecaError

#: Each file's name and lines. A name that comes again is appended to.
Files = Iterator[tuple[str, Iterable[str]]]

_GITHUB = "https://raw.githubusercontent.com"
_HELD_OUT = 1000


def _multi30k(fetcher: Fetcher) -> Files:
    base = f"{_GITHUB}/multi30k/dataset/a3d2e0d/data/task1/raw"
    for split, name in {"train": "train", "valid": "val", "test": "test_2016_flickr"}.items():
        for language in ("en", "de", "fr"):
            yield f"{split}.{language}", fetcher.lines(f"{base}/{name}.{language}.gz")


def _ntrex(fetcher: Fetcher) -> Files:
    base = f"{_GITHUB}/MicrosoftTranslator/NTREX/8561f6a/NTREX-128/newstest2019"
    names = {"en": "src.eng", "de": "ref.deu", "fr": "ref.fra", "zh": "ref.zho-CN"}
    for language, name in names.items():
        yield f"test.{language}", fetcher.lines(f"{base}-{name}.txt")


def _news_terms(fetcher: Fetcher) -> Files:
    url = f"{_GITHUB}/mtresearcher/terminology_dataset/7509af0/iate/iate.414.terminology.tsv"
    rows = [line.strip().split("\t") for line in fetcher.lines(url)]
    sides = fetcher.test_set("wmt17", "en-de")
    try:
        numbers = [int(row[1]) for row in rows]
        texts = [[side[number - 1] for number in numbers] for side in sides]
        terms = [list(zip(row[2::2], row[3::2], strict=True)) for row in rows]
    except (ValueError, IndexError):
        raise LecaError(f"{url} is not the list of terms that it was") from None
    yield from zip(("iate.en", "iate.de"), texts, strict=True)
    yield "iate.constraints.de", ("\t".join(target for _, target in pairs) for pairs in terms)
    records = (
        {"newstest2017_line": number, "terms": [{"en": en, "de": de} for en, de in pairs]}
        for number, pairs in zip(numbers, terms, strict=True)
    )
    yield "iate.terms.jsonl", (json.dumps(record, ensure_ascii=False) for record in records)


def _wmt25_terms(fetcher: Fetcher) -> Files:
    yield "test.jsonl", fetcher.lines(WMT25)


def _tatoeba(code: str, language: str, fetcher: Fetcher) -> Files:
    """Split by a hash of the English side, so that no English sentence is in two splits."""
    url = f"https://www.manythings.org/anki/{code}-eng.zip"
    groups: dict[str, list[tuple[str, str]]] = {}
    for line in fetcher.lines(url, f"{code}.txt"):
        if len(cells := line.split("\t")) > 1:
            key = hashlib.sha1(cells[0].lower().encode()).hexdigest()
            groups.setdefault(key, []).append((cells[0], cells[1]))
    ordered = [groups[key] for key in sorted(groups)]
    if len(ordered) <= 3 * _HELD_OUT:
        raise LecaError(f"{url} has only {len(ordered)} sentences")
    held = [group[0] for group in ordered[: 2 * _HELD_OUT]]
    seen = {target for _, target in held}
    train = [pair for group in ordered[3 * _HELD_OUT :] for pair in group if pair[1] not in seen]
    for split, pairs in (("valid", held[:_HELD_OUT]), ("test", held[_HELD_OUT:]), ("train", train)):
        yield f"{split}.en", [pair[0] for pair in pairs]
        yield f"{split}.{language}", [pair[1] for pair in pairs]


_STATMT, _DATA = "https://statmt.org", "https://data.statmt.org"
#: An archive, and its members' names with {0} for the other language and {1} for either side.
_WMT_SHARED = (
    (f"{_STATMT}/wmt13/training-parallel-europarl-v7.tgz", "europarl-v7.{0}-en.{1}"),
    (f"{_STATMT}/wmt13/training-parallel-commoncrawl.tgz", "commoncrawl.{0}-en.{1}"),
)
_WMT_FRENCH = (
    (f"{_STATMT}/wmt13/training-parallel-un.tgz", "undoc.2000.fr-en.{1}"),
    (f"{_STATMT}/wmt10/training-giga-fren.tar", "giga-fren.release2.fixed.{1}.gz"),
)


def _commentary(folder: str, version: int) -> tuple[str, str]:
    return (
        f"{folder}/training-parallel-nc-v{version}.tgz",
        f"news-commentary-v{version}.{{0}}-en.{{1}}",
    )


def _wmt(
    language: str, parts: Iterable[tuple[str, str]], tests: dict[str, str], fetcher: Fetcher
) -> Files:
    for stem, name in tests.items():  # First, as they are small and may fail.
        sides = fetcher.test_set(name, f"en-{language}")
        yield from zip((f"{stem}.en", f"{stem}.{language}"), sides, strict=True)
    for url, member in parts:
        for side in ("en", language):
            yield f"train.{side}", fetcher.lines(url, member.format(language, side))


def _news(language: str, years: Iterable[str], fetcher: Fetcher) -> Files:
    """WMT's test sets. Those of other years than 2013 and 2014 are the text to fine-tune on."""
    sets = [("valid", "13"), ("test", "14/full"), *(("train", year) for year in years)]
    for split, year in sets:
        sides = fetcher.test_set(f"wmt{year}", f"en-{language}")
        yield from zip((f"{split}.en", f"{split}.{language}"), sides, strict=True)


_EARLY_YEARS = ("08", "09", "10", "11", "12")
_NEWSTEST = {"newstest2013": "wmt13", "newstest2014": "wmt14/full", "test2015": "wmt15"}
_WMT14 = (*_WMT_SHARED, _commentary(f"{_STATMT}/wmt14", 9))
_WMT16 = (*_WMT_SHARED, _commentary(f"{_DATA}/wmt16/translation-task", 11))
_WMT17 = (_commentary(f"{_DATA}/wmt17/translation-task", 12),)

CORPORA: dict[str, Callable[[Fetcher], Files]] = {
    "multi30k": _multi30k,
    "tatoeba-en-de": partial(_tatoeba, "deu", "de"),
    "tatoeba-en-zh": partial(_tatoeba, "cmn", "zh"),
    "ntrex": _ntrex,
    "news-terms": _news_terms,
    "wmt25-terms": _wmt25_terms,
    "sap-terms": sap_terms,
    "ui-en-de": lambda _: interface_strings("de"),
    "ui-en-fr": lambda _: interface_strings("fr"),
    "software-en-de": lambda _: software_text("de"),
    "software-en-fr": lambda _: software_text("fr"),
    "wmt-news-en-de": partial(_news, "de", (*_EARLY_YEARS, "15", "16", "18")),
    "wmt-news-en-fr": partial(_news, "fr", _EARLY_YEARS),
    "wmt14-en-de": partial(_wmt, "de", _WMT14, _NEWSTEST),
    "wmt14-en-fr": partial(_wmt, "fr", _WMT14 + _WMT_FRENCH, _NEWSTEST),
    "wmt16-en-de": partial(_wmt, "de", _WMT16, _NEWSTEST),
    "wmt17-en-zh": partial(
        _wmt, "zh", _WMT17, {"newsdev2017": "wmt17/dev", "newstest2017": "wmt17"}
    ),
}
GROUPS = {
    "cpu": ["multi30k", "tatoeba-en-de", "tatoeba-en-zh", "ntrex", "news-terms"],
    "pretrained": ["wmt-news-en-de", "news-terms"],
    "paper": [name for name in CORPORA if name.startswith("wmt1")] + ["news-terms"],
    "models": [
        *(f"{name}-en-{code}" for name in ("software", "ui", "wmt-news") for code in ("de", "fr")),
        *("tatoeba-en-de", "news-terms", "wmt25-terms", "sap-terms"),
    ],
}
