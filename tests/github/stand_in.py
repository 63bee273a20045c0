"""A stand-in for GitHub on loopback: its REST and GraphQL APIs, an App's pages, and webhooks.

Every request and every answer is checked against GitHub's published descriptions. A mismatch
fails the test when the stand-in is closed. Only the answers that a test scripts, with `serve` or
`interrupt`, are sent as they are.

    with GitHubStandIn() as github:
        thread = github.open("acme/rocket", "PullRequest")
        post = github.comment(thread, "Hello")
        github.interrupt("minimizeComment", RATE_LIMITED)   # A mutation's name, or a path.
"""

import hmac
import json
import re
import secrets
import threading
import time
import uuid
from functools import cache
from html import escape

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from graphql import GraphQLError

from tests.github import descriptions
from tests.github.content import Post, Repository, timestamp
from tests.github.graph import Graph
from tests.loopback import Loopback, Reply

APP_ID = 4242
BOT = "comity-for-acme[bot]"
TOKEN_OWNER = "token-owner"
RATE_LIMITED = Reply(
    403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": "1"}
)

_hooks = httpx.Client(timeout=120, headers={"Connection": "close"})
_NOT_FOUND = Reply(404, {"message": "Not Found"})
_BAD_CREDENTIALS = Reply(401, {"message": "Bad credentials"})


@cache
def _app_key():
    return rsa.generate_private_key(65537, 2048)


def _pem():
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return _app_key().private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())


def _button(label, action):
    return _html(f'<form method="post" action="{escape(action)}"><button>{label}</button></form>')


def _html(body):
    page = f'<link rel="icon" href="data:,">{body}'
    return Reply(200, page.encode(), {"Content-Type": "text/html"})


