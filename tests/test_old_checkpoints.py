"""fairseq's released models: its 0.7 layout, numpy 1's pickles, Moses's escapes and fastBPE."""

import io
import shutil
from argparse import Namespace
from collections import OrderedDict

import numpy as np
import pytest
import sacremoses
import torch

from leca import Translator
from leca.nn.checkpoints import read_checkpoint
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import read_folder
from leca.text.pipeline import Pipeline
from leca.text.subwords import BytePairs
from leca.text.tokenizers import tokenizer_behind
from tests import toy
from tests.commands import STOCK, generate, refusal, run, train
from tests.conftest import STOCK_TINY, preprocess

SOURCE, TARGET = 'The e-mail says: "R&D isn\'t [new]".', 'Das E-Mail sagt "neu" zu R&D.'
EVERY_LINE = ("--required-batch-size-multiple", 1)
# What fairseq 0.7's flags lacked, or called otherwise.
NEWER_FLAGS = ("activation_fn", "no_scale_embedding", "layernorm_embedding", "decoder_input_dim")


class AverageMeter:
    def __init__(self):
        self.val, self.sum = np.float32(1.5), torch.tensor(3.0)


class TimeMeter:
    def __init__(self):
        self.start, self.n = 1560000000.0, 7


def save_as_in_2019(state, path):
    """In torch's first format, and under the module names of numpy 1 and fairseq 0.7."""
    stream = io.BytesIO()
    torch.save(state, stream, _use_new_zipfile_serialization=False)
    content = stream.getvalue().replace(b"numpy._core.", b"numpy.core.")
    path.write_bytes(content.replace(f"c{__name__}\n".encode(), b"cfairseq.meters\n"))
    return path


def as_in_fairseq_07(state):
    weights, config = OrderedDict(), state["cfg"]["model"]
    for key, value in state["model"].items():
        if ".q_proj." in key:
            parts = [state["model"][key.replace("q_proj", f"{x}_proj")] for x in "qkv"]
            weights[key.replace("q_proj.", "in_proj_")] = torch.cat(parts)
        elif key == "decoder.output_projection.weight":
            if not config.share_all_embeddings:
                weights["decoder.embed_out"] = value
        elif key.endswith(".version"):
            weights[key] = torch.tensor([2.0])
        elif ".k_proj." not in key and ".v_proj." not in key:
            if key.startswith("encoder."):
                key = key.replace("self_attn_layer_norm", "layer_norms.0")
                key = key.replace("final_layer_norm", "layer_norms.1")
            weights[key] = value
    args = {name: value for name, value in vars(config).items() if name not in NEWER_FLAGS}
    args |= {"data": ["/private/home/wmt19/data-bin"], "source_lang": "en", "target_lang": "de"}
    meters = OrderedDict(train_loss=AverageMeter(), wps=TimeMeter())
    return {
        "args": Namespace(**args),
        "model": weights,
        "optimizer_history": state["optimizer_history"],
        "extra_state": {"train_meters": meters, "best": np.float64(4.2), "bleu": np.zeros(4)},
    }


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """Raw text, and data made of it as in fairseq's examples, with fastBPE's codes."""
    raw, cut = tmp_path_factory.mktemp("raw"), tmp_path_factory.mktemp("cut")
    toy.write_corpus(raw, {"train": 40, "valid": 2, "test": 2})
    tokenized = {}
    for language, odd in (("en", SOURCE), ("de", TARGET)):
        moses = sacremoses.MosesTokenizer(language)
        for split in ("train", "valid", "test"):
            path = raw / f"{split}.{language}"
            lines = toy.lines_of(toy.write_lines(path, [odd, odd, *toy.lines_of(path)]))
            tokenized[path.name] = [moses.tokenize(line, True, return_str=True) for line in lines]
    bpe, _ = BytePairs.learn(tokenized["train.en"] + tokenized["train.de"], 400, 1)
    for name, lines in tokenized.items():
        toy.write_lines(cut / name, (" ".join(bpe.encode(line)) for line in lines))
    data = preprocess(cut, cut / "data", "--joined-dictionary")
    codes = [f"{merge} 7" for merge in bpe.model.decode().splitlines()[1:]]
    return Namespace(raw=raw, cut=cut, data=data, codes=toy.write_lines(cut / "bpecodes", codes))


def trained(stock, folder, *flags):
    """A checkpoint of today, and the same in a folder like those that fairseq released."""
    train(stock.data, folder, *STOCK_TINY, *EVERY_LINE, *flags, updates=2, plugin=())
    today, released = folder / "checkpoint_last.pt", folder / "released"
    released.mkdir()
    for path in (*stock.data.glob("dict.*"), stock.codes):
        shutil.copy(path, released)
    state = torch.load(today, weights_only=False)
    return today, save_as_in_2019(as_in_fairseq_07(state), released / "model.pt")


