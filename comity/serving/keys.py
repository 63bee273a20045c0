"""API keys."""

import hashlib
import hmac
from collections.abc import Iterable

from pydantic import SecretStr

from comity.errors import Unauthenticated


class KeyRing:
    """The keys that open the service. With none, it is open to all."""

    def __init__(self, keys: Iterable[SecretStr]) -> None:
        self._digests = [_digest(key.get_secret_value()) for key in keys]

    def check(self, key: str | None) -> None:
        """Raise `Unauthenticated` for a wrong key, in a time that tells nothing of the keys."""
        if not self._digests:
            return
        if not key:
            raise Unauthenticated("an API key is required: send 'Authorization: Bearer KEY'")
        given = _digest(key)
        if not sum(hmac.compare_digest(given, digest) for digest in self._digests):
            raise Unauthenticated("the API key is not valid")


def bearer_token(authorization: str | None) -> str | None:
    """The key in the value of an `Authorization` header."""
    scheme, _, token = (authorization or "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _digest(key: str) -> bytes:
    # Digests have one length, so comparing them does not give away a key's.
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()
