"""Small untrained models, built as fairseq builds them."""

from argparse import Namespace

import numpy as np
import torch
from fairseq.models import ARCH_CONFIG_REGISTRY
from torch.nn.utils.rnn import pad_sequence

import leca.tasks  # noqa: F401 (registers the architectures)
from leca.inference.scorer import NetworkScorer
from leca.nn.adapters import add_adapters
from leca.nn.model import LecaTransformer
from leca.search.beam import Beam
from leca.search.options import SearchOptions
from leca.search.scorer import Source
from leca.tasks.case_criterion import CaseCrossEntropyConfig
from leca.tasks.dictionary import LecaDictionary
from leca.text.packed import pack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, PAD
from tests.slow_search import run_searches

CPU = torch.device("cpu")
CASES = {20: 1, 23: 2, 31: 1}
T5 = {
    "t5_layers": True,
    "no_token_positional_embeddings": True,
    "head_dim": 48,
    "relative_buckets": 8,
    "relative_distance": 10,
    "output_bias": True,
    "source_prefix": "17 18",
    "decoder_prefix": "0",
    "ties": True,
}
TRACKING = {"track_terms": True}


def padded(rows):
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=PAD)


def forced_log_probs(network, sources, targets):
    """Of each symbol of each target, which has its end token, from the inference network."""
    scorer = NetworkScorer([network])
    searches = [Beam(SearchOptions(), len(own), [[s] for s in own], 1) for own in targets]
    found = run_searches(scorer, list(map(Source, sources)), searches)
    return [np.diff(best.running_scores, prepend=0).tolist() for [best] in found]


def untrained(data, arch="leca_transformer_tiny", seed=0, **settings):
    """Every weight is random, those that start at 0 or 1 too, so that none can hide a mistake."""
    dictionary = LecaDictionary.load(str(data / "dict.de.txt"))
    args = Namespace(**{"dropout": 0.0, **settings})
    ARCH_CONFIG_REGISTRY[arch](args)
    torch.manual_seed(seed)
    pipeline = Pipeline.load(data)
    task = Namespace(source_dictionary=dictionary, target_dictionary=dictionary, pipeline=pipeline)
    model = LecaTransformer.build_model(args, task)
    model.codec = pipeline.target
    if args.lora_rank:
        add_adapters(model, args.lora_rank)
    biases = [value for name, value in model.named_buffers() if "relative_bias" in name]
    with torch.no_grad():
        for parameter in [*model.parameters(), *biases]:
            parameter += 0.05 * torch.randn_like(parameter)
    return model.eval()


def batch(model, left_pad=False):
    """Sources with 2, 0 and 1 constraints and repeated tokens, and targets that copy some."""
    sep = model.encoder.sep
    rows = [
        pack([10, 11, 12, 10], [[20, 21], [22]], sep),
        pack([13, 14], [], sep),
        pack([15], [[15, 23, 23]], sep),
    ]
    if model.cfg.ties:
        tie, lemma, exact, end = model.encoder.dictionary.indices["<tie>"] + torch.arange(4)
        rows[1] = list(map(int, [13, tie, 14, 16, lemma, 31, end, tie, exact, 33, end, EOS]))
    targets = [[20, 21, 30, 10, EOS], [31, EOS], [15, 23, 32, EOS]]
    if hasattr(model.decoder, "case"):
        rows, targets = (
            [[s + CASES.get(s, 0) * len(model.decoder.dictionary) for s in row] for row in own]
            for own in (rows, targets)
        )
    source = padded([row[::-1] for row in rows]).flip(1) if left_pad else padded(rows)
    previous = padded([[EOS, *row[:-1]] for row in targets])
    inputs = {
        "src_tokens": source,
        "src_lengths": source.ne(PAD).sum(1),
        "prev_output_tokens": previous,
    }
    return {"net_input": inputs, "target": padded(targets), "ntokens": sum(map(len, targets))}


def criterion_of(kind, model, label_smoothing=0.1, **flags):
    cfg = CaseCrossEntropyConfig(label_smoothing=label_smoothing, sentence_avg=False, **flags)
    return kind.build_criterion(cfg, Namespace(target_dictionary=model.decoder.dictionary))


def log_probs(model, inputs):
    return model.get_normalized_probs(model(**inputs), log_probs=True)
