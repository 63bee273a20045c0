"""API keys, their names and their rate limits."""

import hashlib
import hmac
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from time import monotonic

from pydantic import SecretStr

from comity.errors import Overloaded, Unauthenticated
from comity.serving.callers import ANONYMOUS, called_host

_LOOPBACK = re.compile(r"(?:(?:[\w.-]+\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])(?::\d+)?", re.I)


class KeyRing:
    """The keys that open a port. With none, it is open until `closed_because` is set.

    Without `any_host`, it is open only under a name of loopback. A tunnel, or a web page whose own
    name resolves to loopback, brings strangers there under another.
    """

    def __init__(
        self, keys: Iterable[SecretStr], names: Sequence[str] = (), *, any_host: bool = True
    ) -> None:
        self._any_host = any_host
        self._digests = [_digest(key.get_secret_value()) for key in keys]
        self.names = names or default_names(len(self._digests))
        self.closed_because: str | None = None

    def find(self, key: str | None) -> str | None:
        """A key's name, or None for a wrong one, in a time that tells nothing of the keys."""
        if not self._digests:
            is_welcome = self._any_host or _LOOPBACK.fullmatch(called_host.get())
            return ANONYMOUS if is_welcome and not self.closed_because else None
        given = _digest(key or "")
        matches = [hmac.compare_digest(given, digest) for digest in self._digests]
        return self.names[matches.index(True)] if any(matches) else None

    def check(self, key: str | None) -> str:
        """A key's name. Raises `Unauthenticated` for a wrong one."""
        if name := self.find(key):
            return name
        if self.closed_because:
            raise Unauthenticated("scoring is closed until COMITY_API_KEYS or --no-auth is set")
        if not self._digests:
            raise Unauthenticated("call it as localhost, or set COMITY_API_KEYS or --no-auth")
        if not key:
            raise Unauthenticated("an API key is required: send 'Authorization: Bearer KEY'")
        raise Unauthenticated("the API key is not valid")


class RateLimits:
    """A token bucket for each limited name, which holds one second's requests and at least one."""

    def __init__(self, per_s: Mapping[str, float], clock: Callable[[], float] = monotonic) -> None:
        self._per_s, self._clock = per_s, clock
        self._buckets = {name: (max(rate, 1), clock()) for name, rate in per_s.items()}

    def count(self, name: str) -> None:
        """Count one request, or raise `Overloaded`."""
        if (rate := self._per_s.get(name)) is None:
            return
        (left, counted_at), now = self._buckets[name], self._clock()
        left = min(left + (now - counted_at) * rate, max(rate, 1))
        if left < 1:
            message = f"this key is limited to {rate:g} requests a second; try again shortly"
            raise Overloaded(message, code="rate_limited")
        self._buckets[name] = (left - 1, now)


def default_names(count: int) -> tuple[str, ...]:
    """By position. Names appear in logs, so a name must not be made from its key."""
    return tuple(f"key-{number}" for number in range(1, count + 1))


def bearer_token(authorization: str | None) -> str | None:
    """The key in the value of an `Authorization` header."""
    scheme, _, token = (authorization or "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _digest(key: str) -> bytes:
    # Digests have one length, so comparing them does not give away a key's.
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()