@pytest.fixture(scope="module")
def checkpoints(stock, tmp_path_factory):
    return trained(stock, tmp_path_factory.mktemp("tied"), "--share-all-embeddings")


@pytest.fixture(scope="module")
def packed(checkpoints):
    run("leca", "pack", checkpoints[1], "-o", checkpoints[1].parent.parent / "model")
    return checkpoints[1].parent.parent / "model"


def test_fairseq_itself_takes_our_imitation_for_the_same_model(stock, checkpoints):
    today, old = (
        generate(stock.data, path, "--beam", 1, *EVERY_LINE, plugin=STOCK) for path in checkpoints
    )
    assert today.rows("H") == old.rows("H") != []


def test_the_old_layout_holds_the_same_model(stock, checkpoints, tmp_path):
    pre_norm = ("--encoder-normalize-before", "--decoder-normalize-before")
    for paths in (checkpoints, trained(stock, tmp_path, *pre_norm)):
        today, old = (read_checkpoint(path)[0] for path in paths)
        assert old.settings == today.settings != ModelSettings()
        torch.testing.assert_close(old.weights, today.weights, atol=0, rtol=0)


def test_a_released_model_takes_and_gives_raw_text(stock, packed):
    pipeline = Pipeline.load(packed)
    for codec, text in ((pipeline.source, SOURCE), (pipeline.target, TARGET)):
        pieces = toy.lines_of(stock.cut / f"test.{codec.language}")[0].split()
        assert {"@-@", "&amp;", "&quot;"} <= set(pieces)
        assert codec.vocabulary.spell(codec.encode(text)) == pieces
    assert pipeline.target.decode(pipeline.target.encode(TARGET), ["R&D"]) == TARGET
    [result] = Translator.load(packed).translate([SOURCE], [["E-Mail", "R&D"]], beam=2)
    assert "E-Mail" in result.text and "R&D" in result.text
    assert not any(mark in result.text for mark in ("@-@", "&amp;", "&quot;"))


def test_terms_for_stock_data_may_be_raw_or_escaped(stock, checkpoints, tmp_path):
    terms = toy.write_lines(tmp_path / "terms", ["E-Mail\tR&D", "E @-@ Mail\tR &amp; D", "", ""])
    flags = ("--constraints-file", terms, "--bpe-codes", stock.codes, "--remove-bpe", "--beam", 2)
    for line in generate(stock.data, checkpoints[1], *flags).field("D")[:2]:
        assert "E @-@ Mail" in line and "R &amp; D" in line


def test_a_released_model_fine_tunes_into_leca(stock, checkpoints, packed, tmp_path):
    splits = ("--train", stock.raw / "train", "--valid", stock.raw / "valid", "--workers", 1)
    done = run("leca", "prepare", "--like", packed, *splits, "-o", tmp_path / "data")
    assert "unknown" not in done.err
    for start in (packed, checkpoints[1]):
        folder = tmp_path / start.name
        flags = ("--arch", "leca_transformer", "--warm-start", start, "--frequent-words", 2)
        train(tmp_path / "data", folder, *flags, "--lr", 1e-6, updates=1)
        tuned, key = (
            read_checkpoint(folder / "checkpoint_last.pt")[0],
            "encoder.layers.0.fc1.weight",
        )
        assert tuned.settings.pointer
        torch.testing.assert_close(tuned.weights[key], read_folder(packed)[0].weights[key])


def test_the_tokenizer_can_be_named(checkpoints, tmp_path):
    run("leca", "pack", checkpoints[1], "-o", tmp_path / "model", "--tokenizer", "none")
    assert Pipeline.load(tmp_path / "model").target.tokenizer.name == "none"


@pytest.mark.parametrize(
    ("pieces", "name"),
    [
        (["the", "&quot;", "@-@", '"'], "moses-escapes-hyphens"),
        (["the", "&apos;"], "moses-escapes"),
        (["the", '"', "@-@"], "moses-hyphens"),
        (["the", '"', "&", "&amp;"], "none"),
    ],
)
def test_a_dictionary_tells_how_moses_ran(pieces, name):
    assert tokenizer_behind([pieces]).name == name


def test_a_class_that_is_not_known_to_be_harmless_is_named(tmp_path):
    torch.save({"model": {}, "extra_state": AverageMeter()}, tmp_path / "model.pt")
    message = refusal("leca", "pack", tmp_path / "model.pt", "-o", tmp_path / "model")
    assert message.endswith(f"it holds a {__name__}.AverageMeter")
