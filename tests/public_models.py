"""Tiny random models of each public family, saved by transformers in that family's own layout."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path

import sentencepiece
import torch
import transformers as tf

from leca.text.subwords import BytePairs
from leca.text.tokenizers import StockMoses
from tests import toy

# Text that each family's tokenizer has to work on: hyphens, escapes, ligatures, double spaces.
ODD_SOURCE = 'The doctor\'s e-mail  says: "R&D [x] ﬁnds 2,5 old-new cars" (ex-Mr. Dog).'
ODD_TARGET = 'Das E-Mail sieht: "R&D [x] 2,5" (das rote Auto).'
_PAIRS = [pair[:2] for pair in toy.pairs(150, 0)] + [(ODD_SOURCE, ODD_TARGET)] * 5
SOURCES, TARGETS = (list(side) for side in zip(*_PAIRS, strict=True))
TASKS = {"de": "translate English to German: ", "fr": "translate English to French: "}
NLLB_LANGUAGES = [
    "acm_Arab",
    "arb_Arab",
    "deu_Latn",
    "eng_Latn",
    "pes_Arab",
    "srp_Cyrl",
    "zho_Hans",
    "zho_Hant",
]
_SHAPE = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 1,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 20,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "max_position_embeddings": 256,
}


@dataclass
class Public:
    """A model's folder, and what transformers must be told in order to translate into German."""

    folder: Path
    #: What stands before the source text.
    task: str = ""
    tokenizer_options: dict = field(default_factory=dict)

    @property
    def name(self):
        return f"hf:{self.folder}"


def learn_spm(path, lines, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=120 + 256 * options.get("byte_fallback", False),
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    spm = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [spm.id_to_piece(id_) for id_ in range(len(spm))]


def write_ids(path, pieces):
    ids = {piece: id_ for id_, piece in enumerate(dict.fromkeys(pieces))}
    path.write_text(json.dumps(ids), encoding="utf-8")
    return ids


def randomised(model):
    """Norms and biases too, so that none can hide a mistake."""
    torch.manual_seed(0)
    for name, tensor in model.state_dict().items():
        if "embed_positions" not in name:
            tensor.copy_(torch.randn_like(tensor) * 0.3 + ("norm" in name and "weight" in name))
    return model


def t5(folder, flan=False, **spm_options):
    """The original with spiece.model, or version 1.1 as transformers 5 saves it."""
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    lines = [*SOURCES, *TARGETS, *TASKS.values()]
    pieces = learn_spm(folder / "spiece.model", lines, **ids, **spm_options)
    tasks = {f"translation_en_to_{code}": {"prefix": task} for code, task in TASKS.items()}
    kind = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    config = tf.T5Config(
        vocab_size=len(pieces) + 104,
        d_model=16,
        d_kv=6,
        d_ff=24,
        num_heads=2,
        num_layers=2,
        num_decoder_layers=1,
        decoder_start_token_id=0,
        **(kind if flan else {"task_specific_params": tasks}),
    )
    model = tf.T5ForConditionalGeneration(config)
    if flan:
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
        tf.T5Tokenizer.from_pretrained(folder).save_pretrained(folder)
        (folder / "spiece.model").unlink()
    randomised(model).save_pretrained(folder)
    return Public(folder, TASKS["de"])


def marian(folder, targets=(), separate=False, languages=("en", "de"), **spm_options):
    """With one target language it has a pickle with position tables, like most of OPUS-MT."""
    source, target = (
        learn_spm(folder / f"{side}.spm", lines, **spm_options)[3:]
        for side, lines in (("source", SOURCES), ("target", TARGETS))
    )
    first = ["</s>", "<unk>", *(f">>{code}<<" for code in targets)]
    ids = write_ids(
        folder / "vocab.json", [*first, *sorted(source + target * (not separate)), "<pad>"]
    )
    target_ids = ids
    if separate:
        target_ids = write_ids(folder / "target_vocab.json", [*first, *target, "<s>", "<pad>"])
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    tf.MarianTokenizer(
        *files,
        target_vocab_file=str(folder / "target_vocab.json") if separate else None,
        separate_vocabs=separate,
        source_lang="gmw" if targets else languages[0],
        target_lang="gmw" if targets else languages[1],
    ).save_pretrained(folder)
    config = tf.MarianConfig(
        **_SHAPE,
        vocab_size=len(ids),
        decoder_vocab_size=len(target_ids),
        share_encoder_decoder_embeddings=not separate,
        pad_token_id=min(ids["<pad>"], target_ids["<pad>"]),
        decoder_start_token_id=target_ids["<pad>"],
        activation_function="swish",
        scale_embedding=True,
    )
    model = randomised(tf.MarianMTModel(config))
    if targets or separate:
        model.save_pretrained(folder, max_shard_size="20KB")
    else:
        config.save_pretrained(folder)
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return Public(folder, ">>deu<<" if targets else "")


def m2m100(folder):
    path = folder / "sentencepiece.bpe.model"
    pieces = learn_spm(path, SOURCES + TARGETS, model_type="bpe")
    ids = write_ids(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces)])
    tf.M2M100Tokenizer(str(folder / "vocab.json"), str(path)).save_pretrained(folder)
    config = tf.M2M100Config(**_SHAPE, vocab_size=len(ids) + 108)
    randomised(tf.M2M100ForConditionalGeneration(config)).save_pretrained(folder)
    return Public(folder, tokenizer_options={"src_lang": "en", "tgt_lang": "de"})


