"""The life of a flag. A person's decision outranks the model's: no edit closes or reverses one."""

from typing import Literal, NamedTuple

Status = Literal["open", "confirmed", "dismissed", "expired", "deleted", "cleared"]
"""Nothing leads to `cleared`. The first schema gave it to a post that was edited clean."""

Event = Literal["flag", "edit", "confirm", "dismiss", "undo", "expire", "delete"]
"""With `flag`, a version of the post becomes the text to judge. Any other change is an `edit`."""

DECIDABLE: tuple[Status, ...] = ("open", "confirmed", "dismissed")


class State(NamedTuple):
    """`edited` says that the post has changed since it was flagged or last decided.

    A confirmed flag that an edit has brought back is `open`, and its `decision` still stands.
    """

    status: Status = "open"
    decision: Literal["confirm", "dismiss"] | None = None
    edited: bool = False
    has_text: bool = True


def after(state: State, event: Event) -> State | None:
    """The next state, or None if the event cannot happen to a flag in this one."""
    status, decision, edited, has_text = state
    match event, status:
        case _, "deleted":
            return None
        case "delete", _:
            return State("deleted", decision, edited, has_text=False)
        case "flag", _:
            # A dismissal speaks only for the text that was read.
            return State("open", "confirm" if decision == "confirm" else None, edited=True)
        case "edit", "confirmed" if has_text:
            return State("open", decision, edited=True)
        case "edit", "open" | "confirmed" | "dismissed":
            return state._replace(edited=True)
        case "confirm", "open" | "confirmed" | "dismissed" if has_text:
            return State("confirmed", "confirm")
        case "dismiss", "open" | "confirmed" | "dismissed" if has_text:
            return State("dismissed", "dismiss")
        case "undo", "open" | "confirmed" | "dismissed":
            return State("open" if has_text else "expired", None, edited, has_text)
        case "expire", "open":
            return State("confirmed" if decision else "expired", decision, edited, has_text=False)
        case "expire", _:
            return state._replace(has_text=False)
    return None
