"""The secrets of the service under test, and requests as its callers make and sign them."""

import base64
import hashlib
import hmac
import itertools
import json

import httpx

KEY = "key-for-integration-tests"
GITHUB_SECRET = "It's a Secret to Everybody"
GITLAB_SECRET = "gitlab-plain-token"
GITLAB_SIGNING_TOKEN = "whsec_" + base64.b64encode(b"g" * 32).decode()
CALLBACK_SECRET = "whsec_" + base64.b64encode(b"c" * 32).decode()
LABEL = "needs moderation"

ABUSIVE = "You are a fucking idiot and your code is shit."
CALM = "Please rename this variable and add a unit test."

_ids = itertools.count(1)
_client = httpx.Client(timeout=180, headers={"Connection": "close"})


def post(server, path, **arguments):
    return _client.post(server.url + path, **arguments)


def analyze(server, text, detectors):
    body = {"texts": [text], "detectors": detectors}
    response = post(server, "/v1/analyze", json=body, headers={"Authorization": f"Bearer {KEY}"})
    return response.raise_for_status().json()["results"][0]


def github_signature(body, secret=GITHUB_SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def deliver(server, event, payload, secret=GITHUB_SECRET):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": github_signature(body, secret)}
    return post(server, "/webhooks/github", content=body, headers=headers)


def issue_comment(body, *, action="created", user=None):
    """A new comment each time, on issue 7 of acme/rocket."""
    user = user or {"login": "writer", "type": "User"}
    return {
        "action": action,
        "repository": {"full_name": "acme/rocket"},
        "sender": user,
        "issue": {"id": 70, "number": 7, "title": ABUSIVE, "body": ABUSIVE},
        "comment": {"id": next(_ids), "body": body, "user": user},
    }


def gitlab_note(text, *, username="writer", **attributes):
    """A new note each time, on merge request 3 of acme/rocket."""
    return {
        "object_kind": "note",
        "event_type": "note",
        "user": {"id": 5, "username": username},
        "project": {"path_with_namespace": "acme/rocket"},
        "merge_request": {"iid": 3, "description": ABUSIVE},
        "object_attributes": {
            "id": next(_ids),
            "note": text,
            "noteable_type": "MergeRequest",
            "author_id": 5,
            "system": False,
            **attributes,
        },
    }
