"""The moderators' API."""

from datetime import UTC, datetime

import pytest

from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.site import ONE_DATABASE, SECOND_KEY, comment, deleted, edited


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_only_a_moderators_key_opens_any_route(site):
    paths = site.get("/docs.json")["paths"]
    routes = [
        (method.upper(), path.replace("{flag_id}", "1"))
        for path, methods in paths.items()
        if path.startswith(("/v1/flags", "/v1/review"))
        for method in methods
    ]

    answers = {
        refusal(site.call(method, path, key=key))
        for method, path in routes
        for key in (None, callers.KEY, "lead")
    }

    assert len(routes) == 13 and answers == {(401, "unauthenticated")}
    assert site.call("POST", "/v1/analyze", {"texts": [CALM]}).status_code == 401
    assert site.call("GET", "/v1/flags").headers["cache-control"] == "no-store"


def test_a_decision_has_an_author_a_time_and_effects_and_can_be_undone(site, repository):
    site.deliver(comment(repository))
    (flag,), before = site.flags(repository), datetime.now(UTC)

    dismissed = site.decide(flag, "dismiss")
    assert site.decide(flag, "dismiss") == dismissed and not site.is_labelled(repository)
    assert site.flags(repository, "dismissed") == [dismissed]
    site.decide(flag, "undo")
    assert site.is_labelled(repository) and site.flags(repository)
    site.post(f"/v1/flags/{flag['id']}/decision", {"decision": "confirm"}, key=SECOND_KEY)
    site.settle()

    decisions = site.get(f"/v1/flags/{flag['id']}")["decisions"]
    assert [one["decision"] for one in decisions] == ["dismiss", "undo", "confirm"]
    assert [one["moderator"][:4] for one in decisions] == ["lead", "lead", "key-"]
    assert all(before <= datetime.fromisoformat(one["decided_at"]) for one in decisions)
    assert site.is_labelled(repository)
    _, *called_back = site.receiver.about(repository)
    for message, decision in zip(called_back, decisions, strict=True):
        assert (message["type"], message["flag_id"]) == ("decision", flag["id"])
        assert all(message[key] == decision[key] for key in decision.keys() - {"revision"})
    assert "idiot" not in str(called_back) and SECOND_KEY not in str(called_back)


def test_a_decision_on_a_post_that_has_changed_is_refused(site, repository):
    payload = comment(repository)
    site.deliver(payload)
    (flag,) = site.flags(repository)
    path, dismissal = f"/v1/flags/{flag['id']}/decision", {"decision": "dismiss", "revision": 1}

    site.deliver(edited(payload, f"{ABUSIVE} Get lost."))
    assert refusal(site.call("POST", path, dismissal)) == (409, "flag_changed")
    site.deliver(deleted(payload))
    assert refusal(site.call("POST", path, {"decision": "undo"})) == (409, "flag_closed")


def test_pages_go_worst_first_and_lose_nothing_to_decisions(site, repository):
    texts = [f"{ABUSIVE} {CALM * (number % 3)}" for number in range(7)]
    site.deliver(*(comment(repository, text) for text in texts))
    seen, query = [], {"repository": repository.upper(), "limit": 3}

    while query.get("cursor", "") is not None:
        page = site.get("/v1/flags", **query)
        seen += page["flags"]
        query["cursor"] = page["next"]
        site.decide(page["flags"][-1], "confirm")

    scores = [flag["severity"] for flag in seen]
    assert len({flag["id"] for flag in seen}) == 7 and scores == sorted(scores, reverse=True)
    assert len(site.flags(repository, detector="toxicity")) == 4
    assert not site.flags(repository, detector="threat")


def test_a_reported_comment_is_a_confirmed_flag_of_that_post(site, repository):
    payload = comment(repository, "Well, aren't we the expert today. Please add a test.")
    text, url = payload["comment"]["body"], payload["comment"]["html_url"]
    report = {"text": text, "url": url, "detectors": ["discrimination"]}

    answer = site.call("POST", "/v1/flags", report)
    site.settle()

    flag = answer.json()
    assert (answer.status_code, flag["status"], flag["origin"]) == (201, "confirmed", "report")
    assert site.flags(repository, "confirmed") == [flag] and site.is_labelled(repository)
    assert refusal(site.call("POST", "/v1/flags", report)) == (409, "already_flagged")
    site.deliver(deleted(payload))
    assert text not in site.stored() and not site.is_labelled(repository)
    assert refusal(site.call("POST", "/v1/flags", report)) == (409, "flag_closed")


def test_only_the_link_to_its_opening_post_makes_a_report_the_issues_own_flag(site, repository):
    issue = {"id": 5, "number": 9, "title": CALM, "body": ABUSIVE}
    event = {"action": "edited", "repository": {"full_name": repository}, "issue": issue}
    url = f"https://github.com/{repository}/issues/9"
    in_the_thread = site.post("/v1/flags", {"text": "Pasted.", "url": url, "detectors": ["insult"]})
    report = {"text": CALM, "url": f"{url}#issue-5", "detectors": ["toxicity"]}
    reported = site.post("/v1/flags", report)

    site.deliver(event, event="issues")

    (flag,) = site.flags(repository)
    assert (
        flag["id"] == reported["id"]
        and ABUSIVE in (flag["current_texts"] or flag["texts"]).values()
    )
    assert refusal(site.call("POST", "/v1/flags", report)) == (409, "already_flagged")
    assert site.flags(repository, "confirmed") == [in_the_thread]
    assert in_the_thread["offered"] == ["lock"]
    site.deliver(deleted(event), event="issues")
    assert "Pasted." not in site.stored()


@ONE_DATABASE
@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/flags?status=closed", None, 400, "status"),
        ("/v1/flags?repo=acme/rocket", None, 400, "repo"),
        ("/v1/flags?cursor=nan_1", None, 400, "cursor"),
        ("/v1/flags?detector=tone", None, 400, "choose from incivility"),
        (f"/v1/flags/{10**30}", None, 400, "flag_id"),
        (f"/v1/flags/{10**15}/decision", {"decision": "confirm"}, 404, "no flag"),
        ("/v1/flags/1/decision", {"decision": "ban"}, 400, "decision"),
        ("/v1/flags/1/decision", {"decision": "undo", "detectors": ["insult"]}, 400, "only with"),
        ("/v1/flags", {"text": " ", "detectors": ["insult"]}, 400, "text: give the post's text"),
        ("/v1/flags", {"text": "a" * 300_000, "detectors": ["insult"]}, 413, "limit"),
        (
            "/v1/flags",
            {"text": "a", "detectors": ["insult"], "url": "data:,"},
            400,
            "url: give a link",
        ),
        ("/v1/review/erasures", {"author": " "}, 400, "author"),
    ],
)
def test_a_bad_request_says_why(site, path, body, status, message):
    path, _, query = path.partition("?")
    parameters = dict([query.split("=")]) if query else {}

    response = site.call("POST" if body else "GET", path, body, **parameters)

    assert response.status_code == status and message in response.json()["error"]["message"]