class GitHubStandIn(Loopback):
    """Any plain token is accepted, as `TOKEN_OWNER`. An installation's token acts as `BOT`.

    `writes` has the name of each change that a request made, and `write_times` when it came.
    New posts are delivered to `hook_url`, if there is one.
    """

    def __init__(self):
        super().__init__()
        self.repositories, self.nodes, self.installations = {}, {}, {}
        self.permissions = dict.fromkeys(("issues", "pull_requests", "discussions"), "write")
        self.writes, self.write_times, self.deliveries, self.mismatches = [], [], [], []
        self.manifest, self.hook_url, self.hook_secret = None, None, secrets.token_hex(20)
        self.tokens, self.revoked, self.left_out = set(), set(), set()
        self._code, self._lock = None, threading.RLock()

    def __exit__(self, *failure):
        super().__exit__(*failure)
        assert not self.mismatches, "\n".join(self.mismatches)

    def add_user(self, login, events=(), *, type="User"):
        self.serve(f"/users/{login}", {"login": login, "type": type})
        self.serve(f"/users/{login}/events/public", list(events))

    def repository(self, name):
        if not descriptions.PRESENT:
            pytest.skip(descriptions.ABSENT)
        repository = self.repositories.setdefault(name.lower(), Repository(name))
        self.nodes[repository.node_id] = repository
        return repository

    def open(self, name, kind="Issue", body="It fails on my machine.", *, number=None, **fields):
        """A new `Issue`, `PullRequest` or `Discussion`. `fields` are those of `Post`."""
        repository = self.repository(name)
        number = number or max(repository.threads, default=0) + 1
        repository.threads[number] = Post(kind, repository, body, number=number, **fields)
        return self._publish(repository.threads[number])

    def comment(self, thread, body, kind=None, *, wait=True, **fields):
        """`kind` may be `PullRequestReview` or `PullRequestReviewComment`."""
        usual = "DiscussionComment" if thread.kind == "Discussion" else "IssueComment"
        kind = kind or (fields["reply_to"].kind if fields.get("reply_to") else usual)
        if kind == "PullRequestReviewComment":
            # GitHub wraps each comment on code in a review, even one with no text.
            fields["review"] = Post("PullRequestReview", thread.repository, "", thread=thread)
            thread.posts.append(fields["review"])
            self.nodes[fields["review"].node_id] = fields["review"]
        post = Post(kind, thread.repository, body, thread=thread, **fields)
        thread.posts.append(post)
        return self._publish(post, wait=wait)

    def edit(self, post, body):
        post.body, post.updated_at = body, timestamp()
        self._publish(post, "edited")

    def delete(self, post):
        if post is post.thread:
            del post.repository.threads[post.number]
        else:
            post.thread.posts.remove(post)
        self._publish(post, "deleted", wait=False)
        for gone in (post, *post.posts):
            del self.nodes[gone.node_id]

    def install(self, owner):
        """Install the App on an account, or install it anew. `left_out` names repositories."""
        self.installations[owner.lower()] = secrets.randbelow(10**9)

    def app_settings(self, folder, owner="acme"):
        """The variables for an App that is already registered and installed."""
        self.install(owner)
        (folder / "app.pem").write_bytes(_pem())
        return {
            "COMITY_GITHUB_API_URL": self.url,
            "COMITY_GITHUB_APP_ID": str(APP_ID),
            "COMITY_GITHUB_APP_KEY_FILE": str(folder / "app.pem"),
            "COMITY_GITHUB_WEBHOOK_SECRET": self.hook_secret,
            "COMITY_GITHUB_WRITE_PAUSE_S": "0",
        }

    def revoke(self):
        """End every installation token that has been given out, as an hour's wait would."""
        self.revoked |= self.tokens

    def record_write(self, name):
        self.writes.append(name)
        self.write_times.append(time.monotonic())

    def _publish(self, post, action=None, *, wait=True):
        self.nodes[post.node_id] = post
        if self.hook_url:
            body = json.dumps(post.payload(action)).encode()
            self._send({"guid": str(uuid.uuid4()), "event": post.event, "body": body}, wait)
        return post

    def _send(self, delivery, wait):
        if not wait:
            return threading.Thread(target=self._send, args=(delivery, True), daemon=True).start()
        signature = hmac.new(self.hook_secret.encode(), delivery["body"], "sha256").hexdigest()
        headers = {"X-GitHub-Event": delivery["event"], "X-GitHub-Delivery": delivery["guid"]}
        headers |= {
            "X-Hub-Signature-256": f"sha256={signature}",
            "Content-Type": "application/json",
        }
        try:
            answer = _hooks.post(self.hook_url, content=delivery["body"], headers=headers)
            status = answer.status_code
        except httpx.HTTPError:
            status = 0
        with self._lock:
            attempt = {"id": 2**40 + len(self.deliveries), "delivered_at": timestamp()}
            self.deliveries.append({**delivery, **attempt, "status_code": status})
        return None

    def subject(self, seen):
        mutation = seen.path == "/graphql" and re.match(r"mutation.*?{ *(\w+)", seen.body["query"])
        return mutation[1] if mutation else seen.path

    def respond(self, seen):
        try:
            with self._lock:
                return self._browser_page(seen) or self._checked(seen)
        except Exception as error:
            self.mismatches.append(f"{seen.method} {seen.path}: {error!r}")
            return Reply(400, {"message": self.mismatches[-1]})

    def _checked(self, seen):
        token = seen.headers.get("authorization", "").removeprefix("Bearer ")
        viewer = (
            token and token not in self.revoked and (BOT if token in self.tokens else TOKEN_OWNER)
        )
        if (seen.method, seen.path) == ("POST", "/graphql"):
            return (
                Reply(200, Graph(self, viewer).execute(seen.body)) if viewer else _BAD_CREDENTIALS
            )
        if not descriptions.PRESENT:
            return super().respond(seen)
        operation = descriptions.operation(seen.method, seen.path)
        operation.check_request(seen.query, seen.body)
        if re.fullmatch(r"/app/.*|.*/installation", seen.path):
            reply = self._as_app(seen) if self._is_app(token) else _BAD_CREDENTIALS
        elif token in self.revoked:
            reply = _BAD_CREDENTIALS
        else:
            reply = self._rest(seen, viewer)
        if reply is None:
            return super().respond(seen)
        return Reply(
            reply.status, operation.answer(reply.status).completed(reply.body), reply.headers
        )

    def _is_app(self, token):
        try:
            claims = jwt.decode(token, _app_key().public_key(), ["RS256"], issuer=str(APP_ID))
        except jwt.PyJWTError:
            return False
        return "iat" in claims and claims["exp"] <= time.time() + 600

    def _as_app(self, seen):
        match seen.path.split("/")[1:]:
            case [_, owner, *name, "installation"]:
                found = self.installations.get(owner.lower())
                is_left_out = "/".join([owner, *name]) in self.left_out
                return Reply(200, {"id": found}) if found and not is_left_out else _NOT_FOUND
            case ["app", "installations", number, "access_tokens"]:
                if int(number) not in self.installations.values():
                    return _NOT_FOUND
                self.tokens.add(token := f"ghs_{APP_ID}_{secrets.token_urlsafe(80)}")
                return Reply(201, {"token": token, "expires_at": timestamp(hours=-1)})
            case ["app", "hook", "config"]:
                self.hook_secret = seen.body["secret"]
                return Reply(200, {"url": self.hook_url})
            case ["app", "hook", "deliveries"]:
                end = int(seen.query.get("cursor", len(self.deliveries)))
                start = max(end - min(int(seen.query["per_page"]), self.page_size), 0)
                page = [
                    {k: v for k, v in one.items() if k != "body"}
                    for one in self.deliveries[start:end]
                ]
                link = f'<{self.url}{seen.path}?per_page=100&cursor={start}>; rel="next"'
                return Reply(200, page[::-1], {"Link": link} if start else {})
            case ["app", "hook", "deliveries", number, "attempts"]:
                (delivery,) = (one for one in self.deliveries if one["id"] == int(number))
                self.record_write("redeliver")
                self._send(delivery | {"redelivery": True}, wait=False)
                return Reply(202, {})
        return _NOT_FOUND

    def _rest(self, seen, viewer):
        match [seen.method, *seen.path.split("/")[1:]]:
            case ["POST", "app-manifests", code, "conversions"]:
                if code != self._code:
                    return _NOT_FOUND
                self._code = None
                app = {"id": APP_ID, "html_url": f"{self.url}/apps/comity", "pem": _pem().decode()}
                return Reply(201, app | {"webhook_secret": self.hook_secret})
            case ["POST", "repos", owner, name, "labels"] if viewer:
                repository = self.repositories[f"{owner}/{name}".lower()]
                repository.labels.add(label := seen.body["name"])
                self.record_write("createLabel")
                return Reply(201, {"name": label, "node_id": repository.label(label)["id"]})
            case ["POST", "repos", owner, name, "pulls", number, "comments", parent, "replies"] if (
                viewer
            ):
                thread = self.repositories[f"{owner}/{name}".lower()].threads[int(number)]
                (parent,) = (post for post in thread.posts if post.id == int(parent))
                try:
                    post = Graph(self, viewer).reply(thread, seen.body["body"], parent)
                except GraphQLError as error:
                    return Reply(403, {"message": error.message})
                self.record_write("replyToReviewComment")
                return Reply(201, post.described())
        return None

    def _browser_page(self, seen):
        """The two pages of github.com on which a person creates an App, and installs it."""
        match [seen.method, *seen.path.split("/")[1:]]:
            case ["POST", *account, "settings", "apps", "new"]:
                self.manifest = json.loads(seen.body["manifest"])
                descriptions.check_manifest(self.manifest)
                self._owner = account[1] if account else TOKEN_OWNER
                return _button("Create GitHub App", f"/settings/apps?state={seen.query['state']}")
            case ["POST", "settings", "apps"]:
                self._code, self.hook_url = (
                    secrets.token_hex(20),
                    self.manifest["hook_attributes"]["url"],
                )
                self.permissions = self.manifest["default_permissions"]
                back = (
                    f"{self.manifest['redirect_url']}?code={self._code}&state={seen.query['state']}"
                )
                return Reply(303, b"", {"Location": back})
            case ["GET", "apps", "comity", "installations", "new"]:
                return _button("Install", "/apps/comity/installations")
            case ["POST", "apps", "comity", "installations"]:
                self.install(self._owner)
                return _html("<h1>Installed</h1>")
        return None
