"""Fitting a vocabulary to developers' English: adding emoji, and dropping what it never uses."""

import json
from collections.abc import Iterable
from typing import Any

import emoji
import torch
from tokenizers import Tokenizer
from torch import nn

from comity.errors import BadInput
from comity.inference.windows import WindowCutter
from comity.text.characters import is_emoji
from comity_training.encoder.network import Network


@torch.no_grad()
def add_emoji(network: Network) -> None:
    """Give each emoji a token of its own, whose vector starts as that of the words in its name.

    A WordPiece vocabulary has no emoji, and would read a raised finger as it reads a heart.
    """
    tokenizer = network.cutter.tokenizer
    description = json.loads(tokenizer.to_str())
    if description["model"]["type"] != "WordPiece":
        return
    vocabulary = description["model"]["vocab"]
    words = network.encoder.embeddings.word_embeddings.weight[: len(vocabulary)]
    vectors = []
    for picture, facts in sorted(emoji.EMOJI_DATA.items()):
        if len(picture) == 1 and is_emoji(picture) and picture not in vocabulary:
            name = facts["en"].strip(":").replace("_", " ")
            named = words[tokenizer.encode(name, add_special_tokens=False).ids]
            vectors.append(named.sum(0) / len(named) ** 0.5)
            vocabulary[picture] = len(vocabulary)
    _replace(network, description, torch.cat([words, *(vector[None] for vector in vectors)]))


def prune_vocabulary(network: Network, texts: Iterable[str], size: int) -> None:
    """Keep about `size` tokens. A dropped word is spelled in smaller pieces from then on."""
    if network.cutter.tokenizer.get_vocab_size() > size:
        keep_tokens(network.cpu(), _choose(network, texts, size))


def letters_of(token: str) -> str:
    """A token without its mark for the inside of a word (WordPiece) or its start (Unigram)."""
    return token.removeprefix("##").removeprefix("▁")


def _choose(network: Network, texts: Iterable[str], size: int) -> list[int]:
    """The ids worth keeping: those that `texts` use often, then their nearest neighbours.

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
        piece = letters_of(token)
        if counts[index] >= 3 or (len(piece) == 1 and (piece.isascii() or is_emoji(piece))):
            worth[index] = 2
        elif counts[index]:
            worth[index] += 0.2
        elif not (piece.isascii() and piece.isalpha()):
            worth[index] = -1
    worth[list(tokenizer.get_added_tokens_decoder())] = 3
    keep = max(size, int((worth >= 2).sum()))
    return sorted(worth.argsort(descending=True, stable=True)[:keep].tolist())


def keep_tokens(network: Network, kept: list[int]) -> None:
    """Drop all but these ids, given in order, from the embeddings and from the tokenizer."""
    description = json.loads(network.cutter.tokenizer.to_str())
    model, new_id = description["model"], {old: new for new, old in enumerate(kept)}
    if model["type"] == "WordPiece":
        model["vocab"] = {
            word: new_id[old] for word, old in model["vocab"].items() if old in new_id
        }
    elif model["type"] == "Unigram":
        model["vocab"] = [entry for old, entry in enumerate(model["vocab"]) if old in new_id]
        model["unk_id"] = new_id[model["unk_id"]]
    else:
        raise BadInput("`vocabulary` needs a WordPiece or Unigram tokenizer; remove it")
    for token in description["added_tokens"]:
        token["id"] = new_id[token["id"]]
    for token in description["post_processor"]["special_tokens"].values():
        token["ids"] = [new_id[old] for old in token["ids"]]
    _replace(network, description, network.encoder.embeddings.word_embeddings.weight[kept])


def _replace(network: Network, description: dict[str, Any], vectors: torch.Tensor) -> None:
    tokenizer = Tokenizer.from_str(json.dumps(description))
    network.cutter = WindowCutter.of(tokenizer, network.cutter.max_tokens)
    network.encoder.embeddings.word_embeddings = nn.Embedding.from_pretrained(vectors.detach())
