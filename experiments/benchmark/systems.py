"""Ours and our peers behind one interface: the same weights, text, beam and length limit."""

from __future__ import annotations

import ctypes
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.models.transformer import TransformerModel
from fairseq.search import LexicallyConstrainedBeamSearch
from fairseq.sequence_generator import SequenceGenerator
from fairseq.token_generation_constraints import pack_constraints

from experiments.benchmark.t5_peers import ctranslate2_engine
from leca import compat
from leca.data.workers import chunked
from leca.engine.engine import Engine
from leca.errors import LecaError
from leca.export import export_ctranslate2
from leca.inference.linear import PRECISIONS, dtype_of
from leca.inference.network import Network
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import read_folder
from leca.search.options import SearchOptions
from leca.terms.term import Request
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, PAD

#: CTranslate2 needs this on a GPU, and torch may have brought another version.
_CUBLAS = "libcublas.so.12"

#: Raw sentences and a batch size in, raw translations out.
Translate = Callable[[Sequence[Request], int], list[str]]


@dataclass(frozen=True)
class Setup:
    model: Path
    device: str
    options: SearchOptions

    def ours(self, enforce: str = "soft", precision: str = "auto", **changes: Any) -> Translate:
        stored, pipeline = read_folder(self.model)
        device = torch.device(self.device)
        network = Network.of(stored, pipeline.target, dtype_of(precision, device), device)
        engine = Engine([network], pipeline)

        def translate(requests: Sequence[Request], batch_size: int) -> list[str]:
            options = replace(self.options, batch_size=batch_size, **changes)
            jobs, texts = list(map(engine.packer.job, requests)), []
            for outputs in engine.translate(jobs, enforce, options):
                if isinstance(outputs, LecaError):
                    raise outputs
                texts.append(outputs[0].text)
            return texts

        return translate

    def fairseq(self, constrained: bool = False, precision: str = "fp32") -> Translate:
        """What ``fairseq-generate`` runs, or ``fairseq-interactive --constraints unordered``."""
        stored, pipeline = read_folder(self.model)
        model, dictionary = stock_transformer(stored.settings, pipeline)
        model.load_state_dict({**model.state_dict(), **stored.weights})
        model.to(self.device, PRECISIONS[precision])
        model.make_generation_fast_(beamable_mm_beam_size=self.options.beam)
        generator = SequenceGenerator(
            [model],
            dictionary,
            self.options.beam,
            max_len_b=self.options.max_len_b,
            min_len=self.options.min_len,
            search_strategy=LexicallyConstrainedBeamSearch(dictionary, "unordered")
            if constrained
            else None,
        )

        def translate(requests: Sequence[Request], batch_size: int) -> list[str]:
            sources = [torch.tensor([*pipeline.source.encode(r.text), EOS]) for r in requests]
            texts = [""] * len(requests)
            for batch in chunked(
                sorted(range(len(sources)), key=lambda i: len(sources[i])), batch_size
            ):
                tokens = collate_tokens([sources[i] for i in batch], PAD, left_pad=True).to(
                    self.device
                )
                sample = {"net_input": {"src_tokens": tokens, "src_lengths": tokens.ne(PAD).sum(1)}}
                terms = None
                if constrained:
                    encode = pipeline.target.encode_term
                    each = [
                        [torch.tensor(encode(term.target[0])) for term in requests[i].terms]
                        for i in batch
                    ]
                    terms = pack_constraints(each).to(self.device)
                try:
                    found = generator.generate([model], sample, constraints=terms)
                except AssertionError:
                    # At the length limit, one sentence with unmet terms costs fairseq its batch.
                    if not constrained:
                        raise
                    continue
                for index, nbest in zip(batch, found, strict=True):
                    texts[index] = (
                        pipeline.target.decode(nbest[0]["tokens"].tolist()) if nbest else ""
                    )
            return texts

        return translate

    def ctranslate2(self, compute_type: str, parallel_batches: int) -> Translate:
        exported = self.model.with_name(self.model.name + "-ctranslate2")
        if not exported.exists():
            export_ctranslate2(self.model, exported)
        pipeline = Pipeline.load(exported)
        source, target = pipeline.source, pipeline.target
        threads, kind = torch.get_num_threads(), torch.device(self.device).type
        engine = ctranslate2_engine(exported, parallel_batches, threads, kind, compute_type)

        def translate(requests: Sequence[Request], batch_size: int) -> list[str]:
            results = engine.translate_batch(
                [source.vocabulary.spell([*source.encode(r.text), EOS]) for r in requests],
                max_batch_size=batch_size,
                beam_size=self.options.beam,
                max_decoding_length=self.options.max_len_b,
                min_decoding_length=self.options.min_len,
            )
            return [
                target.decode(target.vocabulary.ids(result.hypotheses[0])) for result in results
            ]

        return translate


def reduced_precisions(device: str) -> dict[str, torch.dtype]:
    """What torch's own layers multiply in faster than fp32 on this device."""
    names = ["bf16"] * compat.cpu_has_fast_bf16() if device == "cpu" else ["fp16"]
    return {name: PRECISIONS[name] for name in names}


def compute_types(device: str) -> dict[str, str]:
    """CTranslate2's names for the precisions that it has on this device."""
    if device != "cpu":
        try:
            ctypes.CDLL(_CUBLAS)
        except OSError:
            return {}
    import ctranslate2

    supported = ctranslate2.get_supported_compute_types(torch.device(device).type)
    kinds = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "int8": "int8"}
    return {name: kind for name, kind in kinds.items() if kind in supported}


def stock_transformer(settings: ModelSettings, pipeline: Pipeline) -> tuple[Any, Any]:
    """fairseq's own Transformer, untrained, and its dictionary."""
    dictionary = Dictionary()
    for symbol in pipeline.target.vocabulary.symbols:
        dictionary.add_symbol(symbol)
    task = Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    model = TransformerModel.build_model(Namespace(**settings.shape()), task)
    compat.use_portable_encoder_layers(model)
    return model, dictionary
