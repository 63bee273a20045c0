"""Deliveries to the running service, whose callback and GitHub are stand-ins on loopback."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import urlencode

import pytest
from sqlalchemy import select
from standardwebhooks import Webhook

from comity.moderation.store.schema import jobs, now
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM, deliver, gitlab_note, issue_comment, post
from tests.integrations.test_docs import DOCS
from tests.loopback import Reply
from tests.moderation.site import ONE_DATABASE, comment, edited
from tests.servers import wait_until

pytestmark = ONE_DATABASE


@pytest.fixture
def receiver(site):
    """The callback, which has seen no request yet."""
    site.settle()
    site.receiver.requests.clear()
    return site.receiver


def verdict_on(site, payload, event="issue_comment"):
    if isinstance(payload, dict) and "object_kind" in payload:
        return site.verdict(site.deliver_note(payload))
    return site.verdict(deliver(site.service, event, payload))


def deliver_note(server, payload, token=callers.GITLAB_SECRET):
    return post(server, "/webhooks/gitlab", json=payload, headers={"X-Gitlab-Token": token})


def deliver_signed_note(server, payload, secret=callers.GITLAB_SIGNING_TOKEN, age_s=0):
    body, moment = json.dumps(payload), datetime.now(UTC) - timedelta(seconds=age_s)
    headers = {
        "webhook-id": "d-1",
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": "v1,AAAA " + Webhook(secret).sign("d-1", moment, body),
    }
    return post(server, "/webhooks/gitlab", content=body, headers=headers)


def test_a_callback_is_verified_and_shaped_as_the_manual_shows(site, receiver, repository):
    verdict_on(site, comment(repository))
    (callback,) = receiver.requests
    blocks = dict(
        re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / "moderation.md").read_text(), re.S | re.M)[::-1]
    )
    names = {
        "secret": callers.CALLBACK_SECRET,
        "request_body": json.dumps(callback.body),
        "request_headers": callback.headers,
    }

    exec(blocks["python"], names)

    shown, verdict = json.loads(blocks["json"].replace("{…}", "{}")), names["verdict"]
    assert list(shown) == list(verdict) and list(shown["source"]) == list(verdict["source"])
    assert callback.headers["webhook-id"] == verdict["id"]
    assert (verdict["flagged"], verdict["labels"]) == (True, ["uncivil", "toxic"])
    assert site.github.requests[-1].headers["authorization"] == "Bearer token-for-labels"
    log = site.service.log()
    assert verdict["id"] in log
    assert "idiot" not in log + json.dumps(verdict) and "in-the-url" not in log


def test_an_edit_is_rescored_and_names_its_editor(site, repository):
    payload = comment(repository, CALM)
    first = verdict_on(site, payload)
    assert not site.is_labelled(repository)

    editor = {"login": "editor[bot]", "type": "Bot"}
    second = verdict_on(site, edited(payload, ABUSIVE) | {"sender": editor})

    assert (first["flagged"], second["flagged"]) == (False, True) and first["id"] != second["id"]
    named = [second["source"][key] for key in ("action", "author", "sender")]
    assert named == ["edited", "writer", "editor[bot]"] and site.is_labelled(repository)


def test_redeliveries_act_once_even_when_they_overlap(site, receiver, repository):
    payload = comment(repository)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(site.deliver, [payload] * 4))

    assert len(receiver.requests) == len(site.flags(repository)) == 1


@pytest.mark.parametrize("status", [503, 401, 307])
def test_a_failed_callback_is_repeated_with_the_same_id(site, receiver, repository, status):
    receiver.interrupt("/", Reply(status, headers={"Location": "/"}))

    site.deliver(comment(repository))

    first, second = (request.headers["webhook-id"] for request in receiver.requests)
    assert first == second and f"the callback answered {status}" in site.service.log()


@pytest.mark.parametrize("as_date", [False, True])
def test_a_callback_that_asks_for_a_pause_gets_it_from_every_job(
    site, receiver, repository, as_date
):
    wait = format_datetime(now() + timedelta(hours=1), usegmt=True) if as_date else "3600"
    receiver.interrupt("/", Reply(429, headers={"Retry-After": wait}))

    def put_off():
        with site.database.reading() as connection:
            return connection.scalar(select(jobs.c.due_at).where(jobs.c.error.is_not(None)))

    site.deliver(comment(repository, CALM), wait=False)
    assert wait_until(put_off) > now() + timedelta(minutes=50)
    # The label is queued with these callbacks, so by its end they have had their chance.
    site.deliver(*(comment(repository) for _ in range(5)), wait=False)
    site.settle("score", "label")

    assert len(receiver.requests) == 1
    site.post("/v1/review/failures/retry", {})
    site.settle()
    assert len(receiver.requests) == 7


def test_a_refused_label_is_tried_until_it_is_allowed(site, repository):
    site.github.interrupt(
        "addLabelsToLabelable", Reply(403, {"message": "Resource not accessible"})
    )

    site.deliver(comment(repository))

    assert site.is_labelled(repository) and "Resource not accessible" in site.service.log()


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (issue_comment(None), "no_text"),
        (issue_comment(" \r\n"), "no_text"),
        (issue_comment(ABUSIVE, action="pinned"), "ignored_action"),
        (issue_comment(ABUSIVE, user={"login": "Copilot", "type": "Bot"}), "bot"),
        (issue_comment(ABUSIVE, user={"login": "k8s-ci-robot", "type": "User"}), "bot"),
        (issue_comment(ABUSIVE, user={"login": "release-TRAIN"}), "ignored_author"),
        (gitlab_note(None), "no_text"),
        (gitlab_note(ABUSIVE, system=True), "bot"),
        (gitlab_note(ABUSIVE, username="project_12_bot_4ffca2"), "bot"),
        (gitlab_note(ABUSIVE, username="nightly"), "ignored_author"),
        ({"object_kind": "push"}, "ignored_event"),
    ],
)
def test_what_is_skipped_causes_no_action(site, receiver, payload, reason):
    if "object_kind" in payload:
        response = deliver_note(site.service, payload)
    else:
        response = deliver(site.service, "issue_comment", payload)

    assert (response.status_code, response.json()) == (200, {"status": "skipped", "reason": reason})
    site.settle()
    assert not receiver.requests


@pytest.mark.parametrize(
    "payload",
    [
        issue_comment(ABUSIVE, user={"login": "talbot-bot", "type": "User"}),
        gitlab_note(ABUSIVE, username="support-bot"),
        gitlab_note(ABUSIVE, username="service_account_bob"),
    ],
)
def test_a_name_that_only_looks_like_a_bots_is_read(site, payload):
    assert verdict_on(site, payload)["flagged"]


def test_a_title_can_flag_an_issue_that_has_no_body(site):
    payload = issue_comment(None, action="opened")
    payload["issue"] |= {"body": None, "user": None}

    verdict = verdict_on(site, payload, "issues")

    assert (verdict["flagged"], list(verdict["results"])) == (True, ["title"])


def test_a_post_in_a_language_that_no_model_covers_is_not_called_clean(site, repository):
    polish = "Jesteś kompletnym idiotą i nie powinieneś już nigdy więcej pisać żadnego kodu."

    unread, read = (verdict_on(site, comment(repository, text)) for text in (polish, CALM))

    assert (unread["assessed"], read["assessed"]) == (False, True)


def test_a_discussion_is_never_mistaken_for_the_issue_of_its_number(site, repository):
    payload, discussion = comment(repository), site.github.open(repository, "Discussion", number=7)
    payload["discussion"] = payload["issue"]
    site.deliver(payload, event="discussion_comment")

    issue = {key: payload[key] for key in ("repository", "issue")}
    site.deliver(issue | {"action": "deleted"}, event="issues")

    assert len(site.flags(repository)) == 1 and discussion.labels == {callers.LABEL}


def test_a_form_gives_the_same_results_as_json(site):
    payload = issue_comment(f"🙄 a+b & 100%\r\n\r\n{ABUSIVE}")
    form = urlencode({"payload": json.dumps(payload, ensure_ascii=False)}).encode()

    verdicts = [verdict_on(site, body) for body in (payload, form)]

    assert verdicts[0]["flagged"] and verdicts[0]["results"] == verdicts[1]["results"]


def test_a_post_over_the_limit_for_a_text_is_read_to_its_end(site):
    log = "```\n" + f"{ABUSIVE * 20}\n" * 300 + "```"
    text = f"🙂 {CALM}\r\n\r\n{log}\n\n{ABUSIVE}"
    assert len(text) > 262_144

    result = verdict_on(site, gitlab_note(text))["results"]["body"]

    last = result["incivility"]["sentences"][-1]
    assert (last["label"], last["start"], last["end"]) == (
        "uncivil",
        len(text) - len(ABUSIVE),
        len(text),
    )
    assert len(result["incivility"]["sentences"]) == 2
    assert "fucking" in " ".join(text[s["start"] : s["end"]] for s in result["toxicity"]["spans"])
    only_log = verdict_on(site, gitlab_note(log))
    assert (only_log["flagged"], only_log["assessed"]) == (False, False)
    assert "no_prose" in only_log["results"]["body"]["warnings"]


def test_wrong_signatures_are_refused(site, receiver):
    body = json.dumps(issue_comment(ABUSIVE)).encode()
    note = gitlab_note(ABUSIVE)
    signatures = [b"", b"sha256=\xff", callers.github_signature(body + b" ")]

    refused = [
        deliver(site.service, "issue_comment", body, secret="another secret"),
        post(site.service, "/webhooks/github", content=body, headers={"X-GitHub-Event": "ping"}),
        *(
            post(
                site.service,
                "/webhooks/github",
                content=body,
                headers={"X-Hub-Signature-256": value},
            )
            for value in signatures
        ),
        post(site.service, "/webhooks/gitlab", json=note),
        deliver_note(site.service, note, token="another token"),
        deliver_signed_note(site.service, note, secret=callers.CALLBACK_SECRET),
        deliver_signed_note(site.service, note, age_s=3600),
    ]

    assert {(r.status_code, r.json()["error"]["code"]) for r in refused} == {(401, "bad_signature")}
    assert not receiver.requests


def test_without_a_secret_every_delivery_is_refused(service, new_location):
    for response in (deliver(service, "ping", {}, secret=""), deliver_note(service, {}, token="")):
        assert response.status_code == 404
        assert "_WEBHOOK_SECRET" in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (b"not json", "JSON"),
        ({**issue_comment(CALM), "comment": None}, "comment is missing"),
        (issue_comment(["a list"]), "comment.body"),
        ({**issue_comment(CALM), "repository": {"full_name": "acme/.."}}, "full_name"),
    ],
    ids=["not json", "no comment", "wrong type", "bad name"],
)
def test_a_signed_delivery_that_cannot_be_read_says_why(site, payload, message):
    response = deliver(site.service, "issue_comment", payload)

    assert (response.status_code, response.json()["reason"]) == (200, "not_understood")
    assert message in response.json()["message"]


@pytest.mark.parametrize("send", [deliver_note, deliver_signed_note])
def test_a_gitlab_note_is_scored_under_either_scheme(site, receiver, send):
    note = gitlab_note(
        ABUSIVE, url="https://gitlab.example/n", updated_at="2026-01-02 03:04:05 UTC"
    )

    assert site.verdict(send(site.service, note))["flagged"]
    assert receiver.requests[0].body["source"] == {
        "platform": "gitlab",
        "event": "note",
        "action": "created",
        "repository": "acme/rocket",
        "thread": "merge_request",
        "number": 3,
        "id": note["object_attributes"]["id"],
        "url": "https://gitlab.example/n",
        "author": "writer",
        "sender": "writer",
        "updated_at": "2026-01-02 03:04:05 UTC",
    }


def test_the_editor_of_a_gitlab_note_is_not_named_as_its_author(site):
    note = gitlab_note(CALM, action="update", author_id=99)

    source = verdict_on(site, note)["source"]

    assert (source["action"], source["author"], source["sender"]) == ("edited", None, "writer")


def gitlab_thread(kind, action, **fields):
    opening = {"id": 40, "iid": 4, "author_id": 5, "title": CALM, "description": ABUSIVE}
    return {
        "object_kind": kind,
        "user": {"id": 5, "username": "writer"},
        "project": {"path_with_namespace": "acme/rocket"},
        "object_attributes": {**opening, "action": action},
        **fields,
    }


@pytest.mark.parametrize("kind", ["issue", "merge_request"])
def test_a_gitlab_title_and_description_are_scored_when_they_are_new(site, kind):
    def send(action, *changed):
        payload = gitlab_thread(kind, action, changes={name: {} for name in changed})
        return site.deliver_note(payload)

    opened, updated = site.verdict(send("open")), site.verdict(send("update", "description"))

    assert opened["flagged"] and list(opened["results"]) == ["title", "body"]
    expected = {"event": kind, "thread": kind, "number": 4, "id": 40, "author": "writer"}
    assert opened["source"].items() >= {**expected, "action": "created"}.items()
    assert updated["source"]["action"] == "edited"
    assert (
        send("update", "labels").json()["reason"]
        == send("close").json()["reason"]
        == "ignored_action"
    )


def test_control_characters_in_a_field_are_escaped_in_the_log(site):
    url = "https://gitlab.example/é\x1b[2J\0\r\n\x85\u2028\u202e"

    verdict_on(site, gitlab_note(CALM, url=url))

    assert r"url=https://gitlab.example/é\x1b[2J\x00\r\n\x85\u2028\u202e " in site.service.log()


def test_an_epic_has_no_project_and_is_scored(site):
    payload = gitlab_thread("work_item", "open", project=None)
    payload["object_attributes"]["url"] = "https://gitlab.example/groups/acme/-/work_items/4"

    verdict = verdict_on(site, payload)

    assert (verdict["flagged"], verdict["source"]["repository"]) == (True, "groups/acme")


def test_the_policy_is_read_again_and_a_bad_edit_keeps_the_old_one(site, repository):
    def is_skipped():
        return deliver(site.service, "issue_comment", comment(repository, CALM)).status_code == 200

    before = site.policy.read_text()
    try:
        site.policy.write_text(f'[repositories."{repository}"]\nignored_authors = ["writer"]')
        assert is_skipped()
        site.policy.write_text('[repositories."*"]\nignored_autors = []')
        assert is_skipped() and "ignored_autors" in site.get("/v1/review")["policy_error"]
        assert "the earlier policy stays in force" in site.service.log()
    finally:
        site.policy.write_text(before)

    assert not is_skipped() and site.get("/v1/review")["policy_error"] is None
