"""Languages as requests and answers name them, and the warnings of a result."""

import re

from comity.errors import BadInput

ENGLISH = "en"
NO_PROSE = "no_prose"
"""The author wrote no words of their own: the text is empty, or only code, logs and quotations."""
QUOTED_ABUSE = "quoted_abuse"
"""A quotation or a code block holds abuse. It is not held against the author."""
UNSUPPORTED = "unsupported_language"
"""No sentence is in a language that a model covers."""
PARTLY_UNSUPPORTED = "partly_unsupported_language"
"""Some sentences are, and only they decide the labels."""

_ISO_639_1 = """
aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv
dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie
ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv
mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm
rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts
tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
CODES = frozenset(_ISO_639_1.split())
_TAG = re.compile(r"([a-z]{2})(?:[-_][a-z0-9]{1,8}){0,4}")


def language_code(tag: str) -> str:
    """The ISO 639-1 code of a stated language. A region or a script, as in pt-BR, is dropped."""
    found = _TAG.fullmatch(tag.strip().lower()) if isinstance(tag, str) else None
    if not found or found[1] not in CODES:
        raise BadInput("language is unknown; give an ISO 639-1 code, such as en, de, ja or zh")
    return found[1]
