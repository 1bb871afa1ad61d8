"""Serve LibreTranslate's API, and a page for revising a draft with terms.

Repeat --model to serve several directions. Each -s and -t is for the --model before it.
To listen on any address but the loopback, set a key in the environment variable LECA_API_KEY.
"""

from __future__ import annotations

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from leca.cli.arguments import (
    add_decoding,
    add_glossary,
    add_model,
    at_least,
    load_glossary,
    load_translator,
    search_options,
    tell,
)
from leca.errors import InputError, LecaError
from leca.loading import load_languages
from leca.terms.glossary import Glossary, GlossaryOptions


class _OfAModel(Action):
    """Keeps ``--model``, ``-s`` and ``-t`` in their order, since that says which go together."""

    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, __: Any = None) -> None:
        args.model_flags = [*args.model_flags, (self.dest, value)]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=at_least(0), default=5000, help="0 takes a free one (default: %(default)s)")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a name of this server, or of a site whose pages may call it; may be repeated",
    )
    for flag, default, what in (
        ("--char-limit", 100_000, "characters of text in a request"),
        ("--queue-limit", 128, "requests under way"),
    ):
        help_ = f"the most {what} (default: {default})"
        add(flag, type=at_least(1), default=default, metavar="N", help=help_)
    add_model(parser, action=_OfAModel)
    parser.set_defaults(model_flags=[])
    add_decoding(parser)
    add_glossary(parser)


def run(args: Namespace) -> None:
    try:
        from leca.server.directions import Direction, Directions
        from leca.server.guard import is_loopback
        from leca.server.running import listen, serve
        from leca.server.service import Settings
    except ModuleNotFoundError as error:
        raise LecaError(f"{error.name} is missing: pip install '.[serve]'") from None

    key = os.environ.get("LECA_API_KEY", "").strip() or None
    # A taken port or a bad glossary is reported before the models take seconds to load.
    with listen(args.host, args.port, key is not None) as listener:
        models = _models(args)
        pairs = [load_languages(m.model, m.source_lang, m.target_lang) for m in models]
        if twice := next(
            (first for first, second in combinations(pairs, 2) if first == second), ()
        ):
            raise LecaError(f"two models translate {' to '.join(twice)}; a server takes one")
        read = [_read_for_each(path, models, pairs) for path in args.glossary or ()]
        settings = Settings(
            enforce=args.enforce,
            search=search_options(args),
            glossary_options=GlossaryOptions.of_flags(args),
            char_limit=args.char_limit,
            queue_limit=args.queue_limit,
            hosts=args.allow_host if is_loopback(args.host) else [args.host, *args.allow_host],
            api_key=key,
        )
        directions = []
        for model, pair in zip(models, pairs, strict=True):
            own = [glossaries[pair] for glossaries in read if pair in glossaries]
            glossary = Glossary.merged(own) if own else None
            directions.append(Direction(load_translator(model), glossary))
        serve(Directions(directions), settings, listener, tell)


def _models(args: Namespace) -> list[Namespace]:
    """The arguments for each model. Languages before the first ``--model`` are for all of them."""
    shared, models = Namespace(**vars(args)), list[Namespace]()
    for name, value in args.model_flags:
        if name == "model":
            models.append(Namespace(**vars(shared)))
        setattr(models[-1] if models else shared, name, value)
    return models or [shared]


def _read_for_each(
    path: Path, models: Sequence[Namespace], pairs: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], Glossary]:
    """A glossary holds for each direction whose languages it has."""
    read, errors = {}, {}
    for model, pair in zip(models, pairs, strict=True):
        try:
            read[pair] = load_glossary([path], model, pair)
        except InputError as error:
            errors[pair] = error
    if not read:
        raise errors[pairs[0]]
    for pair, cause in errors.items():
        tell(f"{path}: not used from {' to '.join(pair)}, since it {cause.cause}")
    for (one, first), (other, second) in combinations(read.items(), 2):
        translates = any(entry.targets != (entry.source,) for entry in first.entries)
        if translates and first.entries == second.entries:
            ways = f"{' to '.join(one)} or {' to '.join(other)}"
            raise InputError(path, None, f"may be for {ways}: name its languages in a header")
    return read
