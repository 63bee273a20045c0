"""The moderators' keys, and the names under which their decisions are recorded."""

import hashlib
from collections.abc import Collection

from pydantic import SecretStr

from comity.errors import BadInput, Unauthenticated

_SETTING = "setting COMITY_MODERATOR_KEYS"


class Moderators:
    """Read from `NAME:KEY,NAME:KEY`. A key without a name is known by a fingerprint."""

    def __init__(self, keys: SecretStr, api_keys: Collection[SecretStr]) -> None:
        # Looking up a digest takes a time that tells nothing of the keys.
        self._names: dict[str, str] = {}
        for entry in filter(str.strip, keys.get_secret_value().split(",")):
            name, _, key = (part.strip() for part in entry.rpartition(":"))
            if not (key and key.isascii() and key.isprintable()):
                raise BadInput(f"{_SETTING}: write NAME:KEY,NAME:KEY, with keys in printable ASCII")
            if SecretStr(key) in api_keys:
                raise BadInput(f"{_SETTING}: one of its keys is also in COMITY_API_KEYS")
            if _digest(key) in self._names:
                raise BadInput(f"{_SETTING}: it has the same key twice")
            self._names[_digest(key)] = name or f"key-{_digest(key)[:8]}"

    def identify(self, key: str | None) -> str:
        """The name of the key's moderator. With no keys set, nobody is let in."""
        if not self._names:
            raise Unauthenticated("the review API is closed until COMITY_MODERATOR_KEYS is set")
        if not key:
            raise Unauthenticated("a moderator's key is required: send 'Authorization: Bearer KEY'")
        if _digest(key) not in self._names:
            raise Unauthenticated("this is not a moderator's key")
        return self._names[_digest(key)]


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
