"""What predicting case costs in decoding speed."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from case_nmt.decoder import CaseModel, case_embedding
from experiments.benchmark.corpora import Sample
from experiments.benchmark.race import Entrant
from experiments.benchmark.systems import Setup
from leca.nn.stored_model import StoredModel, read_folder, write_folder
from leca.text.case_codecs import Casing

METHODS = ("pre", "pos", "syn")
_FORCED_LENGTH = 12


def case_entrants(plain: Setup, sample: Sample, scratch: Path) -> dict[str, Entrant]:
    """The plain model, alone and with each untrained case decoder, all at one output length."""
    # An untrained decoder is unsure of every case, so pruning would leave it more rows.
    options = replace(
        plain.options, min_len=_FORCED_LENGTH, max_len_b=_FORCED_LENGTH, full_grid=True
    )
    stored, pipeline = read_folder(plain.model)
    width = stored.settings.decoder_embed_dim
    entrants = {"plain": Entrant(replace(plain, options=options).ours(), sample)}
    for method in METHODS:
        added: dict[str, Any] = {
            f"{side}.embed_cases": case_embedding(width) for side in ("encoder", "decoder")
        }
        added["decoder.case"] = CaseModel(method, width, width, 0.0)
        weights = dict(stored.weights)
        for name, module in added.items():
            weights.update(module.state_dict(prefix=f"{name}."))
        model = StoredModel(replace(stored.settings, case=method), weights)
        write_folder(model, pipeline.cased(Casing(method, source_case=True)), scratch / method)
        entrants[f"CP-{method}"] = Entrant(
            Setup(scratch / method, plain.device, options).ours(), sample
        )
    return entrants
