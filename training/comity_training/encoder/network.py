"""The network: a BERT or RoBERTa encoder with one linear layer that scores every token."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from comity.errors import BadInput
from comity.heads import HEADS, KINDS, Pooling
from comity.inference.windows import WindowCutter
from comity_training.encoder.recipe import Run

_MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
_FIRST_LOGIT = -2.0
"""Most answers are no, and a network that starts there wastes no steps learning it."""


class Network(nn.Module):
    """An encoder, its tokenizer, and the columns of its output that belong to each head."""

    def __init__(
        self, encoder: Any, cutter: WindowCutter, heads: Iterable[str], exit_layer: int | None
    ) -> None:
        super().__init__()
        self.encoder, self.cutter, self.exit_layer = encoder, cutter, exit_layer
        config = encoder.config
        if exit_layer is not None and exit_layer >= config.num_hidden_layers:
            raise BadInput(f"exit_layer must be below the {config.num_hidden_layers} layers")
        self.first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
        self.columns: dict[str, slice] = {}
        width = 0
        for head in heads:
            size = len(KINDS) if HEADS[head] is Pooling.KIND else 1
            self.columns[head] = slice(width, width + size)
            width += size
        scorers = [nn.Linear(config.hidden_size, width) for _ in self.depths]
        for scorer in scorers:
            nn.init.constant_(scorer.bias, _FIRST_LOGIT)
        self.scorers: Any = nn.ModuleList(scorers)

    @property
    def depths(self) -> list[int]:
        """How many layers lie below each scorer."""
        layers = self.encoder.config.num_hidden_layers
        return [layers] if self.exit_layer is None else [self.exit_layer, layers]

    def reshaped(
        self, heads: Iterable[str], exit_layer: int | None, layers: int | None = None
    ) -> "Network":
        """A copy with these heads, this exit and its lowest `layers`. A new head is untrained."""
        encoder = deepcopy(self.encoder)
        _keep_lowest(encoder, layers)
        network = Network(encoder, self.cutter, heads, exit_layer)
        with torch.no_grad():
            for depth, new in zip(network.depths, network.scorers, strict=True):
                distances = [abs(depth - other) for other in self.depths]
                old = self.scorers[distances.index(min(distances))]
                for head in network.columns.keys() & self.columns.keys():
                    new.weight[network.columns[head]] = old.weight[self.columns[head]]
                    new.bias[network.columns[head]] = old.bias[self.columns[head]]
        return network

    @classmethod
    def pretrained(cls, recipe: Run) -> "Network":
        """The recipe's base model, cut to its number of layers, with untrained heads."""
        try:
            # Without attention dropout PyTorch can use its fused attention kernel.
            encoder = AutoModel.from_pretrained(
                recipe.base_model, attention_probs_dropout_prob=0.0, add_pooling_layer=False
            )
            tokenizer: Any = AutoTokenizer.from_pretrained(recipe.base_model)
        except (OSError, TypeError, ValueError) as error:
            raise BadInput(
                f"cannot load {recipe.base_model!r} as a BERT or RoBERTa model: {error}"
            ) from error
        config = encoder.config
        if config.model_type not in _MODEL_TYPES or config.hidden_act != "gelu":
            raise BadInput(f"{recipe.base_model} is a {config.model_type}; use a BERT or RoBERTa")
        _keep_lowest(encoder, recipe.layers)
        cutter = WindowCutter.of(tokenizer.backend_tokenizer, recipe.max_tokens)
        return cls(encoder.float(), cutter, recipe.heads, recipe.exit_layer)

    def forward(self, ids: Tensor, positions: Tensor, windows: Tensor) -> Tensor:
        """Logits of shape (stages, tokens, columns) for rows that each hold several windows.

        The last stage is the whole encoder's; one before it is the early exit's.
        `windows` numbers the window of each token; tokens attend within their window only.
        """
        mask = (windows[:, :, None] == windows[:, None, :])[:, None]
        states = self.encoder(
            input_ids=ids,
            position_ids=positions + self.first_position,
            token_type_ids=torch.zeros_like(ids),
            attention_mask=mask,
            output_hidden_states=True,
        ).hidden_states
        read = [states[-1]] if self.exit_layer is None else [states[self.exit_layer], states[-1]]
        with torch.autocast(ids.device.type, enabled=False):
            pairs = zip(self.scorers, read, strict=True)
            return torch.stack([scorer(hidden.float().flatten(0, 1)) for scorer, hidden in pairs])


def _keep_lowest(encoder: Any, layers: int | None) -> None:
    encoder.encoder.layer = encoder.encoder.layer[:layers]
    encoder.config.num_hidden_layers = len(encoder.encoder.layer)
