"""``leca adapt``: fine-tuning on a translation memory, where only a better model is kept."""

from __future__ import annotations

import gc
import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sacrebleu.metrics.chrf import CHRF
from tqdm import tqdm

from leca.data.prepare import Memory, Pair, prepare
from leca.data.prepare_settings import PrepareSettings
from leca.data.replay import has_replay_text
from leca.errors import InputError, LecaError
from leca.languages import language_of
from leca.loading import load_model
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import dictionary_checksum, write_usual_symbols
from leca.packing import pack
from leca.paths import PACKAGE
from leca.terms.term import Request
from leca.text.files import atomic_file, move_over, refuse_existing
from leca.translator import Translator

LEAST_TEXTS = 200
#: A tenth of the texts is held out, within these bounds.
_HELD_OUT = 50, 300
_MOST_WORDS, _BATCH_TOKENS = 100, 800
#: More passes than these would only learn a small memory by heart.
_MOST_EPOCHS = 8
#: A minute trains on fewer pairs than these even on a large machine, so no more are prepared.
_PAIRS_A_MINUTE = 10_000
_MOST_REPLAYED, _REPLAYED_A_MINUTE = 3000, 120
#: Of the whole time, training gets at least this share, and this many seconds stay for packing.
_LEAST_SHARE, _LAST_SECONDS = 0.25, 10
_FLAGS = (
    "--task leca_translation --lora-rank 16 --dropout 0 --criterion leca_cross_entropy "
    "--optimizer leca_muon --lr 7e-4 --clip-norm 1 --lr-scheduler leca_timed --warmup-updates 10 "
    "--disable-validation --no-epoch-checkpoints --save-interval 1000 --save-interval-updates 50 "
    "--keep-interval-updates 1 --num-workers 0 --distributed-world-size 1 "
    "--log-format json --log-interval 5"
)


class Scores(NamedTuple):
    """chrF on the texts that were held out."""

    before: float
    after: float
    held_out: int


