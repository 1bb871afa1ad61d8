"""fairseq's Transformer decoder, with the pointer's gate and term tracking."""

from __future__ import annotations

from functools import partial
from itertools import accumulate
from typing import Any

import torch
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor, nn

from case_nmt.decoder import PredictsCase
from leca.nn.devices import to_device
from leca.nn.pointer import copy_weights, is_copyable, mix_vocabulary
from leca.nn.positions import prefixed
from leca.nn.settings import ids_of
from leca.nn.t5 import RelativeBias, RMSNorm, T5DecoderLayer, recomputed
from leca.nn.tracking import Layout, TermState, TermTracking
from leca.text.tracking import Tracker
from leca.text.vocabulary import EOS, SEP_SYMBOL


class LecaDecoder(TransformerDecoderBase):
    #: With tracking, the model sets it.
    tracker: Tracker

    def __init__(self, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens, no_encoder_attn=cfg.no_cross_attention)
        self.sep = dictionary.index(SEP_SYMBOL)
        self.gate = None
        if cfg.pointer:
            self.gate = nn.Linear(cfg.encoder.embed_dim + self.output_embed_dim, 1)
            nn.init.zeros_(self.gate.weight)
            nn.init.ones_(self.gate.bias)
        self.tracking = None
        if cfg.track_terms:
            widths = cfg.encoder.embed_dim, self.output_embed_dim
            self.tracking = TermTracking(cfg.decoder.layers, cfg.decoder.attention_heads, *widths)
        self.prefix = ids_of(cfg.decoder_prefix)
        if cfg.output_bias:
            self.output_projection.bias = nn.Parameter(torch.zeros(len(dictionary)))
        self.relative_bias = None
        if cfg.t5_layers:
            self.layer_norm = RMSNorm(self.embed_dim, cfg.norm_epsilon)
            self.relative_bias = RelativeBias(cfg, cfg.decoder.attention_heads, bidirectional=False)

    def build_decoder_layer(self, cfg: Any, no_encoder_attn: bool = False) -> nn.Module:
        if not cfg.t5_layers:
            layer: nn.Module = super().build_decoder_layer(cfg, no_encoder_attn)
            return layer
        return recomputed(T5DecoderLayer(cfg), cfg)

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: dict[str, list[Tensor]],
        incremental_state: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> tuple[Tensor, dict[str, Any]]:
        """With a prefix, T5's layers or tracking, fairseq's search has no cache."""
        tokens, terms = prev_output_tokens, None
        if self.prefix:
            tokens, incremental_state = prefixed(tokens[:, 1:], self.prefix), None
        if self.tracking is not None:
            written = tokens.clone()
            written[:, : len(self.prefix)] = EOS
            terms, incremental_state = self._tracked(encoder_out["src_tokens"][0], written), None
            for index, layer in enumerate(self.layers):
                layer.encoder_attn.score_bias = partial(self.tracking.attention_bias, index, terms)
        if self.relative_bias is not None:
            steps = torch.arange(tokens.size(1), device=tokens.device)
            bias = self.relative_bias(steps[None]).masked_fill(steps > steps[:, None], -torch.inf)
            for layer in self.layers:
                layer.self_bias = bias.contiguous()
            incremental_state = None
        state, extra = super().extract_features(tokens, encoder_out, incremental_state, **kwargs)
        steps_given = slice(-prev_output_tokens.size(1), None)
        if (attention := extra["attn"][0]) is not None:
            after_prefix = len(ids_of(self.cfg.source_prefix))
            extra["attn"] = [attention[:, steps_given, after_prefix:]]
        if terms is not None:
            extra["terms"] = TermState(*(part[:, steps_given] for part in terms))
        return state[:, steps_given], extra

    def _tracked(self, source: Tensor, tokens: Tensor) -> TermState:
        """The terms' state after each of `tokens`."""
        tracker, packed = self.tracker, source.cpu().numpy()
        terms = list(map(tracker.terms_in, packed.tolist()))
        progress = [
            list(accumulate(row, partial(tracker.advanced, own), initial=tracker.start(own)))[1:]
            for own, row in zip(terms, tokens.tolist(), strict=True)
        ]
        state = Layout.of(packed, terms).state(progress)
        return TermState(*(to_device(part, source.device) for part in state))

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: dict[str, list[Tensor]],
        incremental_state: dict[str, Any] | None = None,
        features_only: bool = False,
        **kwargs: Any,
    ) -> tuple[Tensor, dict[str, Any]]:
        """With a pointer or tracking, the logits are the final log-probabilities.

        A softmax leaves those as they are, so fairseq's criteria and search need no change.
        The extras then hold the ``source``; the pointer's ``gate_logit`` [batch, steps, 1] and
        ``copy`` [batch, steps, source]; and tracking's ``offer``.
        """
        run = super().forward
        if self.gate is None and self.tracking is None:
            output: tuple[Tensor, dict[str, Any]] = run(
                prev_output_tokens, encoder_out, incremental_state, features_only, **kwargs
            )
            return output
        # fairseq rounds the attention that it returns to fp16, where the gradient of its log
        # overflows. The last layer's own output is still in fp32.
        heads: list[Tensor] = []
        kwargs["alignment_layer"] = None
        with self.layers[-1].register_forward_hook(lambda _, __, output: heads.append(output[1])):
            state, extra = run(prev_output_tokens, encoder_out, incremental_state, True, **kwargs)
        source, memory = encoder_out["src_tokens"][0], encoder_out["encoder_out"][0]
        extra["source"] = source
        copyable = is_copyable(source, self.sep, self.cfg.ties)[:, None]
        with torch.autocast(state.device.type, enabled=False):
            if self.tracking is not None:
                keys = self.tracking.keys(memory.transpose(0, 1))
                extra["offer"] = self.tracking.offer(extra["terms"], source, keys, state)
                copyable = copyable & extra["terms"].is_due
            if self.gate is not None:
                attention = heads[0].float().mean(0)[:, -state.size(1) :]
                extra["gate_logit"] = self._gate_logit(self.gate, attention, memory, state)
                extra["copy"] = copy_weights(attention, copyable)
        return (state if features_only else self.word_log_probs(state, extra)), extra

    def word_log_probs(self, state: Tensor, extra: dict[str, Any]) -> Tensor:
        logits: Tensor = self.output_layer(state)
        if self.gate is None:
            log_probs = logits.log_softmax(-1, dtype=torch.float32)
        else:
            log_probs = mix_vocabulary(logits, extra["copy"], extra["source"], extra["gate_logit"])
        if self.tracking is None:
            return log_probs
        with torch.autocast(state.device.type, enabled=False):
            return extra["offer"].tilted(log_probs)

    @staticmethod
    def _gate_logit(gate: nn.Linear, attention: Tensor, memory: Tensor, state: Tensor) -> Tensor:
        """Equation 6. The gate is linear, so it can weigh source states before c_t sums them."""
        on_context, on_state = gate.weight[0].float().split([memory.size(-1), state.size(-1)])
        from_context = (attention * (memory.float() @ on_context).t()[:, None]).sum(-1)
        return (from_context + state.float() @ on_state + gate.bias.float())[..., None]


class LecaDecoderWithCase(PredictsCase, LecaDecoder):
    """The two papers together."""
