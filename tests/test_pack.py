"""`leca pack`, and what opens a model folder."""

import json
import os
import shutil

import pytest
import torch

from leca import InputError, Translator
from leca.nn.checkpoints import read_checkpoint
from leca.nn.stored_model import read_folder
from leca.paths import model_path
from tests.commands import ROOT, generate, refusal, run, train
from tests.toy import lines_of

FIXTURES = ROOT / "tests/fixtures"


def test_packing_averages(data, checkpoint, tmp_path):
    train(data, tmp_path, "--arch", "leca_transformer_tiny", "--sampler", "paper", updates=1)
    paths = checkpoint, tmp_path / "checkpoint_last.pt"
    run("leca", "pack", *paths, "-o", tmp_path / "model")
    first, second = (read_checkpoint(path)[0].weights for path in paths)
    mean = {key: (first[key] + second[key]) / 2 for key in first}
    torch.testing.assert_close(read_folder(tmp_path / "model")[0].weights, mean)


def test_a_folder_translates_as_its_checkpoint_does(corpus, data, checkpoint, model, tmp_path):
    moved = shutil.copytree(model, tmp_path / "somewhere else")
    done = run("leca", "translate", corpus / "test.en", "--model", moved)
    assert done.out.splitlines() == generate(data, checkpoint).field("D")


def test_a_stock_checkpoint_packs(stock_checkpoint, tmp_path):
    run("leca", "pack", stock_checkpoint, "-o", tmp_path / "model")
    [result] = Translator.load(tmp_path / "model").translate(
        ["The dog sees the house ."], [["Gebäude", "Rüde"]]
    )
    assert result.text == "Das Rüde sieht das Gebäude ."


def test_what_does_not_belong_together_is_refused(
    checkpoint, stock_checkpoint, stock_data, tmp_path
):
    pack = ("leca", "pack", "-o", tmp_path / "model", checkpoint)
    assert "is another model" in refusal(*pack, stock_checkpoint)
    assert "symbols" in refusal(*pack, "--data", stock_data)
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "bad.pt")
    assert "loads safely" in refusal("leca", "pack", tmp_path / "bad.pt", "-o", tmp_path / "model")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "name",
    ["model.json", "model.safetensors", "pipeline.json", "sentencepiece.model", "dict.de.txt"],
)
@pytest.mark.parametrize("damage", ["missing", "cut off"])
def test_a_damaged_folder_is_refused(model, tmp_path, name, damage):
    path = shutil.copytree(model, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    if damage == "missing":
        path.unlink()
    with pytest.raises(InputError, match=name):
        Translator.load(tmp_path / "model")


def test_a_newer_format_is_refused(model, tmp_path):
    path = shutil.copytree(model, tmp_path / "model") / "model.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "format_version": 99}))
    assert "upgrade LeCA" in refusal("leca", "translate", "--model", tmp_path / "model")


def test_the_bundled_model_is_small():
    assert 0 < sum(path.stat().st_size for path in model_path(None).iterdir()) <= 20_000_000


@pytest.mark.parametrize("version", ["v1", "v1-case"])
def test_what_earlier_releases_stored_still_opens(version, tmp_path):
    folder = FIXTURES / version
    expected = lines_of(folder / "expected.de")
    flags = ("--constraints-file", folder / "test.terms")
    assert generate(folder / "data", folder / "checkpoint.pt", *flags).field("D") == expected
    terms = [line.split("\t") for line in lines_of(folder / "test.terms")]
    results = Translator.load(folder / "model").translate(
        lines_of(folder / "test.en"), terms, enforce="soft"
    )
    assert [result.text for result in results] == expected
    done = train(
        folder / "data", tmp_path, "--arch", "leca_transformer", "--warm-start", folder / "model"
    )
    assert "done training" in done.log
