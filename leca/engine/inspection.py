"""What a model attended to while it wrote a translation."""

from __future__ import annotations

import codecs
from dataclasses import dataclass

import torch

from leca.engine.engine import Engine
from leca.engine.jobs import Output
from leca.inference.decoding import Decoding
from leca.inference.dense import gate_logits
from leca.search.scorer import Source
from leca.text.codec import Codec
from leca.text.vocabulary import EOS


@dataclass(frozen=True)
class Inspection:
    """Attention is the last layer's, averaged over its heads."""

    translation: str
    #: The encoder's subwords, with any terms after their ``<sep>``, and the decoder's.
    source: list[str]
    target: list[str]
    #: [source][source] and [target][source]. Each row sums to 1.
    self_attention: list[list[float]]
    cross_attention: list[list[float]]
    #: For each target subword, the g of equation 5: 0 copies, 1 predicts. None without a pointer.
    gate: list[float] | None


@torch.inference_mode()
def inspect(engine: Engine, output: Output) -> Inspection:
    """One more pass over the finished text, so that the search need not keep attention."""
    network, pipeline, packed = engine.networks[0], engine.pipeline, output.packed
    source, symbols = torch.tensor([packed], device=engine.device), output.hypothesis.symbols
    decoding, attention, gate = Decoding(network), [], []
    decoding.admit([Source(packed)])
    for previous in (EOS, *symbols[:-1]):
        step = decoding.step([0], [previous])
        weights = step.attention[0, len(network.encoder.prefix) :]
        attention.append((weights / weights.sum()).tolist())
        if network.settings.pointer:
            gate.append(gate_logits(network, step).sigmoid().item())
    # Ties put the target's subwords inside the sentence, whose own it can spell too.
    end = 0 if engine.packer.ties else [*packed, pipeline.sep].index(pipeline.sep)
    return Inspection(
        output.text,
        _labels(packed[:end], pipeline.source) + _labels(packed[end:], pipeline.target),
        _labels(symbols, pipeline.target),
        network.encode_with_attention(source)[1][0].float().mean(0).tolist(),
        attention,
        gate if network.settings.pointer else None,
    )


def _labels(symbols: list[int], codec: Codec) -> list[str]:
    names = codec.vocabulary.symbols
    # A letter that is spelled in bytes stands at its last one.
    spell = codecs.getincrementaldecoder("utf-8")("replace").decode
    surfaces = [codec.surfaces[symbol] for symbol in symbols]
    return [
        spell(surface).strip() or ("·" if surface.strip() else names[symbol % len(names)])
        for symbol, surface in zip(symbols, surfaces, strict=True)
    ]
