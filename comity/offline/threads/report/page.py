"""Choosing what the report shows, and rendering it."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from comity.api.threads import MessageResult
from comity.offline.threads.attention import TROUBLES, Assessed, most_troubled_first, warnings_of
from comity.offline.threads.report.excerpts import Analyze, Segment, excerpt
from comity.offline.threads.report.trend import trend_of
from comity.threads.scores import ABUSE, flags

_MOST_CARDS = 50
_MOST_QUOTES = 4
_MOST_CELLS = 60
# An unflagged message is quoted only if it moved a troubled score at least this far.
_NOTABLE = 0.05
_LABELS = {"likely": "likely to escalate", "unlikely": "unlikely to escalate"}


class Quote(NamedTuple):
    """A message that is responsible for a thread's labels."""

    message: MessageResult
    created_at: datetime | None
    url: str
    labels: list[str]
    runs: list[Segment]


class Cell(NamedTuple):
    """One or more neighbouring messages in a role's lane: "flagged", "calm", or "" for none."""

    state: str
    hint: str


def render_report(
    threads: Sequence[Assessed],
    models: Mapping[str, str],
    sources: Sequence[str],
    analyze: Analyze,
) -> str:
    """The page has no script and loads nothing. All that comes from a thread is escaped.

    `analyze` finds the sentence behind a flag that comes without offsets.
    """
    ranked = most_troubled_first(threads)
    counted = [
        (given.created_at, bool(flags(message["analysis"])))
        for thread, result in threads
        for given, message in zip(thread.messages, result["messages"], strict=True)
        if "analysis" in message
    ]
    dated = [(moment, flagged) for moment, flagged in counted if moment]
    trend = trend_of(dated)
    environment = Environment(
        loader=PackageLoader("comity.offline.threads.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"web_address": _web_address, "spoken": _spoken, "day": _day}
    page = environment.get_template("report.html.jinja").render(
        sources=sources,
        models=models,
        ranked=ranked,
        troubled=[assessed for assessed in ranked if assessed.needs_attention],
        troubles=TROUBLES,
        abuse=[_spoken(label) for label in ABUSE.values()],
        most_cards=_MOST_CARDS,
        messages=len(counted),
        flagged=sum(flagged for _, flagged in counted),
        bots=sum(len(assessed.result["messages"]) for assessed in threads) - len(counted),
        undated=len(counted) - len(dated),
        span=(min(dated)[0], max(dated)[0]) if dated else None,
        trend=trend,
        top_share=_axis_top(max(period.share for period in trend.periods)) if trend else 1,
        quotes=partial(_quotes, analyze=analyze),
        lanes=_lanes,
        warnings_of=warnings_of,
        warned=sum((assessed.message_warnings for assessed in threads), Counter()),
    )
    # JSON can hold half of a surrogate pair, which no file can.
    return page.encode(errors="replace").decode()


def _quotes(assessed: Assessed, analyze: Analyze) -> list[Quote]:
    thread, result = assessed
    troubles = assessed.troubles

    def harm_done(message: MessageResult) -> float:
        added = message["contribution"]
        harms = (-added["constructive"], -added["inclusive"], added["escalation"])
        return sum(harm for harm, label in zip(harms, TROUBLES, strict=True) if label in troubles)

    found = [
        (index, message)
        for index, message in enumerate(result["messages"])
        if "analysis" in message and (flags(message["analysis"]) or harm_done(message) >= _NOTABLE)
    ]
    if result["constructive"]["source"] == result["inclusive"]["source"] == "combination":
        found = [pair for pair in found if flags(pair[1]["analysis"])] or found
    # Where it first went wrong is always shown.
    found.sort(key=lambda pair: (pair[0] != result.get("first_flagged"), -harm_done(pair[1])))
    return [
        Quote(
            message,
            thread.messages[index].created_at,
            thread.links[index],
            _labels(message),
            excerpt(thread.messages[index].text, message["analysis"], analyze),
        )
        for index, message in sorted(found[:_MOST_QUOTES], key=lambda pair: pair[1]["position"])
    ]


def _labels(message: MessageResult) -> list[str]:
    kind = message["analysis"]["incivility"].get("kind")
    return [f"{f}: {kind}" if kind and f == "uncivil" else f for f in flags(message["analysis"])]


def _lanes(assessed: Assessed) -> dict[str, list[Cell]]:
    """The conversation in its two layers. In a long one, a cell stands for several messages."""
    spoken = [message for message in assessed.result["messages"] if not message["bot"]]
    spoken.sort(key=lambda message: message["position"])
    size = max(1, math.ceil(len(spoken) / _MOST_CELLS))
    lanes: dict[str, list[Cell]] = {"author": [], "reviewer": []}
    for start in range(0, len(spoken), size):
        group = spoken[start : start + size]
        first, last = group[0]["position"] + 1, group[-1]["position"] + 1
        hint = f"Message {first}" if first == last else f"Messages {first} to {last}"
        for role, lane in lanes.items():
            own = [bool(flags(m["analysis"])) for m in group if m["role"] == role]
            lane.append(Cell("flagged" if any(own) else "calm" if own else "", hint))
    return lanes


def _axis_top(share: float) -> float:
    return next(top for top in (0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0) if share <= top)


def _web_address(url: str) -> str:
    """Only these become links: an export could hold a `javascript:` address."""
    return url if re.match(r"https?://", url) else ""


def _spoken(label: str) -> str:
    return _LABELS.get(label, label.replace("_", " "))


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"
