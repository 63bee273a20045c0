"""The signatures of incoming deliveries and of outgoing callbacks."""

import base64
import hmac
import time
from collections.abc import Mapping

from comity.errors import Unauthenticated

_TOLERANCE_S = 300


def signing_key(secret: str) -> bytes:
    """The bytes of a Standard Webhooks secret (`whsec_` and base64), or else the secret's own."""
    if secret.startswith("whsec_"):
        encoded = secret.removeprefix("whsec_")
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    return secret.encode()


def sign_standard(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """The three headers of the Standard Webhooks specification."""
    timestamp = str(int(time.time()))
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": _standard_signature(secret, message_id, timestamp, body),
    }


def check_standard(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """Accept any one of the signatures in `webhook-signature`, if it was made just now."""
    timestamp = headers.get("webhook-timestamp", "")
    expected = _standard_signature(secret, headers.get("webhook-id", ""), timestamp, body)
    if not any(_same(given, expected) for given in headers.get("webhook-signature", "").split()):
        raise _refusal("webhook-signature")
    if not timestamp.isdecimal() or abs(time.time() - float(timestamp)) > _TOLERANCE_S:
        message = f"webhook-timestamp is over {_TOLERANCE_S} s away from this service's clock"
        raise Unauthenticated(message, code="bad_signature")


def check_github(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """The HMAC covers the raw body, whether it is JSON or a form."""
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    if not _same(headers.get("x-hub-signature-256", ""), expected):
        raise _refusal("X-Hub-Signature-256")


def check_gitlab_token(secret: str, headers: Mapping[str, str]) -> None:
    """GitLab's older scheme sends the secret itself."""
    # Header values arrive decoded as Latin-1.
    if not _same(headers.get("x-gitlab-token", ""), secret.encode().decode("latin-1")):
        raise _refusal("X-Gitlab-Token")


def _standard_signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    return "v1," + base64.b64encode(hmac.digest(signing_key(secret), signed, "sha256")).decode()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _refusal(header: str) -> Unauthenticated:
    message = f"{header} is missing or wrong; the webhook and the service must share one secret"
    return Unauthenticated(message, code="bad_signature")
