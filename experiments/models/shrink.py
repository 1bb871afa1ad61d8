"""Move an adapter back towards its base model, as in WiSE-FT (Wortsman et al. 2022).

python -m experiments.models.shrink MODEL SHARE FOLDER

Only SHARE of the change to each layer's matrices is kept.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

from leca.loading import load_model
from leca.nn.stored_model import write_adapter


def main(model: str, share: str, folder: str) -> None:
    stored, pipeline = load_model(model)
    shrunk = {k: v * float(share) for k, v in stored.weights.items() if k.endswith("lora_b")}
    write_adapter(
        replace(stored, weights=stored.weights | shrunk), pipeline, Path(folder), half=True
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
