from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from leca import Translator
from leca.evaluation import plots
from leca.text.packed import pack
from leca.text.vocabulary import EOS
from tests.commands import refusal, run


def test_what_is_drawn_is_what_the_trained_model_computes(model, checkpoint, data):
    from fairseq import checkpoint_utils

    import leca.tasks  # noqa: F401

    translator = Translator.load(model, precision="fp32")
    seen = translator.inspect("The dog sees the car.", ["Rüde"])
    source, target = translator.pipeline.source, translator.pipeline.target
    packed = pack(
        source.encode("The dog sees the car."),
        [target.encode_term("Rüde")],
        translator.pipeline.sep,
    )
    [trained], _ = checkpoint_utils.load_model_ensemble([str(checkpoint)])
    previous = torch.tensor([[EOS, *target.encode(seen.translation)]])
    _, extra = trained.eval()(torch.tensor([packed]), None, previous, features_only=True)
    assert np.allclose(seen.cross_attention, extra["attn"][0][0].detach(), atol=1e-4)
    assert np.allclose(np.sum(seen.self_attention, 1), 1, atol=1e-4)
    assert len(seen.source) == len(packed)


def test_the_gate_opens_for_a_copied_term(bundled):
    seen = bundled.inspect("The dog sleeps.", ["Xq7"])
    assert seen.gate[seen.target.index("q")] < 0.5 < seen.gate[seen.target.index("schläft")]


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_pictures_are_written(bundled, tmp_path, kind, start):
    seen = bundled.inspect("It costs $5.", ["$5"])
    seen.target[0] = "$\\oops$\U0010fffd"  # Bad as mathematics, and in no font.
    assert plots.plot(seen, tmp_path / f"a.{kind}") == {"\U0010fffd"}
    assert (tmp_path / f"a.{kind}").read_bytes().startswith(start)


def test_chinese_and_dollars_are_text_in_svg(tmp_path):
    flags = ("--model", "bundled", "-o", tmp_path / "a.svg")
    run("leca", "plot", "--model", "bundled", "I like sushi for $5.", "寿司", "$5", *flags)
    texts = {element.text for element in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert {"寿", "司", "$", "<sep>"} <= texts


def test_an_unknown_format_is_refused(tmp_path):
    assert ".png, .svg, .pdf" in refusal("leca", "plot", "Hi", "-o", tmp_path / "a.bmp")
