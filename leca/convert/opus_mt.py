"""Finding OPUS-MT's model for a pair of languages on the Hugging Face hub."""

from __future__ import annotations

import logging
import re
from functools import cache

from leca.convert.hub import NoSuchModel, Repository
from leca.errors import LecaError
from leca.paths import PUBLIC
from leca.terms.glossary.languages import language_named

#: The first series has most pairs. Some, such as English to Portuguese, are only in the second.
_SERIES = ("Helsinki-NLP/opus-mt-{}-{}", "Helsinki-NLP/opus-mt-tc-big-{}-{}")
#: Where its names have another code than today's.
_OLDER_CODES = {"fil": "tl"}
_MULTILINGUAL = f"{PUBLIC}facebook/m2m100_418M"
_LICENCE = re.compile(r"^license:\s*(?:- )?[\"']?([\w.-]+)", re.MULTILINE)


def opus_mt(source: str, target: str) -> str:
    """The model's name. Before its weights are fetched, the user is told of it and its licence."""
    codes = _code(source), _code(target)
    if codes[0] == codes[1]:
        raise LecaError(f"{source} and {target} are the same language: check -s and -t")
    names, pair = [series.format(*codes) for series in _SERIES], f"from {source} into {target}"
    for name in sorted(names, key=Repository.is_cached, reverse=True):  # So no network is needed.
        try:
            files = Repository(name)
            if not files.has_weights:
                _announce(files.name, _licence(files))
            return files.name
        except NoSuchModel:
            continue
        except LecaError as error:
            raise LecaError(f"translating {pair} needs OPUS-MT's model, but {error}") from None
    raise LecaError(f"OPUS-MT has no model {pair}; try one for many, as in --model {_MULTILINGUAL}")


def _code(given: str) -> str:
    if (language := language_named(given)) is None:
        raise LecaError(f"{given!r} is no language's code or name")
    return _OLDER_CODES.get(language.code, language.code)


def _licence(files: Repository) -> str:
    """Each model has its own, which the header of its card names."""
    card = files.find("README.md")
    found = card and _LICENCE.search(card.read_text("utf-8", "replace"))
    return found[1] if found else "not stated"


@cache
def _announce(name: str, licence: str) -> None:
    """Only once, though a command asks for its model several times."""
    logging.getLogger("leca").warning("fetching OPUS-MT's %s (licence: %s)", name, licence)
