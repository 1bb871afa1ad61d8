import os

# Before torch loads. Tiny models gain nothing from threads, and busy machines lose much.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["GLOO_SOCKET_IFNAME"] = "lo"

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import toy
from tests.commands import ROOT, run, train

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

STOCK_TINY = [
    *("--arch", "transformer", "--encoder-layers", 1, "--decoder-layers", 2, "--dropout", 0),
    *("--encoder-embed-dim", 48, "--encoder-ffn-embed-dim", 64),
    *("--encoder-attention-heads", 2, "--decoder-attention-heads", 4),
]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    sizes = {"train": 1500, "valid": 20, "test": 40}
    return toy.write_corpus(tmp_path_factory.mktemp("toy corpus"), sizes)


@pytest.fixture(scope="session")
def data(corpus):
    """From `leca prepare`."""
    splits = [flag for name in ("train", "valid", "test") for flag in (f"--{name}", corpus / name)]
    run("leca", "prepare", "-s", "en", "-t", "de", *splits, "-o", corpus / "data")
    return corpus / "data"


@pytest.fixture(scope="session")
def checkpoint(data, tmp_path_factory):
    """LeCA+Ptr, trained until it copies."""
    folder = tmp_path_factory.mktemp("leca")
    train(
        *(data, folder, "--arch", "leca_transformer_tiny", "--dropout", 0, "--sampler", "paper"),
        *("--frequent-words", toy.FREQUENT_WORDS, "--criterion", "leca_cross_entropy"),
        *("--optimizer", "leca_muon", "--lr", 0.01, "--lr-scheduler", "polynomial_decay"),
        *("--warmup-updates", 20, "--total-num-update", 300),
        updates=300,
    )
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def model(checkpoint):
    run("leca", "pack", checkpoint, "-o", checkpoint.parent / "model")
    return checkpoint.parent / "model"


@pytest.fixture(scope="session")
def stock_corpus(corpus, tmp_path_factory):
    """The corpus tokenized, with two words cut as subword-nmt would."""
    folder = tmp_path_factory.mktemp("stock")
    for path in [*corpus.glob("*.en"), *corpus.glob("*.de")]:
        text = path.read_text(encoding="utf-8").replace(".", " .")
        text = text.replace("Gebäude", "Ge@@ bäude").replace("Mediziner", "Medi@@ zin@@ er")
        (folder / path.name).write_text(text, encoding="utf-8")
    return folder


def preprocess(corpus, folder, *flags):
    splits = [
        flag for name in ("train", "valid", "test") for flag in (f"--{name}pref", corpus / name)
    ]
    run("fairseq-preprocess", "-s", "en", "-t", "de", *splits, "--destdir", folder, *flags)
    return folder


@pytest.fixture(scope="session")
def stock_data(stock_corpus):
    return preprocess(stock_corpus, stock_corpus / "data", "--joined-dictionary")


@pytest.fixture(scope="session")
def stock_checkpoint(stock_data, tmp_path_factory):
    """fairseq's own Transformer, trained without the plugin."""
    folder = tmp_path_factory.mktemp("transformer")
    schedule = ("--lr-scheduler", "inverse_sqrt", "--warmup-updates", 60, "--lr", 0.006)
    train(stock_data, folder, *STOCK_TINY, *schedule, updates=350, plugin=())
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def bundled():
    from leca import Translator

    return Translator.load("bundled")


@pytest.fixture(scope="session")
def en_de():
    from leca import LecaError, Translator

    try:
        return Translator.load("en-de")
    except LecaError as error:
        pytest.skip(f"the model en-de cannot be had: {error}")


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("LECA_DATA", "no corpora"))
    if not folder.is_dir():
        pytest.skip("LECA_DATA does not name a folder of corpora")
    return folder


@pytest.fixture(scope="session")
def server():
    """`leca serve`, with the examples' glossary."""
    from experiments.benchmark.server import running_server

    glossary = str(ROOT / "examples/glossary.csv")
    flags = ("--model", "bundled", "--glossary", glossary, "--allow-host", "mt.example")
    with running_server(*flags) as running:
        yield running
