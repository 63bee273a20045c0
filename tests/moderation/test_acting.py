"""From a moderator's decision to a change on the stand-in for GitHub, and back."""

import pytest

from tests.integrations.callers import ABUSIVE, CALM
from tests.loopback import Reply
from tests.moderation.site import ONE_DATABASE, comment
from tests.servers import wait_until

ALL = {"actions": ["lock", "hide", "reply"], "reply": "reminder"}


def flagged(site, thread, text=ABUSIVE):
    post = site.github.comment(thread, text)
    site.deliver(post.payload(), event=post.event)
    (flag,) = (f for f in site.flags(thread.repository.name) if f["source"]["id"] == post.id)
    return post, flag


def states(site, flag):
    actions = site.get(f"/v1/flags/{flag['id']}")["actions"]
    return {one["action"]: one["state"] for one in actions}


def test_one_decision_replies_hides_and_locks_and_undo_reverses_it(site, repository):
    thread = site.github.open(repository)
    post, flag = flagged(site, thread)
    site.github.writes.clear()

    asked = site.decide(flag, "confirm", **ALL)

    assert flag["offered"] == ["reply", "hide", "lock"]
    assert {(one["state"], one["moderator"]) for one in asked["actions"]} == {("pending", "lead")}
    assert states(site, flag) == dict.fromkeys(ALL["actions"], "done")
    assert site.decide(flag, "confirm", **ALL)["revision"] == asked["revision"]
    assert site.github.writes == ["addComment", "minimizeComment", "lockLockable"]
    reply = thread.posts[-1].body
    assert reply.startswith(flag["replies"]["reminder"]) and "idiot" not in reply
    assert (post.hidden, thread.locked) == ("abuse", True)

    site.decide(flag, "undo")

    assert states(site, flag) == dict.fromkeys(ALL["actions"], "undone")
    assert (post.hidden, thread.locked, thread.posts) == (None, False, [post])


@ONE_DATABASE
def test_undo_leaves_what_a_person_did_and_what_another_flag_needs(site, repository):
    thread = site.github.open(repository)
    (post, first), (_, second) = flagged(site, thread), flagged(site, thread)
    post.hidden = "abuse"
    site.decide(first, "confirm", actions=["hide", "lock"])
    site.decide(second, "confirm", actions=["lock"])

    site.decide(first, "dismiss")

    _, lock = site.get(f"/v1/flags/{first['id']}")["actions"]
    assert (lock["state"], lock["error"]) == (
        "undone",
        f"flag {second['id']} keeps the thread locked",
    )
    assert (post.hidden, thread.locked) == ("abuse", True)
    site.decide(second, "undo")
    assert not thread.locked


@ONE_DATABASE
def test_a_refusal_is_shown_with_its_reason_and_can_be_tried_again(site, repository):
    post, flag = flagged(site, site.github.open(repository))
    refusal = Reply(403, {"message": "Resource not accessible by integration"})

    for decision, mutation, failed, done in (
        ({"decision": "confirm", "actions": ["hide"]}, "minimizeComment", "failed", "done"),
        ({"decision": "undo"}, "unminimizeComment", "undo_failed", "undone"),
    ):
        site.github.interrupt(mutation, refusal)
        site.decide(flag, **decision)
        (action,) = site.get(f"/v1/flags/{flag['id']}")["actions"]
        assert action["state"] == failed and "Resource not accessible" in action["error"]
        site.decide(flag, **decision)
        assert states(site, flag) == {"hide": done}
    assert post.hidden is None


@ONE_DATABASE
def test_an_action_waits_out_an_outage_with_its_reason_until_it_is_discarded(site, repository):
    _, flag = flagged(site, site.github.open(repository))
    site.github.down = True
    try:
        site.post(f"/v1/flags/{flag['id']}/decision", {"decision": "confirm", "actions": ["lock"]})
        (job,) = wait_until(lambda: [one for one in site.failing() if one["kind"] == "action"])
        (action,) = site.get(f"/v1/flags/{flag['id']}")["actions"]
        assert (job["flag_id"], action["state"]) == (flag["id"], "pending")
        assert "502" in action["error"]
        site.post("/v1/review/failures/discard", {"ids": [job["id"]]})
    finally:
        site.github.down = False
    site.failing()
    site.settle()

    assert states(site, flag) == {"lock": "failed"}


@ONE_DATABASE
def test_spam_is_reported_by_its_link_and_hidden_as_spam(site, repository):
    post = site.github.comment(site.github.open(repository), "Cheap watches!", author="Seller")
    report = {"text": post.body, "url": post.url, "detectors": ["spam"], "actions": ["hide"]}

    flag = site.post("/v1/flags", report)
    site.settle()

    assert (post.hidden, flag["labels"], flag["source"]["author"]) == ("spam", ["spam"], "Seller")
    assert len(site.flags(repository, "confirmed", detector="spam")) == 1


@ONE_DATABASE
def test_only_what_is_possible_is_offered_or_accepted(site, repository):
    issue = site.github.open(repository, body=ABUSIVE)
    site.deliver(issue.payload(), event="issues")
    (flag,) = site.flags(repository)

    def refusal(**fields):
        path = f"/v1/flags/{flag['id']}/decision"
        return site.call("POST", path, {"decision": "confirm", **fields}).json()["error"]["message"]

    assert flag["offered"] == ["reply", "lock"] and "not possible" in refusal(actions=["hide"])
    assert "reminder" in refusal(reply="unknown") == refusal(actions=["reply"])
    assert site.flags(repository) == [flag]


@ONE_DATABASE
def test_the_context_is_fetched_and_not_stored(site, repository):
    thread = site.github.open(repository, body=f"{CALM} Wisteria.", title="Snapdragon")
    _, flag = flagged(site, thread)

    context = site.get(f"/v1/flags/{flag['id']}/context")

    assert (context["title"], context["posts"][0]["text"]) == ("Snapdragon", thread.body)
    assert "Wisteria" not in site.stored() and "Snapdragon" not in site.stored()


@ONE_DATABASE
def test_a_report_with_the_link_of_a_thread_shows_its_latest_posts(site, repository):
    thread = site.github.open(repository, body=CALM)
    flag = site.post("/v1/flags", {"text": repository, "url": thread.url, "detectors": ["spam"]})

    context = site.get(f"/v1/flags/{flag['id']}/context")

    assert [post["text"] for post in context["posts"]] == [CALM]


@ONE_DATABASE
@pytest.mark.parametrize("anchor", ["", "#issuecomment-{}"])
def test_a_link_to_another_host_touches_nothing_on_github(site, repository, anchor):
    payload = comment(repository, CALM)
    site.deliver(payload)
    url = (
        f"https://elsewhere.example/{repository}/issues/7{anchor.format(payload['comment']['id'])}"
    )

    flag = site.post("/v1/flags", {"text": url, "url": url, "detectors": ["insult"]})
    site.settle()

    assert (flag["source"], flag["offered"]) == ({"url": url, "author": None}, [])
    assert not site.is_labelled(repository)


@ONE_DATABASE
def test_twenty_flags_in_one_thread_cost_one_write(site, repository):
    site.github.open(repository, number=7).repository.labels.add("needs moderation")
    site.github.writes.clear()

    site.deliver(*(comment(repository) for _ in range(20)))

    assert site.github.writes == ["addLabelsToLabelable"]
