"""CTranslate2 and transformers on a public T5 model, from raw text to raw text.

Neither can run the pointer, so they get an adapter's base model, whose matrices have its shapes.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import sentencepiece

BEAM = 5
_TASK = "translate English to German: "
_MOST_TOKENS = 256

#: Sentences and a batch size in, translations out.
TranslateTexts = Callable[[Sequence[str], int], list[str]]


def base_of(adapter: Path) -> str:
    return str(json.loads((adapter / "model.json").read_bytes())["base"])


def fetched(name: str) -> Path:
    """The folder of a public model."""
    from leca.convert.hub import open_files

    files = open_files(name)
    files.weights()
    return files.path("spiece.model").parent


def converted(base: Path, compute_type: str, scratch: Path) -> Path:
    """By CTranslate2's own converter, and stored in the type that it is to run in."""
    from ctranslate2.converters import TransformersConverter

    folder = scratch / f"{base.name}-{compute_type}"
    if not folder.exists():
        converter = TransformersConverter(str(base), copy_files=["spiece.model"])
        converter.convert(str(folder), quantization=compute_type)
    return folder


def ctranslate2_engine(
    folder: Path, parallel_batches: int, threads: int, device: str, compute_type: str = "default"
) -> Any:
    """CTranslate2 shares OpenMP with torch, and would leave it with one batch's threads."""
    from ctranslate2 import Translator

    layout = {"inter_threads": parallel_batches, "intra_threads": threads // parallel_batches}
    engine = Translator(str(folder), device, compute_type=compute_type, **layout)
    if torch := sys.modules.get("torch"):  # Importing it would count as CTranslate2's memory.
        torch.set_num_threads(threads)
    return engine


def ctranslate2(
    folder: Path, parallel_batches: int, threads: int, device: str = "cpu"
) -> TranslateTexts:
    subwords = sentencepiece.SentencePieceProcessor(str(folder / "spiece.model"))
    engine = ctranslate2_engine(folder, parallel_batches, threads, device)

    def translate(texts: Sequence[str], batch_size: int) -> list[str]:
        results = engine.translate_batch(
            [[*subwords.encode(_TASK + text, out_type=str), "</s>"] for text in texts],
            max_batch_size=batch_size,
            beam_size=BEAM,
            max_decoding_length=_MOST_TOKENS,
            disable_unk=True,
        )
        return [subwords.decode(result.hypotheses[0]) for result in results]

    return translate


def transformers(base: Path, dtype: Any, device: str) -> TranslateTexts:
    import torch
    from transformers import T5ForConditionalGeneration

    subwords = sentencepiece.SentencePieceProcessor(str(base / "spiece.model"))
    model: Any = T5ForConditionalGeneration.from_pretrained(base, dtype=dtype)
    model.to(device)

    def translate(texts: Sequence[str], batch_size: int) -> list[str]:
        sources = [torch.tensor([*subwords.encode(_TASK + t), subwords.eos_id()]) for t in texts]
        order = sorted(range(len(texts)), key=lambda i: len(sources[i]))
        results: dict[int, str] = {}
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            ids = torch.nn.utils.rnn.pad_sequence([sources[i] for i in batch], True).to(device)
            settings = {"num_beams": BEAM, "max_new_tokens": _MOST_TOKENS, "early_stopping": True}
            found = model.generate(ids, attention_mask=ids != 0, **settings)
            results.update(zip(batch, subwords.decode(found.tolist()), strict=True))
        return [results[index] for index in range(len(texts))]

    return translate


if __name__ == "__main__":  # A process of its own, whose memory is measured.
    folder, parallel, threads, batch_size = sys.argv[1:]
    peer = ctranslate2(Path(folder), int(parallel), int(threads))
    print(*peer(sys.stdin.read().splitlines(), int(batch_size)), sep="\n")
