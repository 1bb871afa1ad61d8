"""Public models: against transformers, through the real commands, and from a hub of our own."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from argparse import Namespace
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
import transformers as tf
from fairseq.models import ARCH_CONFIG_REGISTRY
from hypothesis import given, settings
from hypothesis import strategies as st

import leca.paths
from leca import LecaError, Translator
from leca.convert import open_public
from leca.export import source_tokens
from leca.inference.layers import Weights
from leca.inference.network import Network
from leca.loading import load_languages, load_model, load_pipeline, model_for
from leca.nn.checkpoints import read_checkpoint
from leca.nn.model import LecaTransformer
from leca.tasks.dictionary import LecaDictionary
from leca.tasks.warm_start import WarmStart
from leca.text.packed import pack
from leca.text.vocabulary import EOS, UNK
from tests import toy
from tests.commands import ROOT, generate, refusal, run, train, train_command
from tests.models import CPU, forced_log_probs, log_probs, padded
from tests.public_models import BUILDERS, ODD_SOURCE, ODD_TARGET, SOURCES, TARGETS, Public, marian

EN_DE = ("-s", "en", "-t", "de")
TERMS = [
    "Äpfel",
    "{x}",
    "m²",
    "Acme™",
    "Proﬁl",
    "ＡＢＣ",
    "🙂",
    "E-Mail",
    "R&D",
    "„a“ <b> …",
    "寿司",
]


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    """Builds a family's model when a test first asks for it."""
    return cache(lambda family: BUILDERS[family](tmp_path_factory.mktemp(family)))


def network_of(stored, pipeline):
    return Network(stored.settings, Weights(stored.weights, torch.float32, CPU), pipeline.target)


def warm_started(name, pipeline, folder):
    """fairseq's model as `--warm-start` makes it."""
    pipeline.save(folder)
    source, target = (LecaDictionary.load(str(folder / f"dict.{x}.txt")) for x in ("en", "de"))
    args, start = Namespace(dropout=0.0), WarmStart(name, pipeline, "none")
    ARCH_CONFIG_REGISTRY["leca_no_pointer" if source == target else "plain_transformer"](args)
    start.shape(args)
    task = Namespace(source_dictionary=source, target_dictionary=target)
    model = LecaTransformer.build_model(args, task)
    start.fill(model)
    return model.eval()


def their_pieces(tokenizer, ids, target):
    pieces = tokenizer.convert_ids_to_tokens(ids)
    if isinstance(tokenizer, tf.FSMTTokenizer):
        table = tokenizer.decoder if target else {i: p for p, i in tokenizer.encoder.items()}
        return [(table[i] + "@@").replace("</w>@@", "") for i in ids]
    if isinstance(tokenizer, tf.MarianTokenizer) and not target:
        return list(map({i: p for p, i in tokenizer.encoder.items()}.get, ids))
    return pieces


