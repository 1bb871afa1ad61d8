"""`leca translate` and `leca check` in this process, with a stand-in for the model."""

import contextlib
import io
import re
import shutil
from unittest.mock import patch

import pytest

from leca import TranslationWarning
from leca.cli import build_parser
from leca.errors import LecaError
from leca.translator import Translation
from tests.commands import Done

_NO_WORD = re.compile(r"(<[^<>]*>|%\{\w+\}|%(?:\d\$)?\w|\{+\w+\}+)")


def loud(text):
    """A translator into capitals, which leaves tags and placeholders alone."""
    return "".join(p if i % 2 else p.upper() for i, p in enumerate(_NO_WORD.split(text)))


class Model:
    """It fails on a text with `failing`, and warns of one with "doubt"."""

    def __init__(self, translate=loud, failing="will fail"):
        self.translate, self.failing, self.loads, self.texts = translate, failing, [], []

    def load(self, args):
        self.loads.append((args.source_lang, args.target_lang))
        return self

    def check_request(self, *_):
        pass

    def try_requests(self, requests, *_):
        self.texts += (request.text for request in requests)
        return [self._result(request.text) for request in requests]

    def _result(self, text):
        if self.failing in text:
            return LecaError("it failed")
        warnings = (TranslationWarning("split", "look at it"),) * ("doubt" in text)
        return Translation(text, self.translate(text), -1.0, warnings=warnings)


def _languages(_, source, target):
    return source or "en", (target or "de").partition("-")[0]


def leca(*argv, model=None):
    args, status = build_parser().parse_args(list(map(str, argv))), 0
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with (
        patch("leca.cli.translate_direction.load_translator", (model or Model()).load),
        patch("leca.cli.translate_direction.load_languages", _languages),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            args.run(args)
        except SystemExit as end:
            status = end.code
    return Done(status, out.buffer.getvalue().decode(), err.getvalue())


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return path.read_bytes().decode()


def updated(source, output, *flags, model=None):
    """The output and the report. The same again must change nothing."""
    done = leca("translate", source, "-o", output, *flags, model=model)
    first = output.read_bytes()
    leca("translate", source, "-o", output, *flags, model=Model(model.translate if model else loud))
    assert output.read_bytes() == first
    return first.decode(errors="replace"), done.err


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")