@dataclass(frozen=True)
class Adaptation:
    """`model` is any name that ``--model`` takes. `tell` gets a line at each stage."""

    memory: Memory
    model: str
    languages: tuple[str, str]
    minutes: float
    output: Path
    tell: Callable[[str], None]

    def run(self, start: float) -> Scores:
        """`start` is when the time began, by `time.monotonic`. Only a better model is written."""
        refuse_existing(self.output)
        held_out, pairs = self._split()
        stored, pipeline = load_model(self.model, *self.languages)
        # Named after all that it depends on, so that only the same job resumes from it.
        job = json.dumps(
            [self.memory.pairs, self.model, self.minutes, dictionary_checksum(pipeline)]
        )
        digest = hashlib.sha256(job.encode()).hexdigest()[:8]
        work = self.output.absolute().with_name(f"{self.output.absolute().name}.adapting-{digest}")
        plan_file, adapted = work / "plan.json", work / "model"
        if plan_file.exists():
            self.tell(f"going on from {work}")
        else:
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir(parents=True)
            codes = pipeline.source.language, pipeline.target.language
            settings = PrepareSettings(*codes, max_words=_MOST_WORDS)
            splits = {"train": self.memory._replace(pairs=pairs, places=())}
            tokens = prepare(splits, work / "data", settings, pipeline)["train"].tokens
            scoring_start = time.monotonic()
            before = self._score(self.model, stored.settings, held_out)
            now = time.monotonic()
            seconds = 60 * self.minutes - (now - start) - (now - scoring_start) - _LAST_SECONDS
            if seconds < _LEAST_SHARE * 60 * self.minutes:
                shutil.rmtree(work)
                raise LecaError("scoring alone takes most of the time here: give more --minutes")
            updates = max(50, _MOST_EPOCHS * tokens // _BATCH_TOKENS)
            with atomic_file(plan_file) as file:
                json.dump([before, seconds, updates], file)
        before, seconds, updates = json.loads(plan_file.read_bytes())
        self.tell(f"before: {before:.1f} chrF on {len(held_out)} texts that are held out")
        if not adapted.exists():
            replayed = min(_MOST_REPLAYED, len(pairs), int(_REPLAYED_A_MINUTE * self.minutes))
            replayed *= has_replay_text(pipeline.source.language)
            self._train(work, stored.settings, seconds, updates, replayed)
            is_adapter = stored.base is not None
            pack([work / "checkpoints/checkpoint_last.pt"], adapted, adapter=is_adapter)
        if stored.usual_symbols is not None:
            own = (symbol for _, target in pairs for symbol in pipeline.target.encode(target))
            usual = {*stored.usual_symbols.tolist(), *own}
            write_usual_symbols(adapted, usual, len(pipeline.target.vocabulary))
        after = self._score(str(adapted), stored.settings, held_out)
        if after > before:
            move_over(adapted, self.output)
        gc.collect()  # Windows deletes no file that the training's data sets still map.
        shutil.rmtree(work, ignore_errors=True)
        return Scores(before, after, len(held_out))

    def _split(self) -> tuple[list[Pair], list[Pair]]:
        """The pairs to hold out, and those to train on. No source is in both, in any case."""
        by_source: dict[bytes, list[Pair]] = {}
        for pair in dict.fromkeys(self.memory.pairs):
            if all(pair) and max(len(text.split()) for text in pair) <= _MOST_WORDS:
                key = hashlib.sha256(pair[0].casefold().encode()).digest()
                by_source.setdefault(key, []).append(pair)
        if len(by_source) < LEAST_TEXTS:
            cause = (
                f"has {len(by_source)} different translated texts of up to {_MOST_WORDS} words, "
                f"but adapting needs {LEAST_TEXTS}; for a few words, a glossary does better"
            )
            raise InputError(self.memory.name, None, cause)
        groups = [by_source[key] for key in sorted(by_source)]
        count = min(max(len(groups) // 10, _HELD_OUT[0]), _HELD_OUT[1])
        pairs = [pair for group in groups[count:] for pair in group]
        most = max(LEAST_TEXTS, int(_PAIRS_A_MINUTE * self.minutes))
        return [group[0] for group in groups[:count]], pairs[:most]

    def _score(self, model: str, settings: ModelSettings, pairs: Sequence[Pair]) -> float:
        """Each text is asked for in its reference's address, as training has taught it."""
        translator = Translator.load(model, source=self.languages[0], target=self.languages[1])
        address_of = language_of(self.languages[1]).address_of
        requests = [
            Request(source, formality=(settings.formality and address_of(target)) or "formal")
            for source, target in pairs
        ]
        results = translator.try_requests(requests)
        texts = ["" if isinstance(result, LecaError) else result.text for result in results]
        return CHRF().corpus_score(texts, [[target for _, target in pairs]]).score

    def _train(
        self, work: Path, settings: ModelSettings, seconds: float, updates: int, replayed: int
    ) -> None:
        """``fairseq-train``, in this process, so that it ends when this does."""
        flags = [str(work / "data"), "--user-dir", str(PACKAGE), *_FLAGS.split()]
        flags += ["--warm-start", self.model, "--replay", str(replayed), *_switches(settings)]
        flags += ["--stop-time-hours", str(seconds / 3600), "--max-update", str(updates)]
        flags += ["--max-tokens", str(_BATCH_TOKENS), "--save-dir", str(work / "checkpoints")]
        with _progress(work / "train.log", seconds, updates, self.tell):
            from fairseq import options
            from fairseq.dataclass.utils import convert_namespace_to_omegaconf
            from fairseq_cli.train import main

            import leca.tasks  # noqa: F401 (registers all that the flags name)

            args = options.parse_args_and_arch(options.get_training_parser(), flags)
            main(convert_namespace_to_omegaconf(args))


def _switches(settings: ModelSettings) -> list[str]:
    """The model stays the kind that it is: minutes are too few to teach it to read terms."""
    names = ("reads_constraints", "pointer", "segments", "ties")
    flags = [f"--{'' if getattr(settings, n) else 'no-'}{n.replace('_', '-')}" for n in names]
    flags += ["--constraint-positions", settings.constraint_positions, "--case", settings.case]
    return ["--arch", "leca_transformer", *flags]


@contextmanager
def _progress(
    log: Path, seconds: float, updates: int, tell: Callable[[str], None]
) -> Iterator[None]:
    """fairseq's log goes to a file. A terminal gets a bar, and anything else a line each tenth."""
    shape = "training: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    bar, tenths = tqdm(total=1, bar_format=shape, disable=None, leave=False), {0}

    def show(record: logging.LogRecord) -> bool:
        if record.name == "train_inner":
            stats = json.loads(record.getMessage())
            done = min(1, max(float(stats["wall"]) / seconds, int(stats["num_updates"]) / updates))
            if not bar.disable:
                bar.n = done
                bar.set_postfix(loss=stats["loss"])
            elif int(10 * done) not in tenths:
                tenths.add(int(10 * done))
                tell(f"training: {done:.0%}, loss {stats['loss']}")
        return True

    root, handler = logging.getLogger(), logging.FileHandler(log, encoding="utf-8")
    handler.addFilter(show)
    saved, root.handlers = (root.handlers, root.level), [handler]
    root.setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        root.handlers = saved[0]
        root.setLevel(saved[1])
        handler.close()
        bar.close()
