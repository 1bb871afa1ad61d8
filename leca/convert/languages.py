"""Choosing among a model's languages, whether they are written de, deu, deu_Latn or German."""

from __future__ import annotations

import re
from collections.abc import Sequence

from leca.errors import LecaError
from leca.text.words import base_language

#: What corpora call their sides. The first three happen to be codes of small languages too.
SIDE_NAMES = ("src", "tgt", "trg", "source", "target")


def meant(given: str, offered: Sequence[str]) -> list[str]:
    """The codes in `offered` that `given` can mean. ``de-CH`` is ``de``, if nothing is nearer."""
    if given in offered:
        return [given]
    from leca.terms.glossary.languages import given_language

    wanted, languages = given_language(given), {code: given_language(code) for code in offered}
    if len(wanted.variant) == 2 and wanted not in languages.values():  # Hong Kong's is zh_Hant.
        written = given_language(f"{wanted.code}-{usual_script(str(wanted))}")
        wanted = written if written in languages.values() else wanted
    # A variant of four letters is a script, and no script stands in for another.
    nearest = [
        language
        for language in wanted.among(list(languages.values()))
        if language == wanted or not len(language.variant) == len(wanted.variant) == 4
    ]
    return [code for code in offered if languages[code] in nearest]


def usual_script(code: str) -> str:
    """Such as ``Hans`` for ``cmn``, or nothing for a code that is no language's."""
    from langcodes import Language, tag_is_valid

    script = tag_is_valid(code) and Language.get(code).prefer_macrolanguage().maximize().script
    return script or ""


def our_code(code: str, offered: Sequence[str] = ()) -> str:
    """The shortest name that means `code` alone: ``de`` for ``deu_Latn``, but ``zh_Hant``."""
    if len(code) > 2:
        from leca.terms.glossary.languages import given_language

        short = given_language(code).code
        for name in (short, "_".join([short, *code.split("_")[1:]])):
            if name.isidentifier() and meant(name, offered or [code]) == [code]:
                return name
    return re.sub(r"\W", "_", code)


def choose(
    model: str, offered: tuple[Sequence[str], Sequence[str]], source: str | None, target: str | None
) -> tuple[str, str]:
    """The model's own codes for a direction. A side that offers none takes any language."""
    sources, targets = (", ".join(codes) or "any language" for codes in offered)
    among = sources == targets and len(offered[0]) > 1
    has = f"among {sources}" if among else f"from {sources} into {targets}"

    def one(given: str | None, codes: Sequence[str], way: str, flag: str) -> str:
        if not (given or codes):
            raise LecaError(f"{model} does not say what it translates {way}: give {flag}")
        found = codes if not given else meant(given, codes) if codes else [given]
        if not found:
            raise LecaError(f"{model} does not translate {way} {given}, only {has}")
        if len(found) > 1:
            raise LecaError(f"{model} translates {way} {', '.join(found)}: choose with {flag}")
        return found[0]

    return one(source, offered[0], "from", "-s"), one(target, offered[1], "into", "-t")


def is_one_language(code: str) -> bool:
    """Not a group such as ``mul`` or ``roa``, nor a corpus's own name for a side, like ``src``."""
    from langcodes import tag_is_valid
    from langcodes.registry_parser import parse_registry

    base = base_language(code)
    if len(base) > 3 or base in SIDE_NAMES or not tag_is_valid(base):
        return False
    return len(base) == 2 or not any(
        entry.get("Subtag") == base and entry.get("Scope") in ("collection", "special")
        for entry in parse_registry()
    )
