"""The weights of `case_nmt.decoder.CaseModel`, laid out for inference."""

from __future__ import annotations

from case_nmt.factorisations import FACTORISATIONS
from leca.inference.cache import TorchLayers
from leca.inference.compiled import CompiledLayers
from leca.inference.layers import Embedding, Layer, Weights
from leca.nn.positions import sinusoids
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import OUTPUT_TABLE


class CaseWeights:
    def __init__(self, settings: ModelSettings, weights: Weights) -> None:
        case, kind = weights.under("decoder.case"), FACTORISATIONS[settings.case]
        table = None if kind.table_name is None else case[f"{kind.table_name}.weight"]
        self.factorisation = kind(weights[OUTPUT_TABLE], table)
        self.from_state = case["from_state.weight"].t(), case["from_state.bias"]
        #: The case decoder's. JP has none.
        self.layers: list[Layer] = []
        #: What runs them, which the network chooses.
        self.runner: TorchLayers | CompiledLayers | None = None
        if settings.case != "joint":
            decoder = case.under("decoder")
            table = decoder["embed_cases.weight"]
            positions = sinusoids(0, settings.max_target_positions, table.size(1))
            self.embedding = Embedding(table, 1.0, positions.to(weights.device))
            self.layers = [Layer(decoder.under("layer"), 1, True, "relu")]
            self.norm, self.output = decoder.norm("layer_norm"), decoder["output.weight"].t()
