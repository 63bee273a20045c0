"""The network: a BERT or RoBERTa encoder with one linear layer that scores every token."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from comity.errors import BadInput
from comity.inference.windows import WindowCutter
from comity_training.encoder.batches import Batch

MAX_TOKENS = 64
"""A longer sentence is read in parts, so that a long line cannot dilute an insult."""
SETTINGS: dict[str, Any] = {
    "attention_probs_dropout_prob": 0.0,
    "hidden_dropout_prob": 0.0,
    # With bfloat16 on a CPU it trains faster than the fused kernel.
    "attn_implementation": "eager",
}

_MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
_FIRST_LOGIT = -2.0
"""Most answers are no, and a network that starts there wastes no steps learning it."""


class Network(nn.Module):
    """An encoder, its tokenizer, and a column of logits for each of `heads`."""

    def __init__(self, encoder: Any, cutter: WindowCutter, heads: Iterable[str]) -> None:
        super().__init__()
        self.encoder, self.cutter, self.heads = encoder, cutter, list(heads)
        config = encoder.config
        self.first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
        self.scorer = nn.Linear(config.hidden_size, len(self.heads))
        nn.init.constant_(self.scorer.bias, _FIRST_LOGIT)

    @classmethod
    def pretrained(cls, base_model: str, heads: Iterable[str]) -> "Network":
        """A published model, by its name or folder, with untrained heads."""
        try:
            encoder = AutoModel.from_pretrained(base_model, add_pooling_layer=False, **SETTINGS)
            tokenizer: Any = AutoTokenizer.from_pretrained(base_model)
        except (OSError, TypeError, ValueError) as error:
            raise BadInput(
                f"cannot load {base_model!r} as a BERT or RoBERTa model: {error}"
            ) from error
        config = encoder.config
        if config.model_type not in _MODEL_TYPES or config.hidden_act != "gelu":
            raise BadInput(f"{base_model} is a {config.model_type}; use a BERT or RoBERTa")
        return cls(encoder.float(), WindowCutter.of(tokenizer.backend_tokenizer, MAX_TOKENS), heads)

    def reshaped(self, heads: Mapping[str, str], layers: int | None = None) -> "Network":
        """A copy of the lowest `layers`. Each new head starts as the old one that it maps to."""
        encoder = deepcopy(self.encoder)
        encoder.encoder.layer = encoder.encoder.layer[:layers]
        encoder.config.num_hidden_layers = len(encoder.encoder.layer)
        network = Network(encoder, WindowCutter.of(self.cutter.tokenizer, MAX_TOKENS), heads)
        with torch.no_grad():
            for column, old in enumerate(heads.values()):
                if old in self.heads:
                    network.scorer.weight[column] = self.scorer.weight[self.heads.index(old)]
                    network.scorer.bias[column] = self.scorer.bias[self.heads.index(old)]
        return network

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits of each token, and of each window, which has the mean of its tokens'."""
        # A token attends only to its own window.
        apart = (batch.windows[:, :, None] != batch.windows[:, None, :])[:, None]
        states = self.encoder(
            input_ids=batch.ids,
            position_ids=batch.positions + self.first_position,
            token_type_ids=torch.zeros_like(batch.ids),
            attention_mask=(apart * -1e4).to(self.encoder.dtype),
        ).last_hidden_state
        with torch.autocast(states.device.type, enabled=False):
            tokens = self.scorer(states.float().flatten(0, 1))
        windows, count = batch.windows.flatten(), len(batch.owners)
        sums = tokens.new_zeros(count + 1, len(self.heads)).index_add(0, windows, tokens)
        return tokens, sums[:count] / windows.bincount()[:count, None]
