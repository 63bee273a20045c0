"""GitLab's issues, merge requests, notes and discussions, from its REST API or a project export."""

import re
from typing import Any

from comity.bots.known import is_known_bot
from comity.offline.files.platforms.posts import Post, ThreadPart
from comity.offline.files.records import count_at, is_confidential, object_at, objects_at, string_at

_SIGNS = {"MergeRequest": "!", "Issue": "#", "Epic": "&", "Snippet": "$", "Commit": "@"}
_PROJECT = re.compile(r"https?://[^/]+/(.+?)/(?:-/)?(?:issues|merge_requests|work_items)/\d+")


def read(value: dict[str, Any]) -> list[ThreadPart] | None:
    """An issue or a merge request with any notes that it holds, a discussion, or a note."""
    if {"iid", "title"} <= value.keys() and value.keys() & {"author", "author_id"}:
        return [_opening(value)]
    if "individual_note" in value:
        return [_loose_note(note) for note in objects_at(value, "notes")]
    if "noteable_type" in value and value.keys() & {"body", "note"}:
        return [_loose_note(value)]
    return None


def _opening(fields: dict[str, Any]) -> ThreadPart:
    url = string_at(fields, "web_url")
    is_merge_request = "source_branch" in fields or "/merge_requests/" in url
    kind = "MergeRequest" if is_merge_request else "Epic" if "/epics/" in url else "Issue"
    project = found[1] if (found := _PROJECT.match(url)) else _project_number(fields)
    name = f"{project}{_SIGNS[kind]}{string_at(fields, 'iid')}"
    holders = [fields, *objects_at(fields, "discussions")]
    notes = [note for holder in holders for note in objects_at(holder, "notes")]
    own = {key: value for key, value in fields.items() if key not in ("notes", "discussions")}
    return ThreadPart(
        ("gitlab", kind, string_at(fields, "id") or name),
        name,
        [_post(own, opens=True), *map(_post, notes)],
        title=string_at(fields, "title"),
        url=url,
        size=count_at(fields, "user_notes_count"),
        private=is_confidential(fields),
    )


def _loose_note(note: dict[str, Any]) -> ThreadPart:
    kind, number = string_at(note, "noteable_type"), string_at(note, "noteable_iid", "noteable_id")
    commit = string_at(note, "commit_id")
    name = f"{_project_number(note)}{_SIGNS.get(kind, ' ')}{number or commit[:8]}"
    return ThreadPart(("gitlab", kind, string_at(note, "noteable_id") or name), name, [_post(note)])


def _project_number(fields: dict[str, Any]) -> str:
    number = string_at(fields, "project_id", "target_project_id")
    return number and f"project {number}"


def _post(fields: dict[str, Any], *, opens: bool = False) -> Post:
    author = object_at(fields, "author")
    login = string_at(author, "username", "name")
    # Every deleted account is called "ghost", though they are different people.
    is_deleted, by_gitlab = login == "ghost", fields.get("system") is True
    return Post(
        "" if by_gitlab else string_at(fields, "description", "body", "note"),
        fields,
        id="" if opens else string_at(fields, "id"),
        author="" if is_deleted else login,
        account="" if is_deleted else string_at(author, "id") or string_at(fields, "author_id"),
        created_at=string_at(fields, "created_at"),
        bot=author.get("bot") is True or is_known_bot(login),
        opens=opens,
        counted=not (opens or by_gitlab),
        private=fields.get("internal") is True or is_confidential(fields),
    )
