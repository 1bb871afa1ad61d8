"""A SentencePiece model from the ``tokenizer.json`` that was made of it.

transformers 5 saves T5 and NLLB with that file alone.
"""

from __future__ import annotations

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leca.convert.files import JsonFile
from leca.errors import InputError
from leca.text.pipeline import read_subwords
from leca.text.subwords import PublicSentencePiece, Subwords

TOKENIZER_JSON = "tokenizer.json"
_FOUR = ("<s>", "<pad>", "</s>", "<unk>")
_MALFORMED = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def read_sentencepiece(path: Path) -> Subwords:
    """From its own file, or from a tokenizer.json."""
    if path.name != TOKENIZER_JSON:
        return read_subwords(PublicSentencePiece, path)
    file = JsonFile(path)
    try:
        subwords = PublicSentencePiece(_rebuilt(file))
        subwords.encode("a")
    except _MALFORMED as error:
        raise file.damaged(f"it describes no SentencePiece model ({error})") from None
    return subwords


def ids_in(file: JsonFile) -> tuple[dict[str, int], dict[str, int]]:
    """The ids of the pieces, and those of the tokens that were added to them."""
    try:
        vocabulary = file.content["model"]["vocab"]
        if isinstance(vocabulary, list):
            vocabulary = {piece: id_ for id_, (piece, _) in enumerate(vocabulary)}
        tokens = file.get("added_tokens", list, [])
        added = {str(t["content"]): t["id"] for t in tokens if t["content"] not in _FOUR}
        return {piece: id_ for piece, id_ in vocabulary.items() if piece not in added}, added
    except _MALFORMED:
        raise file.damaged("it has no vocabulary") from None


def _rebuilt(file: JsonFile) -> bytes:
    from sentencepiece import sentencepiece_model_pb2

    model, proto = file.content["model"], sentencepiece_model_pb2.ModelProto()
    if "merges" in model:
        # SentencePiece merges the pair whose result has the best score.
        proto.trainer_spec.model_type = proto.trainer_spec.BPE
        merges = [m.replace(" ", "") if isinstance(m, str) else "".join(m) for m in model["merges"]]
        scores = {piece: -rank for rank, piece in enumerate(dict.fromkeys(merges))}
    else:
        scores = dict(model["vocab"])
    proto.trainer_spec.byte_fallback = bool(model.get("byte_fallback"))
    ids = ids_in(file)[0]
    for piece in sorted(ids, key=ids.__getitem__):
        entry = proto.pieces.add(piece=piece, score=scores.get(piece, -len(ids)))
        if piece in _FOUR:
            entry.type = entry.UNKNOWN if piece == "<unk>" else entry.CONTROL
        elif proto.trainer_spec.byte_fallback and len(piece) == 6 and piece.startswith("<0x"):
            entry.type = entry.BYTE
    for step in _steps(file.content.get("normalizer")):
        if step["type"] == "Precompiled":
            table = base64.b64decode(step["precompiled_charsmap"] or "")
            proto.normalizer_spec.precompiled_charsmap = table
        elif step["type"] not in ("Replace", "Strip"):  # These squeeze spaces, as we do anyway.
            raise InputError(file.path, None, f"its {step['type']} normaliser is not supported")
    return bytes(proto.SerializeToString())


def _steps(normalizer: Any) -> Iterator[dict[str, Any]]:
    if normalizer and normalizer["type"] == "Sequence":
        for part in normalizer["normalizers"]:
            yield from _steps(part)
    elif normalizer:
        yield normalizer
