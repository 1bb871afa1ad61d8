"""The plugin's flags, and those of fairseq that it has to work with."""

from argparse import Namespace
from dataclasses import fields

import pytest
import torch
from fairseq import options
from fairseq.distributed import ModuleProxyWrapper
from fairseq.models import ARCH_CONFIG_REGISTRY
from fairseq.models.transformer import TransformerModel
from torch.nn.parallel import DistributedDataParallel

from leca import LecaError, compat
from leca.packing import import_model
from leca.tasks.case_criterion import CaseCrossEntropy
from leca.tasks.config import LecaTranslationConfig
from leca.tasks.criterion import LecaCrossEntropy
from leca.tasks.optimizer import LecaMuon, MuonConfig
from leca.tasks.warm_start import WarmStart
from leca.text.pipeline import Pipeline
from tests.commands import PLUGIN, ROOT, refusal, run, train_command
from tests.models import batch, criterion_of, untrained

FIXTURES = ROOT / "tests/fixtures"
CHOICES = {
    f"--{flag.name.replace('_', '-')}": flag.metadata["choices"]
    for flag in fields(LecaTranslationConfig)
    if flag.metadata.get("choices")
} | {"--constraint-positions": ["restart"], "--case": ["none"]}


@pytest.mark.parametrize("flag", CHOICES)
def test_a_misspelled_choice_is_refused(flag, capsys):
    def parse(value):
        flags = ["data", "--task", "leca_translation", "--arch", "leca_transformer", flag, value]
        return options.parse_args_and_arch(options.get_training_parser(), flags)

    assert CHOICES[flag][0] in vars(parse(CHOICES[flag][0])).values()
    with pytest.raises(SystemExit):
        parse("robsut")
    assert f"argument {flag}: invalid choice: 'robsut'" in capsys.readouterr().err


def test_help_lists_our_flags_beside_fairseqs():
    text = run("fairseq-train", *PLUGIN, "--help").out
    for flag in ("--sampler {robust,paper}", "--lora-rank", "--term-weight", "--max-update"):
        assert flag in text


def test_muon_refuses_the_one_vector_that_fp16_makes_on_a_gpu():
    with pytest.raises(LecaError, match="--fp16-no-flatten-grads"):
        LecaMuon(MuonConfig(lr=[0.1]), [torch.nn.Parameter(torch.zeros(100))])


@pytest.mark.parametrize(
    ("data", "start"),
    [("v1", "v1/model"), ("v1-case", "v1/model"), ("v1-case", "v1/checkpoint.pt")],
)
def test_a_warm_start_adds_no_case_decoder(tmp_path, data, start):
    flags = ("--arch", "case_pre_tiny", "--warm-start", FIXTURES / start)
    message = refusal(*train_command(FIXTURES / data / "data", tmp_path, *flags))
    assert message.endswith("train without --warm-start")


@pytest.fixture
def one_rank(tmp_path):
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/meeting", world_size=1, rank=0)
    yield
    torch.distributed.destroy_process_group()


def stock_transformer(like):
    args = Namespace(encoder_embed_dim=16, encoder_layers=1, decoder_layers=1, dropout=0.0)
    ARCH_CONFIG_REGISTRY["transformer"](args)
    dictionary = like.decoder.dictionary
    task = Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    return TransformerModel.build_model(args, task)


@pytest.mark.parametrize("find_unused", [True, False])
@pytest.mark.parametrize("case", ["stock", "none", "pre", "pos", "joint"])
def test_ddp_gives_every_parameter_its_gradient(one_rank, case, find_unused):
    """fairseq wraps a model in torch's DDP only on a GPU, so this test does so itself."""
    method = "none" if case == "stock" else case
    model = untrained(FIXTURES / "v1/data", case=method, share_all_embeddings=False)
    sample = batch(model)
    if case == "stock":
        model = stock_transformer(model)
        compat.use_portable_encoder_layers(model)
    assert model.decoder.output_projection.weight is not model.decoder.embed_tokens.weight
    criterion = criterion_of(LecaCrossEntropy if method == "none" else CaseCrossEntropy, model)
    expected = torch.autograd.grad(criterion(model, sample)[0], list(model.parameters()))
    wrapped = DistributedDataParallel(model, find_unused_parameters=find_unused)
    for _ in range(2):
        model.zero_grad()
        criterion(ModuleProxyWrapper(wrapped), sample)[0].backward()
        torch.testing.assert_close([p.grad for p in model.parameters()], list(expected))


def test_only_a_source_prefix_fixes_the_direction_of_a_warm_start(tmp_path):
    t5 = import_model(f"hf:{FIXTURES / 'v2/base'}", tmp_path / "t5", "en", "de")
    with pytest.raises(LecaError, match="does not translate from de"):
        WarmStart(str(tmp_path / "t5"), t5.for_direction("de", "en"), "none")
    backwards, args = Pipeline.load(FIXTURES / "v2/fsmt").for_direction("de", "en"), Namespace()
    args.reads_constraints = args.pointer = False
    WarmStart(str(FIXTURES / "v2/fsmt"), backwards, "none").shape(args)
    assert args.output_bias
