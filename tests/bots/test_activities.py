"""The mapping from events to activities, rule by rule, in old and current payloads."""

import pytest

from comity.bots.activities import find_activities
from comity.bots.events import ActivityType, read_events
from comity.errors import BadInput
from tests.bots.histories import CURRENT, OLD, event, stamp


def kinds(*events):
    return [activity.type for activity in find_activities(read_events(events))]


def issue(action, second=0, number=1, since=OLD, repo="acme/app", **fields):
    state = "closed" if action == "closed" else "open"
    fields = {"number": number, "state": state, "comments": 0, "closed_at": None, **fields}
    return event("Issues", second, repo, since, action=action, issue=fields)


def comment(on, second=0, number=1, since=OLD, repo="acme/app", state="open", **fields):
    url = f"https://github.com/{repo}/{on}/{number}"
    fields = {"number": number, "state": state, "html_url": url, **fields}
    return event("IssueComment", second, repo, since, action="created", issue=fields)


def pull(action, second=0, number=1, merged=False):
    state = "closed" if action == "closed" else "open"
    fields = {"number": number, "state": state, "merged": merged}
    return event("PullRequest", second, action=action, pull_request=fields)


def current_pull(action, second=0):
    return event("PullRequest", second, since=CURRENT, action=action, pull_request={"number": 1})


def review(state, second=0, node="R1", repo="acme/app", action="created"):
    fields = {"state": state, "node_id": node}
    return event("PullRequestReview", second, repo, action=action, review=fields)


def release(second=0, tag="v1"):
    return event("Release", second, release={"tag_name": tag, "node_id": f"RE-{tag}"})


def tag(second=0, name="v1"):
    return event("Create", second, ref_type="tag", ref=name)


ALONE = {
    "Creating repository": event("Create", ref_type="repository"),
    "Creating branch": event("Create", ref_type="branch"),
    "Creating tag": tag(),
    "Deleting tag": event("Delete", ref_type="tag"),
    "Deleting branch": event("Delete", ref_type="branch"),
    "Publishing a release": release(),
    "Making repository public": event("Public"),
    "Adding collaborator to repository": event("Member", action="edited"),
    "Forking repository": event("Fork", action="forked"),
    "Starring repository": event("Watch"),
    "Editing wiki page": event("Gollum", pages=[{}, {}, {}]),
    "Transferring issue": issue("opened", comments=2),
    "Opening issue": issue("opened"),
    "Closing issue": issue("closed"),
    "Reopening issue": issue("reopened"),
    "Commenting issue": comment("issues"),
    "Commenting pull request": comment("pull"),
    "Opening pull request": pull("opened"),
    "Closing pull request": pull("closed"),
    "Reopening pull request": pull("reopened"),
    "Reviewing code": review("approved"),
    "Commenting pull request changes": review("commented"),
    "Commenting commit": event("CommitComment"),
    "Pushing commits": event("Push", size=12),
}


def test_each_of_the_24_types_comes_from_its_event():
    assert set(ALONE) == set(ActivityType) and len(ALONE) == 24
    assert {name: kinds(source) for name, source in ALONE.items()} == {n: [n] for n in ALONE}


def test_unknown_types_and_actions_count_as_events_but_not_as_activities():
    events = [
        event("Discussion"),
        issue("labeled"),
        current_pull("assigned"),
        review("approved", action="updated"),
        review("approved", action="dismissed"),
        event("Create", ref_type="ruleset"),
    ]
    assert len(read_events(events)) == 6
    assert kinds(*events) == []


def test_repeated_ids_and_events_without_a_repository_are_dropped():
    push = event("Push")
    homeless = [event("Push") | {"repo": repo} for repo in ({}, None, {"name": ""})]
    assert len(read_events([push, *homeless, push, push | {"id": int(push["id"])}])) == 1


def test_events_without_ids_are_all_kept():
    push = event("Push")
    del push["id"]
    assert kinds(push, push) == ["Pushing commits"] * 2


def test_times_are_read_in_any_zone():
    times = ["2024-03-01T12:00:00Z", "2024-03-01T14:00:00.9+02:00", "2024-03-01 12:00:00"]
    events = read_events([event("Push") | {"created_at": time} for time in times])
    assert {each.time for each in events} == {1709294400}


def test_a_repository_called_pull_still_has_issues():
    assert kinds(comment("issues", repo="wei/pull")) == ["Commenting issue"]
    assert kinds(comment("pull", repo="wei/pull")) == ["Commenting pull request"]


@pytest.mark.parametrize(
    ("main", "part"),
    [
        (release(10), tag),
        (issue("closed", 10), lambda second: comment("issues", second, state="closed")),
        (issue("reopened", 10), lambda second: comment("issues", second)),
        (pull("reopened", 10), lambda second: comment("pull", second)),
        (pull("closed", 10, merged=True), lambda second: event("Push", second)),
    ],
)
def test_an_action_absorbs_its_part_within_two_seconds_in_its_repository(main, part):
    assert [len(kinds(main, part(second))) for second in (7, 8, 10, 12, 13)] == [2, 1, 1, 1, 2]
    assert kinds(main, part(10)) == kinds(main)
    assert len(kinds(main, part(10) | {"repo": {"name": "acme/other"}})) == 2


