"""Serve LibreTranslate's API, and a page for revising a draft with terms.

To listen on any address but the loopback, set a key in the environment variable LECA_API_KEY.
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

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
from leca.errors import LecaError
from leca.loading import load_languages
from leca.terms.glossary import GlossaryOptions


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=at_least(0), default=5000, help="0 takes a free one (default: %(default)s)")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a name by which clients or a proxy call this server; may be repeated",
    )
    for flag, default, what in (
        ("--char-limit", 100_000, "characters of text in a request"),
        ("--queue-limit", 128, "requests under way"),
    ):
        help_ = f"the most {what} (default: {default})"
        add(flag, type=at_least(1), default=default, metavar="N", help=help_)
    add_model(parser)
    add_decoding(parser)
    add_glossary(parser)


def run(args: Namespace) -> None:
    try:
        from leca.server.guard import is_loopback
        from leca.server.running import listen, serve
        from leca.server.service import Settings
    except ModuleNotFoundError as error:
        raise LecaError(f"{error.name} is missing: pip install '.[serve]'") from None

    key = os.environ.get("LECA_API_KEY", "").strip() or None
    # A taken port or a bad glossary is reported before the model takes seconds to load.
    with listen(args.host, args.port, key is not None) as listener:
        glossary = args.glossary and load_glossary(
            args.glossary, args, load_languages(args.model, args.source_lang, args.target_lang)
        )
        settings = Settings(
            enforce=args.enforce,
            search=search_options(args),
            glossary=glossary,
            glossary_options=GlossaryOptions.of_flags(args),
            char_limit=args.char_limit,
            queue_limit=args.queue_limit,
            hosts=args.allow_host if is_loopback(args.host) else [args.host, *args.allow_host],
            api_key=key,
        )
        translator = load_translator(args)
        serve(translator, settings, listener, args.device == "cpu", tell)
