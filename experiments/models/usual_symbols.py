"""List in an adapter's folder the symbols that its target language needs.

python -m experiments.models.usual_symbols FOLDER TRAINING_TEXT

Most of T5's vocabulary is for other languages, and a search in int8 skips that part. It can
always write the symbols of its source and of its terms.
"""

from __future__ import annotations

import sys
from itertools import chain
from pathlib import Path

from simplemma.strategies.dictionaries import DEFAULT_DICTIONARY_FACTORY

from leca.data.workers import chunked
from leca.loading import load_pipeline
from leca.nn.stored_model import write_usual_symbols
from leca.text.codec import Codec
from leca.text.files import read_parallel

_SHORTEST_WORD = 4


def _is_word(codec: Codec, symbol: int) -> bool:
    """Only these may be left out, so that short pieces can still spell anything."""
    letters = codec.join([symbol]).strip()
    return codec.vocabulary.is_text(symbol) and letters.isalpha() and len(letters) >= _SHORTEST_WORD


def main(folder: Path, text: Path) -> None:
    pipeline = load_pipeline(folder)
    codec, language = pipeline.target, pipeline.target.language
    symbols = range(len(codec.vocabulary))
    usual = {symbol for symbol in symbols if not _is_word(codec, symbol)}
    words = DEFAULT_DICTIONARY_FACTORY.get_dictionary(language)
    for chunk in chunked(chain(words, map(str.capitalize, words)), 1000):
        usual.update(codec.encode_tokenized(" ".join(chunk)))
    for source, target in read_parallel(text / "train.en", text / f"train.{language}"):
        usual |= set(codec.encode(target)) - set(pipeline.source.encode(source))
    write_usual_symbols(folder, usual, len(symbols))
    print(f"{len(usual)} of {len(symbols)} symbols")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