@pytest.mark.parametrize(
    "events",
    [
        (release(), tag(name="v2")),
        (issue("closed"), comment("issues", number=2, state="closed")),
        (issue("closed"), comment("issues", state="open")),
        (issue("reopened"), comment("issues", number=2)),
        (pull("reopened"), comment("pull", number=2)),
        (pull("closed"), event("Push")),
        (pull("closed"), comment("pull", state="open")),
        (pull("closed", merged=True), comment("pull", state="closed")),
    ],
)
def test_what_belongs_to_another_action_is_not_absorbed(events):
    assert len(kinds(*events)) == 2


def test_only_a_neighbour_is_absorbed_and_ids_order_a_second_as_numbers():
    close = issue("closed") | {"id": "9"}
    between = comment("issues", number=2) | {"id": "10"}
    own = comment("issues", state="closed")
    assert len(kinds(close, between, own | {"id": "11"})) == 3
    assert len(kinds(close, between, own | {"id": "8"})) == 2


def test_a_release_between_two_tags_takes_the_later():
    activities = find_activities(read_events([tag(9), release(10), tag(11)]))
    assert [(a.time % 60, a.type) for a in activities] == [
        (9, "Creating tag"),
        (10, "Publishing a release"),
    ]


def test_a_merge_absorbs_every_push_around_it():
    pushes = [event("Push", second) for second in (8, 9, 10, 11, 12)]
    assert kinds(pull("closed", 10, merged=True), *pushes) == ["Closing pull request"]


def test_an_unmerged_close_absorbs_comments_at_any_distance_and_counts_twice_with_two():
    before, after = (comment("pull", second, state="closed") for second in (0, 90_000))
    assert kinds(pull("closed", 500), after) == ["Closing pull request"]
    assert kinds(before, pull("closed", 500), after) == ["Closing pull request"] * 2


def test_review_comments_depend_on_the_reviews_of_the_whole_account():
    remarks = [event("PullRequestReviewComment", second) for second in (1, 2)]
    changes = ["Commenting pull request changes"] * 2
    assert kinds(*remarks) == []
    assert kinds(review("commented", repo="acme/other"), *remarks) == changes
    assert kinds(review("approved"), *remarks) == ["Reviewing code", *changes]
    assert kinds(review("commented", 1), review("commented", 2)) == changes


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (release, 1),
        (lambda second: review("approved", second), 1),
        (lambda second: issue("closed", second), 1),
        (lambda second: issue("reopened", second), 1),
        (lambda second: pull("closed", second), 1),
        (lambda second: pull("reopened", second), 2),
        (lambda second: issue("opened", second), 2),
        (lambda second: event("Push", second), 2),
    ],
)
def test_some_repeats_within_a_second_count_once(make, count):
    assert len(kinds(make(0), make(0))) == count
    assert len(kinds(make(0), make(1))) == 2


def test_different_subjects_within_a_second_all_count():
    closes = [issue("closed", number=number) for number in (1, 2)]
    assert len(kinds(*closes, review("approved"), review("approved", node="R2"))) == 4


def test_current_pull_requests_say_merged_in_their_action():
    push = event("Push", 1, since=CURRENT)
    assert kinds(current_pull("merged"), push) == ["Closing pull request"]
    assert kinds(current_pull("closed"), push) == ["Closing pull request", "Pushing commits"]


def test_a_current_opening_is_no_transfer_whatever_happened_to_the_issue_since():
    past = {"comments": 3, "closed_at": stamp(900, CURRENT)}
    opening = issue("opened", **past)
    assert kinds(opening | {"created_at": "2025-10-06T23:59:59Z"}) == ["Transferring issue"]
    assert kinds(opening | {"created_at": "2025-10-07T00:00:00Z"}) == ["Opening issue"]


def test_a_current_close_absorbs_its_comment_though_the_issue_shows_as_open():
    close = issue("closed", 10, since=CURRENT, state="open")
    remark = comment("issues", 9, since=CURRENT, closed_at=stamp(10, CURRENT))
    assert kinds(close, remark) == ["Closing issue"]


def test_a_current_comment_is_on_a_closed_pull_request_only_if_that_was_closed_by_then():
    def remark(second):
        return comment("pull", second, since=CURRENT, state="closed", closed_at=stamp(10, CURRENT))

    assert [len(kinds(current_pull("closed", 10), remark(s))) for s in (7, 8, 99)] == [2, 1, 1]


@pytest.mark.parametrize(
    ("bad", "place"),
    [
        ("PushEvent", "events[1]: must be an object"),
        ({"message": "Not Found"}, "events[1].type"),
        (event("Push") | {"created_at": 1709294400}, "events[1].created_at"),
        (event("Push") | {"created_at": "yesterday"}, "events[1].created_at"),
        (event("Push") | {"repo": "acme/app"}, "events[1].repo:"),
        (event("Push") | {"repo": {"name": 7}}, "events[1].repo.name"),
        (event("Issues") | {"payload": "{}"}, "events[1].payload:"),
        (issue("closed", number=[1]), "events[1].payload.issue.number"),
        (comment("pull", since=CURRENT, closed_at="soon"), "events[1].payload.issue.closed_at"),
    ],
)
def test_a_malformed_event_is_named_with_its_field(bad, place):
    with pytest.raises(BadInput) as refusal:
        read_events([event("Push"), bad])
    assert refusal.value.message.startswith(place)
