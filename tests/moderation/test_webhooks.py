"""Deliveries to the running service, whose callback and GitHub are stand-ins on loopback."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from comity.moderation.actions import Actions
from comity.moderation.settings import ModerationSettings
from tests.bots.github_stand_in import GitHubStandIn, Reply
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM, deliver, gitlab_note, issue_comment, post

LABELS = "/repos/acme/rocket/issues/7/labels"


def statuses(response):
    actions = response.json()["actions"]
    return response.status_code, actions["callback"]["status"], actions["label"]["status"]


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


def test_an_abusive_comment_is_called_back_signed_and_labelled(guarded, receiver, github):
    response = deliver(guarded, "issue_comment", issue_comment(ABUSIVE))

    assert statuses(response) == (200, "delivered", "delivered")
    (callback,), (label,) = receiver.requests, github.requests
    verdict = Webhook(callers.CALLBACK_SECRET).verify(json.dumps(callback.body), callback.headers)
    assert verdict == response.json()["verdict"]
    assert callback.headers["webhook-id"] == verdict["id"]
    assert (verdict["flagged"], verdict["labels"]) == (True, ["uncivil", "toxic"])
    assert (label.method, label.path, label.body) == ("POST", LABELS, {"labels": [callers.LABEL]})
    assert label.headers["authorization"] == "Bearer token-for-labels"
    log = guarded.log_path.read_text()
    assert verdict["id"] in log
    assert "idiot" not in log + json.dumps(verdict) and "in-the-url" not in log


def test_an_edit_is_rescored_and_names_its_editor(guarded, receiver, github):
    payload = issue_comment(CALM)
    created = deliver(guarded, "issue_comment", payload)
    assert statuses(created) == (200, "delivered", "not_applicable") and not github.requests

    payload |= {"action": "edited", "sender": {"login": "editor[bot]", "type": "Bot"}}
    payload["comment"]["body"] = ABUSIVE
    edited = deliver(guarded, "issue_comment", payload)

    assert statuses(edited) == (200, "delivered", "delivered")
    first, second = (request.body for request in receiver.requests)
    assert (first["flagged"], second["flagged"]) == (False, True) and first["id"] != second["id"]
    source = second["source"]
    assert (source["action"], source["author"], source["sender"]) == (
        "edited",
        "writer",
        "editor[bot]",
    )


def test_redeliveries_act_once_even_when_they_overlap(guarded, receiver, github):
    payload = issue_comment(ABUSIVE)

    with ThreadPoolExecutor(4) as pool:
        responses = list(pool.map(lambda _: deliver(guarded, "issue_comment", payload), range(4)))

    outcomes = sorted(statuses(response)[1] for response in responses)
    assert outcomes == ["already_delivered"] * 3 + ["delivered"]
    assert (len(receiver.requests), len(github.requests)) == (1, 1)


@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (401, 1), (307, 1)])
def test_a_failed_callback_fails_the_delivery_and_only_it_is_repeated(
    guarded, receiver, github, status, attempts
):
    payload = issue_comment(ABUSIVE)
    reply = Reply(status, headers={"Location": callers.CALLBACK_PATH})
    receiver.interrupt(callers.CALLBACK_PATH, reply, times=attempts)

    failed = deliver(guarded, "issue_comment", payload)

    assert statuses(failed) == (502, "failed", "delivered") and len(receiver.requests) == attempts
    assert failed.json()["error"] == {
        "code": "not_delivered",
        "message": f"callback: the callback answered {status}",
    }
    again = deliver(guarded, "issue_comment", payload)
    assert statuses(again) == (200, "delivered", "already_delivered")
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1


def test_a_callback_that_stumbles_is_tried_again(guarded, receiver):
    receiver.interrupt(callers.CALLBACK_PATH, Reply(500))

    assert statuses(deliver(guarded, "issue_comment", issue_comment(CALM)))[:2] == (
        200,
        "delivered",
    )
    assert len(receiver.requests) == 2


def test_a_refused_label_fails_the_delivery(guarded, github):
    payload = issue_comment(ABUSIVE)
    github.interrupt(LABELS, Reply(403, {"message": "Resource not accessible"}))

    failed = deliver(guarded, "issue_comment", payload)

    assert statuses(failed) == (502, "delivered", "failed")
    assert "Resource not accessible" in failed.json()["error"]["message"]
    again = deliver(guarded, "issue_comment", payload)
    assert statuses(again) == (200, "already_delivered", "delivered")


def act(seconds, **settings):
    async def take():
        actions = Actions(ModerationSettings(**settings))
        verdict = {"id": "verdict_1", "flagged": True, "source": {}}
        try:
            return await actions.take(verdict, asyncio.get_running_loop().time() + seconds)
        finally:
            await actions.aclose()

    return asyncio.run(take())


def test_acting_is_off_by_default():
    assert act(60) == {"callback": {"status": "off"}, "label": {"status": "off"}}


def test_a_silent_or_absent_callback_is_a_failure():
    with GitHubStandIn() as receiver:
        receiver.interrupt("/", Reply(hang=True))
        settings = {"webhook_callback_url": receiver.url, "webhook_callback_secret": "plain"}
        silent = act(0.2, **settings)["callback"]
    absent = act(60, **settings)["callback"]

    assert silent == {"status": "failed", "error": "no answer within COMITY_WEBHOOK_TIMEOUT_S"}
    assert absent == {"status": "failed", "error": "the callback cannot be reached (ConnectError)"}


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (issue_comment(None), "no_text"),
        (issue_comment(" \r\n"), "no_text"),
        (issue_comment(ABUSIVE, action="deleted"), "ignored_action"),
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
def test_what_is_skipped_causes_no_action(guarded, receiver, github, payload, reason):
    if "object_kind" in payload:
        response = deliver_note(guarded, payload)
    else:
        response = deliver(guarded, "issue_comment", payload)

    assert (response.status_code, response.json()) == (200, {"status": "skipped", "reason": reason})
    assert not receiver.requests and not github.requests


def test_a_name_that_only_looks_like_a_bots_is_read(guarded):
    payload = issue_comment(ABUSIVE, user={"login": "talbot-bot", "type": "User"})

    assert deliver(guarded, "issue_comment", payload).json()["verdict"]["flagged"]


def test_a_title_can_flag_an_issue_that_has_no_body(guarded):
    payload = issue_comment(None, action="opened")
    payload["issue"] |= {"body": None, "user": None}

    verdict = deliver(guarded, "issues", payload).json()["verdict"]

    assert (verdict["flagged"], list(verdict["results"])) == (True, ["title"])


def test_a_discussion_is_never_mistaken_for_the_issue_of_its_number(guarded, github):
    payload = issue_comment(ABUSIVE)
    payload["discussion"] = payload.pop("issue")

    response = deliver(guarded, "discussion_comment", payload)

    assert statuses(response) == (200, "delivered", "not_applicable") and not github.requests


def test_a_form_gives_the_same_results_as_json(guarded):
    payload = issue_comment(f"🙄 a+b & 100%\r\n\r\n{ABUSIVE}")
    form = urlencode({"payload": json.dumps(payload, ensure_ascii=False)}).encode()

    verdicts = [deliver(guarded, "issue_comment", b).json()["verdict"] for b in (payload, form)]

    assert verdicts[0]["flagged"] and verdicts[0]["results"] == verdicts[1]["results"]


def test_a_post_over_the_limit_for_a_text_is_read_to_its_end(guarded):
    log = "```\n" + f"{ABUSIVE * 20}\n" * 300 + "```"
    text = f"🙂 {CALM}\r\n\r\n{log}\n\n{ABUSIVE}"
    assert len(text) > 262_144

    response = deliver_note(guarded, gitlab_note(text))

    result = response.raise_for_status().json()["verdict"]["results"]["body"]
    last = result["incivility"]["sentences"][-1]
    assert (last["label"], last["start"], last["end"]) == (
        "uncivil",
        len(text) - len(ABUSIVE),
        len(text),
    )
    assert len(result["incivility"]["sentences"]) == 2
    assert "fucking" in " ".join(text[s["start"] : s["end"]] for s in result["toxicity"]["spans"])
    only_log = deliver_note(guarded, gitlab_note(log)).json()["verdict"]
    assert (only_log["flagged"], only_log["results"]["body"]["warnings"]) == (False, ["no_prose"])


def test_wrong_signatures_are_refused(guarded, receiver):
    body = json.dumps(issue_comment(ABUSIVE)).encode()
    note = gitlab_note(ABUSIVE)
    signatures = [b"", b"sha256=\xff", callers.github_signature(body + b" ")]

    refused = [
        deliver(guarded, "issue_comment", body, secret="another secret"),
        post(guarded, "/webhooks/github", content=body, headers={"X-GitHub-Event": "ping"}),
        *(
            post(guarded, "/webhooks/github", content=body, headers={"X-Hub-Signature-256": value})
            for value in signatures
        ),
        post(guarded, "/webhooks/gitlab", json=note),
        deliver_note(guarded, note, token="another token"),
        deliver_signed_note(guarded, note, secret=callers.CALLBACK_SECRET),
        deliver_signed_note(guarded, note, age_s=3600),
    ]

    assert {(r.status_code, r.json()["error"]["code"]) for r in refused} == {(401, "bad_signature")}
    assert not receiver.requests


def test_without_a_secret_every_delivery_is_refused(service):
    for response in (deliver(service, "ping", {}, secret=""), deliver_note(service, {}, token="")):
        assert response.status_code == 404
        assert "_WEBHOOK_SECRET" in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("payload", "status", "message"),
    [
        (b"not json", 400, "JSON"),
        ({**issue_comment(CALM), "comment": None}, 400, "comment is missing"),
        (issue_comment(["a list"]), 400, "comment.body"),
        ({**issue_comment(CALM), "repository": {"full_name": "acme/.."}}, 400, "full_name"),
    ],
    ids=["not json", "no comment", "wrong type", "bad name"],
)
def test_a_signed_delivery_that_cannot_be_read_says_why(guarded, payload, status, message):
    response = deliver(guarded, "issue_comment", payload)

    assert response.status_code == status and message in response.json()["error"]["message"]


@pytest.mark.parametrize("send", [deliver_note, deliver_signed_note])
def test_a_gitlab_note_is_scored_under_either_scheme(guarded, receiver, send):
    note = gitlab_note(
        ABUSIVE, url="https://gitlab.example/n", updated_at="2026-01-02 03:04:05 UTC"
    )

    assert statuses(send(guarded, note)) == (200, "delivered", "not_applicable")
    assert receiver.requests[0].body["flagged"]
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


def test_the_editor_of_a_gitlab_note_is_not_named_as_its_author(guarded):
    note = gitlab_note(CALM, action="update", author_id=99)

    source = deliver_note(guarded, note).json()["verdict"]["source"]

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
def test_a_gitlab_title_and_description_are_scored_when_they_are_new(guarded, kind):
    def send(action, *changed):
        payload = gitlab_thread(kind, action, changes={name: {} for name in changed})
        return deliver_note(guarded, payload).raise_for_status().json()

    opened, edited = send("open")["verdict"], send("update", "description")["verdict"]

    assert opened["flagged"] and list(opened["results"]) == ["title", "body"]
    expected = {"event": kind, "thread": kind, "number": 4, "id": 40, "author": "writer"}
    assert opened["source"].items() >= {**expected, "action": "created"}.items()
    assert edited["source"]["action"] == "edited"
    assert send("update", "labels")["reason"] == send("close")["reason"] == "ignored_action"


def test_control_characters_in_a_field_are_escaped_in_the_log(guarded):
    url = "https://gitlab.example/é\x1b[2J\0\r\n\x85\u2028\u202e"

    deliver_note(guarded, gitlab_note(CALM, url=url)).raise_for_status()

    assert r"url=https://gitlab.example/é\x1b[2J\x00\r\n\x85\u2028\u202e " in guarded.log()


def test_the_policy_applies_without_a_database_too(guarded, github):
    payload = issue_comment(ABUSIVE) | {"repository": {"full_name": "quiet/rocket"}}

    response = deliver(guarded, "issue_comment", payload)

    assert statuses(response) == (200, "delivered", "off") and not github.requests
    assert response.json()["verdict"]["labels"] == ["toxic"]
