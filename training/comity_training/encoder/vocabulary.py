"""Shrinking a model by dropping tokens that developers' English has no use for."""

import json
from collections.abc import Iterable

import torch
from tokenizers import Tokenizer
from torch import nn

from comity.errors import BadInput
from comity.inference.windows import WindowCutter
from comity_training.encoder.network import Network


def prune_vocabulary(network: Network, texts: Iterable[str], size: int) -> None:
    """Keep about `size` tokens. A dropped word is spelled in smaller pieces from then on."""
    if network.cutter.tokenizer.get_vocab_size() > size:
        _keep(network.cpu(), _choose(network, texts, size))


def _choose(network: Network, texts: Iterable[str], size: int) -> list[int]:
    """The ids worth keeping: those that `texts` use, then their nearest unused neighbours.

    Embeddings are half of a small model's bytes, and most of the rest are proper names.
    """
    tokenizer = network.cutter.tokenizer
    vocabulary = tokenizer.get_vocab()
    ids = [i for encoding in tokenizer.encode_batch(list(texts)) for i in encoding.ids]
    counts = torch.bincount(torch.tensor(ids), minlength=len(vocabulary))
    vectors = network.encoder.embeddings.word_embeddings.weight[: len(vocabulary)]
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


def _keep(network: Network, kept: list[int]) -> None:
    """Drop all other tokens from the embeddings and from the WordPiece tokenizer."""
    description = json.loads(network.cutter.tokenizer.to_str())
    if description["model"]["type"] != "WordPiece":
        raise BadInput("`vocabulary` needs a WordPiece tokenizer; remove it from the recipe")
    new_id = {old: new for new, old in enumerate(kept)}
    description["model"]["vocab"] = {
        token: new_id[old] for token, old in description["model"]["vocab"].items() if old in new_id
    }
    for token in description["added_tokens"]:
        token["id"] = new_id[token["id"]]
    for token in description["post_processor"]["special_tokens"].values():
        token["ids"] = [new_id[old] for old in token["ids"]]
    tokenizer = Tokenizer.from_str(json.dumps(description))
    network.cutter = WindowCutter.of(tokenizer, network.cutter.max_tokens)
    embeddings = network.encoder.embeddings
    embeddings.word_embeddings = nn.Embedding.from_pretrained(
        embeddings.word_embeddings.weight[kept]
    )