def nllb(folder, with_spm=True):
    path = folder / "sentencepiece.bpe.model"
    learn_spm(path, SOURCES + TARGETS, model_type="bpe")
    tokenizer = tf.NllbTokenizer.from_pretrained(folder, extra_special_tokens=NLLB_LANGUAGES)
    tokenizer.save_pretrained(folder)
    if not with_spm:
        path.unlink()
    config = tf.M2M100Config(**_SHAPE, vocab_size=len(tokenizer) + 2)
    randomised(tf.M2M100ForConditionalGeneration(config)).save_pretrained(folder)
    return Public(folder, tokenizer_options={"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"})


def as_moses_writes(lines, language):
    moses = StockMoses(language)
    return [moses.escape(moses.tokenize(line.replace("ﬁ", "fi"))) for line in lines]


def fsmt(folder, joined=True):
    sides = as_moses_writes(SOURCES, "en"), as_moses_writes(TARGETS, "de")
    bpe, _ = BytePairs.learn([*sides[0], *sides[1]], 300, 1)
    (folder / "merges.txt").write_bytes(bpe.model.partition(b"\n")[2])
    sizes = {}
    for side, lines in zip(("src", "tgt"), sides, strict=True):
        text = " ".join([*sides[0], *sides[1]] if joined else lines)
        pieces = [*bpe.encode(text), "ﬁ@@", *(c + m for c in "adeilnrst" for m in ("@@", ""))]
        theirs = [p.removesuffix("@@") if p.endswith("@@") else p + "</w>" for p in pieces]
        all_ = ["<s>", "<pad>", "</s>", "<unk>", *theirs, "madeupword0000</w>"]
        sizes[f"{side}_vocab_size"] = len(write_ids(folder / f"vocab-{side}.json", all_))
    files = (str(folder / name) for name in ("vocab-src.json", "vocab-tgt.json", "merges.txt"))
    tf.FSMTTokenizer(["en", "de"], *files).save_pretrained(folder)
    config = tf.FSMTConfig(**_SHAPE, **sizes, langs=["en", "de"], tie_word_embeddings=joined)
    model = randomised(tf.FSMTForConditionalGeneration(config))
    config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return Public(folder)


BUILDERS = {
    "t5": t5,
    "flan": lambda folder: t5(folder, flan=True),
    "marian": marian,
    "marian-multi": lambda folder: marian(
        folder, ["deu", "nld", "pt", "pt_BR"], byte_fallback=True
    ),
    "marian-separate": lambda folder: marian(folder, separate=True),
    "m2m100": m2m100,
    "nllb": nllb,
    "nllb-json": lambda folder: nllb(folder, with_spm=False),
    "fsmt": fsmt,
    "fsmt-separate": lambda folder: fsmt(folder, joined=False),
}
