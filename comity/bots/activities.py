"""From events to activities: one click, such as "close with comment", can make several events.

These are the rules of RABBIT 2.3, which made the data that the model learned from. Two of them
look accidental and are marked so, but changing them would change what the features mean.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from comity.bots.events import WINDOW_SECONDS, ActivityType, Event


class Activity(NamedTuple):
    """`time` is in seconds since 1970."""

    time: int
    type: ActivityType
    repository: str


def find_activities(events: Sequence[Event]) -> list[Activity]:
    """The activities in the result of `read_events`, by time, then type, then repository."""
    repositories = defaultdict(list)
    for event in events:
        repositories[event.repository].append(event)
    present = {event.type for event in events}
    activities = {}
    for repository, its_events in repositories.items():
        for event in _fold(its_events):
            if kind := _counts_as(event, present):
                # Two reports of one action have the same key.
                activity = Activity(event.time, kind, repository)
                activities[activity, event.identity or event] = activity
    return sorted(activities.values())


def _counts_as(event: Event, present: set[ActivityType | None]) -> ActivityType | None:
    """Review comments and comment-only reviews depend on the types `present` in the account."""
    if event.type is ActivityType.COMMENT_CHANGES and ActivityType.REVIEW not in present:
        return None  # Accidental: review comments are lost.
    if event.type is ActivityType.REVIEW and event.state == "commented":
        return None if ActivityType.COMMENT_CHANGES in present else ActivityType.COMMENT_CHANGES
    return event.type


def _fold(events: list[Event]) -> list[Event]:
    """One repository's events, less those that are part of another's activity."""
    present = {event.type for event in events}
    for main, part, matches in _RULES:
        if main in present and part in present:
            candidates = [event for event in events if event.type is main or event.type is part]
            events = _absorb(events, _neighbours(candidates, main, matches))
    merges = [e for e in events if e.type is ActivityType.CLOSE_PULL and e.state == "merged"]
    if merges:
        window = range(-WINDOW_SECONDS, WINDOW_SECONDS + 1)
        merging = {merge.time + offset for merge in merges for offset in window}
        events = [e for e in events if e.type is not ActivityType.PUSH or e.time not in merging]
    if ActivityType.CLOSE_PULL in present and ActivityType.COMMENT_PULL in present:
        candidates = [
            event
            for event in events
            if event.type is ActivityType.COMMENT_PULL
            or (event.type is ActivityType.CLOSE_PULL and event.state != "merged")
        ]
        # Accidental: these comments may be any time away, and a close with two counts twice.
        found = list(_neighbours(candidates, ActivityType.CLOSE_PULL, _same_subject_and_state))
        events = _absorb(events, found) + [
            Event(close.id, close.time, close.repository, close.type)
            for close, comments in found
            if len(comments) == 2
        ]
    return events


def _neighbours(
    candidates: list[Event], main: ActivityType, matches: Callable[[Event, Event], bool]
) -> Iterator[tuple[Event, list[Event]]]:
    """Each main event, with those of the candidates just before and after it that it absorbs."""
    for index, event in enumerate(candidates):
        if event.type is main:
            beside = candidates[max(index - 1, 0) : index + 2]
            parts = [other for other in beside if other.type is not main and matches(event, other)]
            # A release has one tag.
            yield event, parts[-1:] if main is ActivityType.RELEASE else parts


def _absorb(events: list[Event], found: Iterable[tuple[Event, list[Event]]]) -> list[Event]:
    absorbed = {part for _, parts in found for part in parts}
    return [event for event in events if event not in absorbed]


def _same_subject_and_state(main: Event, part: Event) -> bool:
    return main.subject == part.subject and main.state == part.state


def _same_subject_at_once(main: Event, part: Event) -> bool:
    return main.subject == part.subject and abs(main.time - part.time) <= WINDOW_SECONDS


def _same_subject_and_state_at_once(main: Event, part: Event) -> bool:
    return _same_subject_at_once(main, part) and main.state == part.state


_RULES = (
    (ActivityType.RELEASE, ActivityType.CREATE_TAG, _same_subject_at_once),
    (ActivityType.CLOSE_ISSUE, ActivityType.COMMENT_ISSUE, _same_subject_and_state_at_once),
    (ActivityType.REOPEN_ISSUE, ActivityType.COMMENT_ISSUE, _same_subject_at_once),
    (ActivityType.REOPEN_PULL, ActivityType.COMMENT_PULL, _same_subject_at_once),
)
