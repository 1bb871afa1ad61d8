"""`leca adapt`, and the replay that keeps a fine-tuned model from forgetting."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from leca import Translator
from leca.data.replay import replay_text
from tests import toy
from tests.commands import ROOT, refusal, run, train, train_command

#: The model knows three translations of each noun. This company always says the last.
OWN_WORDS = {word: words[-1] for words in toy.NOUNS.values() for word in words}


def memory(count=400):
    return {
        source: re.sub(r"\w+", lambda word: OWN_WORDS.get(word[0], word[0]), target)
        for source, target, _ in toy.pairs(count, seed=5)
    }


def write_po(path, pairs):
    entries = (f'msgid "{source}"\nmsgstr "{target}"\n' for source, target in pairs.items())
    return toy.write_lines(path, entries)


def test_a_killed_run_goes_on_and_its_model_speaks_as_the_memory_does(model, tmp_path):
    command = ["adapt", write_po(tmp_path / "de.po", memory(500)), "--model", model]
    command += ["-o", tmp_path / "mine"]
    killed = subprocess.Popen(
        [sys.executable, "-m", "leca", *map(str, command)], cwd=ROOT, stderr=subprocess.DEVNULL
    )
    while not list(tmp_path.glob("mine.adapting-*/checkpoints/checkpoint_last.pt")):
        assert killed.poll() is None
        time.sleep(0.02)
    os.kill(killed.pid, signal.SIGKILL)
    killed.wait()
    assert not (tmp_path / "mine").exists()

    done = run("leca", *command)
    assert "going on from" in done.err
    assert int(re.search(r"training: (\d+)%", done.err)[1]) > 20
    before, after = map(float, re.search(r"([\d.]+) before, ([\d.]+) after", done.out).groups())
    assert after > before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["de.po", "mine"]
    [result] = Translator.load(tmp_path / "mine").translate(["The red boat sees the old dog."])
    assert result.text == "Das rote Schiff sieht das alte Rüde."


def test_a_model_that_got_no_better_is_not_written(model, tmp_path):
    """Its own translations are the references, so nothing can beat it."""
    sources = list(memory(260))
    targets = [result.text for result in Translator.load(model).translate(sources)]
    files = [
        toy.write_lines(tmp_path / n, lines) for n, lines in (("en", sources), ("de", targets))
    ]
    message = refusal("leca", "adapt", *files, "--model", model, "-o", tmp_path / "mine")
    assert "got no better (chrF 100.0 before" in message
    assert sorted(tmp_path.iterdir()) == sorted(files)


def test_what_cannot_work_is_refused_before_any_training(model, tmp_path):
    small = write_po(tmp_path / "small.po", memory(150))
    large, flags = (
        write_po(tmp_path / "de.po", memory()),
        ("--model", model, "-o", tmp_path / "new"),
    )
    assert re.search(r"small.po: has 1\d\d .* needs 200", refusal("leca", "adapt", small, *flags))
    assert "more --minutes" in refusal("leca", "adapt", large, *flags, "--minutes", 0.01)
    assert "already exists" in refusal("leca", "adapt", large, *flags, "-o", model)
    assert sorted(tmp_path.iterdir()) == [large, small]


def test_replay_keeps_what_the_new_text_lacks(data, model, tmp_path):
    """The new text is about dogs and cars alone."""
    pairs = [p[:2] for p in toy.pairs(6000, 3) if not re.search("house|ch|gar|ph|doc|boat", p[0])]
    for language, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        toy.write_lines(tmp_path / f"new.{language}", lines)
    run("leca", "prepare", "--like", data, "--train", tmp_path / "new", "-o", tmp_path / "data")
    old = toy.write_lines(tmp_path / "old.en", (pair[0] for pair in toy.pairs(200, 4)))
    sources = [f"The {noun} sees the dog." for noun in ("house", "garden", "boat", "doctor")]
    kept = []
    for name, flags in (("plain", ()), ("replay", ("--replay", 200, "--replay-text", old))):
        train(
            *(tmp_path / "data", tmp_path / name, "--arch", "leca_transformer", "--dropout", 0),
            *("--warm-start", model, "--sampler", "paper", "--disable-validation", *flags),
            *("--optimizer", "leca_muon", "--lr", 0.02),
            updates=60,
        )
        run("leca", "pack", tmp_path / name / "checkpoint_last.pt", "-o", tmp_path / name / "model")
        results = Translator.load(tmp_path / name / "model").translate(sources, bare=True)
        nouns = (toy.NOUNS[source.split()[1]] for source in sources)
        kept.append(
            sum(any(w in r.text for w in own) for r, own in zip(results, nouns, strict=True))
        )
    assert kept[0] < kept[1] == len(sources)


def test_replay_needs_a_model_to_start_from(data, tmp_path):
    command = train_command(data, tmp_path, "--arch", "leca_transformer_tiny", "--replay", 5)
    assert "--warm-start" in refusal(*command)


@pytest.mark.parametrize("size", [0, 7, 3000])
def test_our_text_to_replay_is_whole_sentences_without_the_tested_verbs(size):
    lines = replay_text("en-GB", size, seed=1)
    assert len(set(lines)) == len(lines) == size
    assert not re.search(r"[{}|\[\]]", "".join(lines))
    assert set(lines).isdisjoint(toy.lines_of(ROOT / "examples/prohibitions.txt"))
    assert lines == replay_text("en", size, seed=1)
