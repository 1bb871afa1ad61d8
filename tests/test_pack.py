"""`leca pack`, and what opens a model folder."""

import json
import os
import shutil

import pytest
import torch

from leca import InputError, Translator
from leca.nn.checkpoints import read_checkpoint
from leca.nn.stored_model import read_folder, write_folder
from leca.packing import pack
from leca.paths import model_path
from tests.commands import ROOT, decoding, generate, refusal, run, train, train_command
from tests.toy import lines_of, write_lines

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
    done = run("leca", "translate", corpus / "test.en", "--model", moved, "--precision", "fp32")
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
    command = ("leca", "pack", "-o", tmp_path / "model", checkpoint)
    assert "is another model" in refusal(*command, stock_checkpoint)
    assert "symbols" in refusal(*command, "--data", stock_data)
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
    assert 0 < sum(path.stat().st_size for path in model_path("en-de").iterdir()) <= 20_000_000


@pytest.mark.parametrize("version", ["v1", "v1-case"])
def test_what_earlier_releases_stored_still_opens(version, tmp_path):
    folder = FIXTURES / version
    expected = lines_of(folder / "expected.de")
    flags = ("--constraints-file", folder / "test.terms")
    assert generate(folder / "data", folder / "checkpoint.pt", *flags).field("D") == expected
    terms = [line.split("\t") for line in lines_of(folder / "test.terms")]
    results = Translator.load(folder / "model", precision="fp32").translate(
        lines_of(folder / "test.en"), terms, enforce="soft", bare=True
    )
    assert [result.text for result in results] == expected
    done = train(
        folder / "data", tmp_path, "--arch", "leca_transformer", "--warm-start", folder / "model"
    )
    assert "done training" in done.log


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """One model as it was released, and as it is written today."""
    today = tmp_path_factory.mktemp("today") / "model"
    write_folder(*read_folder(FIXTURES / "v1/model"), today)
    return {"released": FIXTURES / "v1/model", "today": today}


@pytest.mark.parametrize(
    ("age", "order"),
    [
        ("released", sorted),
        ("released", lambda lines: sorted(lines, key=str.casefold, reverse=True)),
        ("today", sorted),
        ("today", lambda lines: [*lines[:-2], lines[-1], lines[-2]]),
    ],
)
@pytest.mark.parametrize("files", ["dict.de.txt", "dict.*.txt"])
def test_a_reordered_dictionary_is_refused(folders, tmp_path, age, order, files):
    folder = shutil.copytree(folders[age], tmp_path / "model")
    for path in folder.glob(files):
        write_lines(path, order(lines_of(path)))
    with pytest.raises(InputError, match=r"dict\..*txt.*original"):
        Translator.load(folder)


@pytest.mark.parametrize(
    ("age", "name", "change"),
    [
        ("released", "encoder_layers", 1),
        ("released", "decoder_layers", -1),
        ("released", "encoder_embed_dim", 8),
        ("released", "decoder_attention_heads", 5),
        ("released", "encoder_attention_heads", -2),
        ("today", "encoder_attention_heads", 2),
        ("today", "decoder_attention_heads", -1),
    ],
)
def test_settings_that_the_weights_contradict_are_refused(folders, tmp_path, age, name, change):
    path = shutil.copytree(folders[age], tmp_path / "model") / "model.json"
    content = json.loads(path.read_text())
    content["settings"][name] += change
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"model.json: has {name} {content['settings'][name]}, "):
        Translator.load(path.parent)


def test_a_checkpoint_knows_its_dictionaries_and_its_run(tmp_path):
    data, flags = FIXTURES / "v1/data", ("--arch", "leca_transformer_tiny", "--sampler", "paper")
    for seed in "12":
        train(data, tmp_path / seed, *flags, "--seed", seed, updates=1)
    first, second = (tmp_path / seed / "checkpoint_last.pt" for seed in "12")
    with pytest.raises(InputError, match="from another run"):
        pack([first, second], tmp_path / "model")
    other = shutil.copytree(data, tmp_path / "other")
    for path in other.glob("dict.*"):
        write_lines(path, sorted(lines_of(path)))
    with pytest.raises(InputError, match="trained with"):
        pack([first], tmp_path / "model", other)
    assert "trained with" in refusal(*decoding("generate", other, first))
    assert "trained with" in refusal(*train_command(other, tmp_path, *flags, "--warm-start", first))
