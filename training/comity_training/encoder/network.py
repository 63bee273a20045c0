"""The network: a BERT or RoBERTa encoder with one linear layer that scores every token."""

import json
from collections.abc import Iterable
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from comity.errors import BadInput
from comity.heads import HEADS, KINDS, Pooling
from comity.inference.windows import WindowCutter
from comity_training.encoder.recipe import Recipe


class Network(nn.Module):
    """An encoder, its tokenizer, and the columns of its output that belong to each head."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        try:
            # Without attention dropout PyTorch can use its fused attention kernel.
            self.encoder: Any = AutoModel.from_pretrained(
                recipe.base_model, attention_probs_dropout_prob=0.0, add_pooling_layer=False
            )
            tokenizer: Any = AutoTokenizer.from_pretrained(recipe.base_model)
        except (OSError, TypeError, ValueError) as error:
            raise BadInput(
                f"cannot load {recipe.base_model!r} as a BERT or RoBERTa model: {error}"
            ) from error
        config = self.encoder.config
        if config.model_type not in ("bert", "roberta") or config.hidden_act != "gelu":
            raise BadInput(f"{recipe.base_model} is a {config.model_type}; use a BERT or RoBERTa")
        self.first_position = config.pad_token_id + 1 if config.model_type == "roberta" else 0
        self.cutter = WindowCutter.of(tokenizer.backend_tokenizer, recipe.max_tokens)

        self.encoder.encoder.layer = self.encoder.encoder.layer[: recipe.layers]
        config.num_hidden_layers = len(self.encoder.encoder.layer)
        # Frozen embeddings keep unseen words close to their trained neighbours.
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[: recipe.frozen_layers].requires_grad_(False)

        self.columns: dict[str, slice] = {}
        width = 0
        for head in recipe.heads:
            size = len(KINDS) if HEADS[head] is Pooling.KIND else 1
            self.columns[head] = slice(width, width + size)
            width += size
        self.scorer = nn.Linear(config.hidden_size, width)

    def forward(self, ids: Tensor, positions: Tensor, windows: Tensor) -> Tensor:
        """Logits of shape (tokens, columns) for rows that each hold several windows.

        `windows` numbers the window of each token; tokens attend within their window only.
        """
        mask = (windows[:, :, None] == windows[:, None, :])[:, None]
        hidden = self.encoder(
            input_ids=ids,
            position_ids=positions + self.first_position,
            token_type_ids=torch.zeros_like(ids),
            attention_mask=mask,
        ).last_hidden_state
        with torch.autocast(ids.device.type, enabled=False):
            logits: Tensor = self.scorer(hidden.float().flatten(0, 1))
        return logits

    def choose_vocabulary(self, texts: Iterable[str], size: int) -> list[int]:
        """The ids worth keeping: those that `texts` use, then their nearest unused neighbours.

        Embeddings are half of a small model's bytes, and most of the rest are proper names.
        """
        tokenizer = self.cutter.tokenizer
        vocabulary = tokenizer.get_vocab()
        ids = [i for encoding in tokenizer.encode_batch(list(texts)) for i in encoding.ids]
        counts = torch.bincount(torch.tensor(ids), minlength=len(vocabulary))
        vectors = self.encoder.embeddings.word_embeddings.weight[: len(vocabulary)]
        vectors = nn.functional.normalize(vectors - vectors.mean(0), dim=1)
        common = vectors[counts >= 3]
        worth = torch.cat([(part @ common.T).amax(1) for part in vectors.split(4096)])
        for token, index in vocabulary.items():
            piece = token.removeprefix("##")
            if counts[index] or (piece.isascii() and len(piece) == 1):
                worth[index] = 2
            elif not (piece.isascii() and piece.isalpha()):
                worth[index] = -1
        worth[list(tokenizer.get_added_tokens_decoder())] = 3
        keep = max(size, int((worth >= 2).sum()))
        return sorted(worth.argsort(descending=True, stable=True)[:keep].tolist())

    def keep_vocabulary(self, kept: list[int]) -> None:
        """Drop all other tokens from the embeddings and from the WordPiece tokenizer."""
        description = json.loads(self.cutter.tokenizer.to_str())
        if description["model"]["type"] != "WordPiece":
            raise BadInput("`vocabulary` needs a WordPiece tokenizer; remove it from the recipe")
        new_id = {old: new for new, old in enumerate(kept)}
        description["model"]["vocab"] = {
            token: new_id[old]
            for token, old in description["model"]["vocab"].items()
            if old in new_id
        }
        for token in description["added_tokens"]:
            token["id"] = new_id[token["id"]]
        for token in description["post_processor"]["special_tokens"].values():
            token["ids"] = [new_id[old] for old in token["ids"]]
        tokenizer = Tokenizer.from_str(json.dumps(description))
        self.cutter = WindowCutter.of(tokenizer, self.cutter.max_tokens)
        embeddings = self.encoder.embeddings
        embeddings.word_embeddings = nn.Embedding.from_pretrained(
            embeddings.word_embeddings.weight[kept]
        )
