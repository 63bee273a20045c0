"""Cutting a vocabulary of a hundred languages down to an even share for each of a few."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from tokenizers import Tokenizer

from comity.text.characters import is_emoji
from comity_training.data.language_table import COMMENTS
from comity_training.encoder.examples import Example
from comity_training.encoder.vocabulary import letters_of

_COMMENTS_WEIGHT = 3.0
"""Against 1 for each other set. The written comments are the nearest to real traffic."""
_LEAST_TOKENS = 20_000
"""A smaller set counts as this large, or a word that it has once would pass for a common one."""
_PRETRAINING_WEIGHT = 30.0
"""A large language is about a thirtieth of what a Unigram vocabulary's probabilities came from."""


def choose_tokens(
    tokenizer: Tokenizer, examples: Mapping[str, Sequence[Example]], size: int
) -> list[int]:
    """The ids to keep, given the examples of each language.

    Every character that they use stays, so that any word can still be spelled. Then the languages
    take turns to pick the token that they miss most.
    """
    pieces = {index: letters_of(token) for token, index in tokenizer.get_vocab().items()}
    model = json.loads(tokenizer.to_str())["model"]
    known = model["vocab"] if model["type"] == "Unigram" else []
    pretraining = {index: math.exp(score) for index, (_, score) in enumerate(known)}

    shares = [_shares(tokenizer, own) for own in examples.values()]
    alphabets = [{letter for index in own for letter in pieces[index]} for own in shares]
    letters = set().union(*alphabets)
    kept = set(tokenizer.get_added_tokens_decoder())
    for token, index in tokenizer.get_vocab().items():
        # A Unigram vocabulary spells the start of a word with a space of its own.
        if len(piece := token.removeprefix("##")) == 1 and (
            piece == "▁" or piece in letters or piece.isascii() or is_emoji(piece)
        ):
            kept.add(index)

    rankings = []
    for own, alphabet in zip(shares, alphabets, strict=True):
        for index, chance in pretraining.items():
            # A piece that was not seen is surely this language's only if its letters say so.
            if index in own or (not pieces[index].isascii() and alphabet.issuperset(pieces[index])):
                own[index] = own.get(index, 0.0) + _PRETRAINING_WEIGHT * chance
        rankings.append(sorted(own, key=own.__getitem__, reverse=True))
    turns = (index for turn in zip_longest(*rankings) for index in turn if index is not None)
    return sorted(_filled(kept, turns, size))


def _shares(tokenizer: Tokenizer, examples: Sequence[Example]) -> dict[int, float]:
    """Each token's share of a set's text, summed over the sets, so a large set has no more say."""
    counts: dict[str, Counter[int]] = {}
    for example in examples:
        own = counts.setdefault(example.source, Counter())
        for sentence in example.sentences:
            own.update(tokenizer.encode(sentence, add_special_tokens=False).ids)
    shares: dict[int, float] = {}
    for source, own in counts.items():
        weight = (_COMMENTS_WEIGHT if source == COMMENTS else 1) / max(own.total(), _LEAST_TOKENS)
        for index, count in own.items():
            shares[index] = shares.get(index, 0.0) + weight * count
    return shares


def _filled(kept: set[int], candidates: Iterable[int], size: int) -> set[int]:
    for index in candidates:
        if len(kept) >= size:
            break
        kept.add(index)
    return kept