@torch.no_grad()
def check_against_transformers(public, name, pairs, folder):
    tokenizer = tf.AutoTokenizer.from_pretrained(public.folder, **public.tokenizer_options)
    oracle = tf.AutoModelForSeq2SeqLM.from_pretrained(public.folder).eval()
    stored, pipeline = load_model(name, "en", "de")
    before = len(stored.settings.source_prefix.split())
    forced = len(stored.settings.decoder_prefix.split()[1:])
    sources, targets, expected = [], [], []
    for source, target in pairs:
        sources.append([*pipeline.source.encode(source), EOS])
        targets.append([*pipeline.target.encode(target), EOS])
        ids, labels = (
            tokenizer(public.task + source).input_ids,
            tokenizer(text_target=target).input_ids,
        )
        if isinstance(tokenizer, tf.FSMTTokenizer):  # It cuts every text as a source.
            swapped = tokenizer.tgt_vocab_file, tokenizer.src_vocab_file, tokenizer.merges_file
            labels = tf.FSMTTokenizer(["de", "en"], *swapped)(target).input_ids
        assert pipeline.source.vocabulary.spell(sources[-1][:-1]) == their_pieces(
            tokenizer, ids[before:-1], target=False
        )
        assert pipeline.target.vocabulary.spell(targets[-1][:-1]) == their_pieces(
            tokenizer, labels[forced:-1], target=True
        )
        previous = torch.tensor([[oracle.config.decoder_start_token_id, *labels[:-1]]])
        logits = oracle(torch.tensor([ids]), decoder_input_ids=previous, use_cache=False).logits
        expected.append(logits[0].log_softmax(-1)[range(len(labels)), labels][forced:])

    previous, following = padded([[EOS, *t[:-1]] for t in targets]), padded(targets)
    left_padded = padded([source[::-1] for source in sources]).flip(1)
    inputs = {"src_tokens": left_padded, "src_lengths": None, "prev_output_tokens": previous}
    training = log_probs(warm_started(name, pipeline, folder), inputs)
    # To be learned, the added symbols start out with a little probability.
    end = pipeline.target.vocabulary.stock_size
    training = training[..., : end - stored.settings.added_symbols].log_softmax(-1)
    decoding = forced_log_probs(network_of(stored, pipeline), sources, targets)
    for chosen in (map(torch.tensor, decoding), training.gather(2, following[..., None])[..., 0]):
        for row, theirs in zip(chosen, expected, strict=True):
            torch.testing.assert_close(row[: len(theirs)], theirs, atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", BUILDERS)
def test_tokens_and_log_probabilities_are_those_of_transformers(public, family, tmp_path):
    odd = ODD_SOURCE
    if family.startswith("fsmt"):  # It makes quotes straight, but leaves ligatures alone.
        odd = odd.replace("ﬁ", "fi").replace('"R', "“R")
    pairs = [(odd, ODD_TARGET), (SOURCES[0], TARGETS[0]), (SOURCES[1], "Das Auto")]
    check_against_transformers(public(family), public(family).name, pairs, tmp_path)


def test_the_real_t5_small_gives_the_log_probabilities_of_transformers(tmp_path):
    name = "hf:google-t5/t5-small"
    try:
        files = open_public(name)._files
        folder = files.weights()[0].parent
    except LecaError as error:
        pytest.skip(str(error))
    pairs = [("Don't delete the ﬁle (2.5 MB).", "Löschen Sie die Datei nicht."), ("Yes", "Ja")]
    check_against_transformers(
        Public(folder, "translate English to German: "), name, pairs, tmp_path
    )


@pytest.mark.parametrize("family", BUILDERS)
def test_an_imported_model_writes_any_term(public, family, tmp_path):
    run("leca", "import", public(family).folder, "-o", tmp_path / "model", *EN_DE)
    # The quotes let a term be cut in other ways, and normalising must not be one of them.
    lines = ["\t".join(['The dog sees the "car".', *TERMS[start::3]]) for start in range(3)]
    # Not bare, a random model's text would be thrown away, and the terms simply copied.
    flags = ("--model", tmp_path / "model", "--beam", 2, "--bare")
    done = run("leca", "translate", *flags, stdin="\n".join(lines))
    for start, line in enumerate(done.out.split("\n")[:3]):
        assert [term for term in TERMS[start::3] if term not in line] == []

    imported, original = load_model(tmp_path / "model"), load_model(public(family).name, "en", "de")
    assert (imported[0].settings, imported[0].base) == (original[0].settings, original[0].base)
    torch.testing.assert_close(imported[0].weights, original[0].weights, atol=0, rtol=0)
    for side in ("source", "target"):
        first, second = (getattr(pipeline, side) for _, pipeline in (imported, original))
        assert first.encode(ODD_SOURCE + ODD_TARGET) == second.encode(ODD_SOURCE + ODD_TARGET)


@pytest.mark.parametrize("family", ["t5", "marian-multi", "nllb-json", "fsmt-separate"])
def test_any_term_is_spelled_character_for_character(public, family):
    codec = load_pipeline(public(family).name, "en", "de").target
    tricky = [*" ▁@-&;<>²ﬁ…\ue000\u200b\u00a0", "@@", "@-@", "&amp;", "<unk>", "<0x41>", "A\u0308"]
    letters = st.characters(exclude_categories=["Cs"], exclude_characters="\n\r\0")

    @settings(max_examples=60)
    @given(
        st.lists(letters | st.sampled_from(tricky), min_size=1)
        .map("".join)
        .map(str.strip)
        .filter(bool)
    )
    def check(term):
        ids = codec.encode_term(term)
        assert all(codec.vocabulary.is_text(id_) and id_ != UNK for id_ in ids)
        assert codec.decode([*codec.encode("Das"), *ids, *codec.encode("Auto")], [term]).count(term)

    check()


def test_two_vocabularies_give_an_added_symbol_one_id(public):
    pipeline = load_pipeline(public("marian-separate").name)
    assert pipeline.source.vocabulary != pipeline.target.vocabulary
    assert pipeline.source.encode("Ä🙂")[1:] == pipeline.target.encode("Ä🙂")[1:]


@pytest.mark.parametrize(
    ("family", "source", "target", "languages"),
    [
        ("t5", None, None, ["en", "de"]),
        ("t5", "English", "fr-CA", ["en", "fr"]),
        ("flan", "deu", "it", ["de", "it"]),
        ("marian", None, "de-CH", ["en", "de"]),
        ("marian-multi", "af", "nl", ["af", "nl"]),
        ("marian-multi", "en", "pt-BR", ["en", "pt_BR"]),
        ("m2m100", "ast", "zh-CN", ["ast", "zh"]),
        ("nllb", "eng_Latn", "zh-TW", ["en", "zh_Hant"]),
        ("nllb", "ar", "fa", ["ar", "fa"]),
    ],
)
def test_languages_choose_the_direction(public, family, source, target, languages):
    name = public(family).name
    assert load_languages(name, source, target) == tuple(languages)
    # An adapter stores our codes, so they have to lead back to the same direction.
    assert load_model(name, source, target)[0].settings == load_model(name, *languages)[0].settings


@pytest.mark.parametrize(
    ("family", "source", "target", "message"),
    [
        ("t5", None, "it", "does not translate into it, only en-de, en-fr"),
        ("flan", "en", None, "give -t"),
        ("flan", "en", "xyzzy", "no language's code"),
        ("marian", "de", "en", "does not translate from de, only from en into de"),
        ("marian-multi", "en", None, "into deu, nld, pt, pt_BR: choose with -t"),
        ("m2m100", "en", "eo", "does not translate into eo, only among af, am"),
        ("nllb", "en", "zh", "into zho_Hans, zho_Hant: choose with -t"),
        ("nllb", "en", "sr-Latn", "does not translate into sr-Latn"),
        ("fsmt", None, "ru", "only from en into de"),
    ],
)
def test_a_direction_that_a_model_lacks_is_refused(public, family, source, target, message):
    with pytest.raises(LecaError, match=message):
        load_pipeline(public(family).name, source, target)


def test_our_own_models_have_one_direction_but_a_glossary_has_regions(tmp_path):
    command = ("leca", "translate", "--model", ROOT / "tests/fixtures/v1/model")
    assert "does not translate into fr, only en-de" in refusal(*command, "-t", "fr")
    glossary = toy.write_lines(tmp_path / "terms.csv", ["en,de-DE,de-CH", "car,Auto,Wagen"])
    assert "Wagen" in run(*command, "--glossary", glossary, "-t", "de-CH", stdin="The car.").out


@pytest.fixture(scope="module")
def small_corpus(tmp_path_factory):
    folder = toy.write_corpus(
        tmp_path_factory.mktemp("corpus"), {"train": 60, "valid": 2, "test": 3}
    )
    return folder, [
        f for split in ("train", "valid", "test") for f in (f"--{split}", folder / split)
    ]


@pytest.mark.parametrize("family", ["t5", "marian-multi"])
def test_adapters_train_decode_and_pack(public, small_corpus, family, tmp_path):
    (corpus, splits), data = small_corpus, tmp_path / "data"
    base = shutil.copytree(public(family).folder, tmp_path / "base")
    run("leca", "prepare", "--like", f"hf:{base}", *EN_DE, *splits, "-o", data, "--workers", 1)
    flags = ("--arch", "leca_transformer", "--lora-rank", 2, "--lr", 0.03, "--frequent-words", 2)
    train(data, tmp_path, *flags, "--warm-start", f"hf:{base}", updates=2)
    # Long enough to prefer words: fairseq's search may emit symbols without text, and ours not.
    resumed = train(data, tmp_path, *flags, "--warm-start", f"hf:{base}", updates=20)
    assert "Loaded checkpoint" in resumed.log

    checkpoint, terms = (
        tmp_path / "checkpoint_last.pt",
        ("--constraints-file", corpus / "test.terms"),
    )
    ours, stock = (
        generate(data, checkpoint, *terms, "--beam", 1, *how) for how in ((), ["--stock-generator"])
    )
    # Their length limits differ, and a random model runs into both.
    assert [text[:20] for text in ours.field("D")] == [text[:20] for text in stock.field("D")]
    for scores in zip(ours.field("P"), stock.field("P"), strict=True):
        first, second = (list(map(float, row.split()[:20])) for row in scores)
        assert first == pytest.approx(second, abs=1e-3)

    run("leca", "pack", checkpoint, "-o", tmp_path / "whole")
    run("leca", "pack", checkpoint, "-o", tmp_path / "adapter", "--adapter")
    assert sorted(os.listdir(tmp_path / "adapter")) == ["adapter.safetensors", "model.json"]
    whole, adapter, untrained = (
        Translator.load(name, source="en", target="de").translate(
            SOURCES[:2], [["Köter"], []], beam=2
        )
        for name in (tmp_path / "whole", tmp_path / "adapter", f"hf:{base}")
    )
    assert [result.text for result in whole] == [result.text for result in adapter]
    assert adapter[1].score == pytest.approx(whole[1].score, abs=1e-5)
    assert adapter[1].score != pytest.approx(untrained[1].score, abs=1e-3)

    further = tmp_path / "further"
    train(data, further, *flags, "--warm-start", tmp_path / "adapter", "--lr", 1e-7, updates=1)
    run("leca", "pack", further / "checkpoint_last.pt", "-o", further / "adapter", "--adapter")
    first, second = (load_model(folder / "adapter")[0] for folder in (tmp_path, further))
    assert first.base == second.base
    torch.testing.assert_close(first.weights, second.weights, atol=1e-5, rtol=0)

    with (base / "config.json").open("a") as config:
        config.write("\n")
    with pytest.raises(LecaError, match=r"adapter: needs its base model, but .*base: has changed"):
        load_model(tmp_path / "adapter")


@pytest.mark.parametrize(
    ("family", "switches"),
    [
        ("flan", ["--no-segments", "--constraint-positions", "consecutive"]),
        ("marian", ["--no-pointer"]),
        ("nllb", []),
        ("fsmt", ["--no-pointer", "--no-segments", "--constraint-positions", "consecutive"]),
    ],
)
def test_a_whole_model_fine_tunes_with_the_papers_switches(
    public, small_corpus, family, switches, tmp_path
):
    (corpus, splits), data, name = small_corpus, tmp_path / "data", public(family).name
    run("leca", "prepare", "--like", name, *EN_DE, *splits, "-o", data, "--workers", 1)
    flags = ("--arch", "leca_transformer", "--warm-start", name, "--frequent-words", 2, *switches)
    train(data, tmp_path, *flags, "--criterion", "leca_cross_entropy", updates=2)
    trained, base = (
        read_checkpoint(tmp_path / "checkpoint_last.pt")[0],
        load_model(name, "en", "de")[0],
    )
    own = trained.settings
    assert (own.pointer, own.segments, own.constraint_positions == "restart") == tuple(
        switch not in switches for switch in ("--no-pointer", "--no-segments", "consecutive")
    )
    key = "encoder.layers.0.fc1.weight"
    assert 0 < (trained.weights[key] - base.weights[key]).abs().max() < 0.01

    flags = ("--constraints-file", corpus / "test.terms", "--enforce", "hard", "--beam", 2)
    lines = generate(data, tmp_path / "checkpoint_last.pt", *flags).field("D")
    for line, terms in zip(lines, toy.lines_of(corpus / "test.terms"), strict=True):
        assert all(term in line for term in terms.split("\t"))


def test_two_vocabularies_cannot_read_constraints(public, small_corpus, tmp_path):
    name, data = public("marian-separate").name, tmp_path / "data"
    run("leca", "prepare", "--like", name, *small_corpus[1], "-o", data, "--workers", 1)
    command = train_command(data, tmp_path, "--warm-start", name, "--arch", updates=1)
    assert "a vocabulary for each language" in refusal(*command, "leca_transformer")
    assert "done training" in run(*command, "plain_transformer", "--lora-rank", 2).log


@pytest.mark.parametrize(("family", "terms"), [("marian-multi", ["Köter"]), ("fsmt-separate", [])])
def test_an_exported_public_model_gives_our_log_probabilities(
    public, small_corpus, family, terms, tmp_path
):
    ctranslate2, name = pytest.importorskip("ctranslate2"), public(family).name
    if terms:  # With an adapter, segments and ties.
        data, flags = tmp_path / "data", ("--lora-rank", 2, "--lr", 0.03, "--frequent-words", 2)
        run("leca", "prepare", "--like", name, *EN_DE, *small_corpus[1], "-o", data, "--workers", 1)
        train(data, tmp_path, "--arch", "leca_no_pointer", "--warm-start", name, *flags, updates=2)
        name = tmp_path / "adapter"
        run("leca", "pack", tmp_path / "checkpoint_last.pt", "--adapter", "-o", name)
    run("leca", "export", "--model", name, *EN_DE, "-o", tmp_path / "exported")
    stored, pipeline = load_model(name, "en", "de")
    assert stored.settings.ties == bool(terms)
    target = pipeline.target.encode(TARGETS[0])
    [theirs] = ctranslate2.Translator(str(tmp_path / "exported")).score_batch(
        [source_tokens(SOURCES[0], terms, pipeline, stored.settings)],
        [pipeline.target.vocabulary.spell(target)],
    )
    shown = map(pipeline.target.encode_term, terms)
    source = pack(pipeline.source.encode(SOURCES[0]), shown, pipeline.sep)
    [ours] = forced_log_probs(network_of(stored, pipeline), [source], [[*target, EOS]])
    assert theirs.log_probs == pytest.approx(ours, abs=1e-4)


@pytest.mark.parametrize(("family", "reason"), [("t5", "T5"), ("m2m100", "a language token")])
def test_what_cannot_be_exported_is_refused(public, family, reason, tmp_path):
    command = ("leca", "export", "--model", public(family).name, *EN_DE, "-o", tmp_path / "out")
    assert reason in refusal(*command)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("family", ["flan", "marian", "marian-separate", "m2m100", "fsmt"])
def test_a_missing_or_cut_off_file_is_named(public, family, tmp_path):
    folder = shutil.copytree(public(family).folder, tmp_path / "model")
    unread = {"generation_config.json", "added_tokens.json", "special_tokens_map.json"}
    unread |= {"tokenizer_config.json"} if family == "flan" else set()
    for path in [path for path in folder.iterdir() if path.name not in unread]:
        whole = path.read_bytes()
        path.unlink()
        with pytest.raises(LecaError, match=f"has no .*{path.name}"):
            load_model(f"hf:{folder}", "en", "de")
        if path.name != "merges.txt":  # Half of its lines are still a list of merges.
            path.write_bytes(whole[: len(whole) // 2])
            with pytest.raises(LecaError, match=path.name):
                load_model(f"hf:{folder}", "en", "de")
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("family", "change", "message"),
    [
        ("t5", {"model_type": "bart"}, "is a bart model; LeCA reads"),
        ("t5", {"num_layers": 1}, "more than 1 of encoder.block"),
        ("t5", {"num_heads": 3}, "does not fit config.json"),
        ("t5", {"d_model": None}, "it has no d_model"),
        ("t5", {"tie_word_embeddings": False}, "it has no lm_head.weight"),
        ("t5", {"vocab_size": 50}, "is not the tokenizer of the model"),
        ("marian", {"encoder_layers": 3}, "it has no encoder.layers.2"),
        ("marian", {"decoder_attention_heads": 5}, "5 heads do not divide"),
        ("marian", {"d_model": "wide"}, "d_model is 'wide'"),
        ("marian", {"activation_function": "mish"}, "mish is not supported"),
        ("m2m100", {"vocab_size": 130}, "and the model has 130 symbols"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(public, family, change, message, tmp_path):
    path = shutil.copytree(public(family).folder, tmp_path / "model") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(LecaError, match=message):
        load_model(f"hf:{path.parent}", "en", "de")


def test_a_public_model_cannot_run_code(public, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = shutil.copytree(public("marian").folder, tmp_path / "model")
    torch.save({"model.shared.weight": MakesAFolder()}, folder / "pytorch_model.bin")
    with pytest.raises(LecaError, match="holds more than weights"):
        load_model(f"hf:{folder}")
    assert not (tmp_path / "ran").exists()


def test_a_public_folder_needs_its_prefix(public):
    with pytest.raises(LecaError, match=f"write {public('t5').name}"):
        load_model(public("t5").folder)


@pytest.mark.parametrize("name", ["adapter", "checkpoint.pt", "marian", "fsmt"])
def test_what_format_version_2_stored_still_opens(name, tmp_path):
    """The adapter and the checkpoint are one model: LeCA with ties, on the tiny T5 in `base`."""
    folder = shutil.copytree(ROOT / "tests/fixtures/v2", tmp_path / "v2")
    settings_file = folder / "adapter/model.json"
    base = json.dumps(f"hf:{folder / 'base'}")[:-1]
    settings_file.write_text(settings_file.read_text().replace('"hf:/base', base))
    if name == "checkpoint.pt":
        stored, pipeline = read_checkpoint(folder / name)[0], load_pipeline(folder / "data")
        assert len(generate(folder / "data", folder / name, "--beam", 1).field("D")) == 2
    else:
        stored, pipeline = load_model(folder / name)
    if name == "adapter":  # Its last rows belong to the added symbols, in this very order.
        assert pipeline.target.vocabulary == load_pipeline(folder / "data").target.vocabulary
    expected = json.loads((folder / "expected.json").read_bytes())[
        name.replace("checkpoint.pt", "adapter")
    ]
    assert pipeline.source.encode(expected["text"]) == expected["as_source"]
    assert pipeline.target.encode(expected["text"]) == expected["as_target"]
    [found] = forced_log_probs(
        network_of(stored, pipeline), [expected["packed"]], [[*expected["as_target"], EOS]]
    )
    assert sum(found) == pytest.approx(expected["log_probability"], rel=1e-5)


def test_what_format_version_3_stored_still_opens(tmp_path):
    """An adapter with tracking and formality, on the base model of version 2."""
    folder = shutil.copytree(ROOT / "tests/fixtures/v3", tmp_path / "v3")
    settings_file = folder / "adapter/model.json"
    base = json.dumps(f"hf:{ROOT / 'tests/fixtures/v2/base'}")[:-1]
    settings_file.write_text(settings_file.read_text().replace('"hf:/base', base))
    stored, pipeline = load_model(folder / "adapter")
    assert stored.settings.track_terms and stored.settings.formality
    expected = json.loads((folder / "expected.json").read_bytes())
    [found] = forced_log_probs(
        network_of(stored, pipeline), [expected["packed"]], [[*expected["target"], EOS]]
    )
    assert sum(found) == pytest.approx(expected["log_probability"], rel=1e-5)


COMMIT = "c0ffee00" * 5


class Hub(BaseHTTPRequestHandler):
    """Serves the folders of `server.models`. Like some mirrors, it names no commit in a 404."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        _, owner, name, _, revision, file = self.path.split("/")
        folder, headers, content = self.server.models.get(f"{owner}/{name}"), {}, b""
        if folder is None:
            status, headers = 401, {"X-Error-Code": "RepoNotFound"}
        elif revision not in ("main", COMMIT):
            status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
        elif not (path := folder / file).exists():
            status = 404
        else:
            status, content = 200, path.read_bytes()
            headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(content).hexdigest()}
        self.send_response(status)
        for header in {**headers, "Content-Length": len(content)}.items():
            self.send_header(*header)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(public, tmp_path, monkeypatch):
    """A hub on this machine and an empty cache, for this process and for those that it starts."""
    from huggingface_hub import constants

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.models, server.requests = {"tiny/model": public("flan").folder}, []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def point_at(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setenv("HF_ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    server.point_at = point_at
    point_at(server.server_port)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield server
    server.shutdown()
    server.server_close()


def test_a_model_is_fetched_once_and_from_one_commit(hub, tmp_path, capfd):
    assert load_model("hf:tiny/model", "en", "de")[0].base == f"hf:tiny/model@{COMMIT}"
    assert capfd.readouterr().out == ""
    assert {path for path in hub.requests if COMMIT not in path} == {
        "/tiny/model/resolve/main/config.json"
    }
    fetched = os.listdir(tmp_path / "cache/models--tiny--model/snapshots" / COMMIT)
    assert sorted(fetched) == ["config.json", "model.safetensors", "tokenizer.json"]

    hub.requests.clear()
    for name in ("hf:tiny/model", f"hf:tiny/model@{COMMIT}", "tiny/model"):
        open_public(name, "en", "de").model()
    code = "import sys, leca.loading; leca.loading.load_pipeline('hf:tiny/model', 'en', 'de'); "
    code += "sys.exit(bool({'torch', 'huggingface_hub.file_download'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
    assert hub.requests == []


@pytest.mark.parametrize(
    ("name", "message", "requests"),
    [
        ("hf:tiny/modle", "cannot be fetched: the hub has no such model", 1),
        ("hf:tiny/model@0123abc", "cannot be fetched: it has no such commit", 1),
        ("hf:model", "neither a folder nor a name like hf:OWNER/NAME", 0),
        ("hf:./tiny/model", "neither a folder nor", 0),
        ("tiny/model", "is not a folder, nor one of en-de, .* hf:OWNER/NAME", 0),
    ],
)
def test_a_wrong_name_is_refused_at_once(hub, name, message, requests):
    with pytest.raises(LecaError, match=message):
        load_pipeline(name)
    assert len(hub.requests) == requests


def test_importing_fetches_only_after_the_prefix(hub):
    with pytest.raises(LecaError, match="to fetch it from the hub, write hf:tiny/model"):
        open_public("tiny/model")
    assert hub.requests == []


def test_another_pair_gets_opus_mts_model_and_its_licence_is_named_first(hub, tmp_path):
    (folder := tmp_path / "opus").mkdir()
    marian(folder, languages=("de", "es"))
    (folder / "README.md").write_text("---\ntags:\n- translation\nlicense: cc-by-4.0\n---\n")
    name = "Helsinki-NLP/opus-mt-tc-big-de-es"
    hub.models[name] = folder
    assert model_for(None, "German", "es-MX") == f"hf:{name}"
    assert {path.rpartition("/")[2] for path in hub.requests} == {"config.json", "README.md"}

    (tmp_path / "terms.csv").write_text("de,es\nHund,perro\n", encoding="utf-8")
    command = [sys.executable, "-m", "leca", "translate", "-s", "de", "-t", "es", "--beam", "2"]
    command += ["--glossary", tmp_path / "terms.csv"]
    done = subprocess.run(command, input="Hund\n", capture_output=True, text=True, cwd=ROOT)
    assert "perro" in done.stdout.lower(), done.stderr
    assert done.stderr.count(f"fetching OPUS-MT's hf:{name} (licence: cc-by-4.0)\n") == 1

    hub.requests.clear()
    assert Translator.load(source="de", target="es").languages == ("de", "es")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("source", "target", "message", "requests"),
    [
        (None, "tlh", "OPUS-MT has no model from en into tlh; .* --model hf:facebook/m2m100", 2),
        ("de", None, "with -t", 0),
        (None, "en", "with -s", 0),
        ("de-CH", "German", "the same language", 0),
        (None, "../x", "no language's code", 0),
    ],
)
def test_a_pair_without_a_model_gets_one_line(hub, source, target, message, requests):
    with pytest.raises(LecaError, match=f"^.*{message}.*$"):
        load_languages(None, source, target)
    assert len(hub.requests) == requests


def test_our_adapters_go_before_opus_mt(hub):
    pairs = [(None, None), ("en-US", "de_AT"), ("src", "tgt"), (None, "French")]
    assert [model_for(None, *pair).name for pair in pairs] == ["en-de"] * 3 + ["en-fr"]
    assert hub.requests == []


def test_the_closest_of_opus_mts_target_tokens_is_chosen(tmp_path):
    tokens = ["por", "pob", "cmn", "cmn_Hans", "cmn_Hant", "yue_Hant", "bel", "bel_Latn"]
    name = marian(tmp_path, tokens).name
    ids = json.loads((tmp_path / "vocab.json").read_bytes())
    closest = {"pt-BR": "pob", "pt": "por", "pt-PT": "por", "be": "bel", "be-Latn": "bel_Latn"}
    closest |= dict.fromkeys(["zh", "zh-CN", "cmn_Hans"], "cmn_Hans")
    closest |= dict.fromkeys(["zh-TW", "zh_HK", "zh-Hant"], "cmn_Hant")
    for asked, token in closest.items():
        for target in (asked, load_languages(name, "en", asked)[1]):
            public = open_public(name, "en", target)
            assert public._source.rows[int(public._source_prefix)] == ids[f">>{token}<<"], asked


def test_a_stale_output_table_is_ignored_where_the_config_ties_it(public, tmp_path):
    folder = shutil.copytree(public("marian").folder, tmp_path / "model")
    state = torch.load(folder / "pytorch_model.bin")
    state["lm_head.weight"] = torch.randn_like(state["lm_head.weight"])
    torch.save(state, folder / "pytorch_model.bin")
    stale, sound = (load_model(name)[0] for name in (f"hf:{folder}", public("marian").name))
    torch.testing.assert_close(stale.weights, sound.weights)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    assert not load_model(f"hf:{folder}")[0].settings.share_decoder_input_output_embed


@pytest.mark.parametrize("offline", [True, False])
def test_without_a_hub_the_default_names_the_bundled_model(hub, offline, tmp_path, monkeypatch):
    adapter = tmp_path / "adapters" / leca.paths.DEFAULT_MODEL
    adapter.mkdir(parents=True)
    (adapter / "adapter.safetensors").touch()
    origin = {"format_version": 2, "base": f"hf:tiny/model@{COMMIT}", "languages": ["en", "de"]}
    (adapter / "model.json").write_text(json.dumps(origin))
    monkeypatch.setattr(leca.paths, "PACKAGE", tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", offline)
    with socket.socket() as deaf:  # Ours, but not listening, so it refuses every connection.
        deaf.bind(("127.0.0.1", 0))
        hub.point_at(deaf.getsockname()[1])
        with pytest.raises(LecaError) as caught:
            load_pipeline(leca.paths.DEFAULT_MODEL)
    [line] = str(caught.value).splitlines()
    assert ("HF_HUB_OFFLINE is set" if offline else "the hub cannot be reached") in line
    assert line.endswith("--model bundled needs no download")
