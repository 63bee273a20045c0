"""The signatures of incoming deliveries and of outgoing callbacks."""

import base64
import hmac
from collections.abc import Mapping
from datetime import UTC, datetime

from standardwebhooks import Webhook, WebhookVerificationError

from comity.errors import Unauthenticated


def signing_key(secret: str) -> bytes:
    """The bytes of a Standard Webhooks secret (`whsec_` and base64), or else the secret's own."""
    if secret.startswith("whsec_"):
        encoded = secret.removeprefix("whsec_")
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    return secret.encode()


def sign_standard(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """The three headers of the Standard Webhooks specification."""
    now = datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(signing_key(secret)).sign(message_id, now, body),
    }


def check_standard(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """Accept any one of the signatures in `webhook-signature`, if it is under five minutes old."""
    try:
        Webhook(signing_key(secret)).verify(body, dict(headers), json_parse=False)
    except WebhookVerificationError as error:
        if "timestamp" not in str(error):
            raise _refusal("webhook-signature") from None
        message = "webhook-timestamp is over 300 s away from this service's clock"
        raise Unauthenticated(message, code="bad_signature") from None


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


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _refusal(header: str) -> Unauthenticated:
    message = f"{header} is missing or wrong; the webhook and the service must share one secret"
    return Unauthenticated(message, code="bad_signature")
