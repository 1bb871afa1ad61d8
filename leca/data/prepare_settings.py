"""The settings of ``leca prepare``. They stand apart so that ``--help`` need not load the work."""

from __future__ import annotations

from dataclasses import dataclass

from leca.text.subwords import SentencePiece


@dataclass(frozen=True)
class PrepareSettings:
    source_language: str
    target_language: str
    source_tokenizer: str = "none"
    target_tokenizer: str = "none"
    case: str = "none"
    source_case: bool = False
    subwords: str = SentencePiece.name
    #: All symbols for SentencePiece; merges for subword-nmt.
    vocab_size: int = 8000
    #: Subwords are learned, and pairs joined, from a random sample of this many pairs.
    sample_size: int = 500_000
    max_words: int = 200
    #: Extra training pairs, each made of several, for a corpus with only short sentences.
    joined_pairs: int = 0
    joined_words: int = 100
    workers: int = 1
    seed: int = 1
