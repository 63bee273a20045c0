"""Choosing what the report shows, and rendering it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from comity.api.languages import NO_PROSE, QUOTED_ABUSE
from comity.api.texts import worst_first
from comity.offline.threads.attention import TROUBLES, Assessed, most_troubled_first
from comity.offline.threads.report.excerpts import Analyze, excerpt
from comity.offline.threads.report.trend import day, trend_of
from comity.threads.scores import flags

_MOST_CARDS = 50
_MOST_QUOTES = 4
_MOST_CELLS = 60
# Without any label of abuse, a message is quoted only if it moved a troubled score this far.
_NOTABLE = 0.05
_SPOKEN = {"likely": "likely to escalate", "unlikely": "unlikely to escalate"}


def render_report(
    threads: Sequence[Assessed],
    models: Mapping[str, str],
    sources: Sequence[str],
    analyze: Analyze,
    failures: int = 0,
) -> str:
    """The page has no script and loads nothing. All that comes from a thread is escaped.

    `analyze` finds a message's worst sentence. `failures` says that threads are missing.
    """
    ranked = most_troubled_first(threads)
    counted = [
        (each.thread.messages[index].created_at, post["analysis"]["flagged"])
        for each in threads
        for index, post in each.posts.items()
        if index >= 0 and post["analysis"]["assessed"]
    ]
    dated = [(moment, flagged) for moment, flagged in counted if moment]
    trend = trend_of(dated)
    share = max(period.share for period in trend.periods) if trend else 1
    loader = PackageLoader("comity.offline.threads.report", "")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "day": day,
        "spoken": lambda label: _SPOKEN.get(label, label.replace("_", " ")),
        # Only these become links: an export could hold a `javascript:` address.
        "is_web_address": partial(re.match, "https?://"),
    }
    page = environment.get_template("report.html.jinja").render(
        sources=["standard input" if name == "-" else name for name in sources],
        models=models,
        failures=failures,
        ranked=ranked,
        troubled=[each for each in ranked if each.findings],
        unassessed=sum(not each.verdicts for each in threads),
        troubles=TROUBLES,
        most_cards=_MOST_CARDS,
        messages=len(counted),
        flagged=sum(flagged for _, flagged in counted),
        unread=sum(each.messages for each in threads) - len(counted),
        bots=sum(len(each.thread.messages) - each.messages for each in threads),
        warned=sum((each.message_warnings for each in threads), Counter()),
        undated=len(counted) - len(dated),
        span=(min(dated)[0], max(dated)[0]) if dated else None,
        trend=trend,
        top_share=next(top for top in (0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0) if share <= top),
        quotes=lambda each: list(_quotes(each, analyze)),
        lanes=_lanes,
    )
    # JSON can hold half of a surrogate pair, which no file can.
    return page.encode(errors="replace").decode()


def _quotes(each: Assessed, analyze: Analyze) -> Iterator[dict[str, Any]]:
    """The messages that are responsible for a thread's findings, the worst first."""
    thread, posts, findings = each.thread, each.posts, each.findings

    def harm_done(index: int) -> float:
        added = posts[index]["contribution"]
        harms = (-added["constructive"], -added["inclusive"], added["escalation"])
        return sum(harm for harm, label in zip(harms, TROUBLES, strict=True) if label in findings)

    def weight(index: int) -> int:
        analysis = posts[index]["analysis"]
        is_abusive = bool(flags(analysis)) or QUOTED_ABUSE in analysis["warnings"]
        return 3 if analysis["flagged"] else 2 if is_abusive else harm_done(index) >= _NOTABLE

    heaviest = max(1, *map(weight, posts))
    chosen = [index for index in posts if weight(index) == heaviest]
    chosen.sort(key=lambda index: worst_first(posts[index]["analysis"]))
    for index in chosen[:_MOST_QUOTES]:
        analysis, message = posts[index]["analysis"], thread.messages[index] if index >= 0 else None
        kind = analysis["incivility"].get("kind")
        yield posts[index] | {
            "created_at": message and message.created_at,
            "url": thread.links[index] if message else thread.url,
            "labels": [f"{f}: {kind}" if kind and f == "uncivil" else f for f in flags(analysis)],
            "warnings": [warning for warning in analysis["warnings"] if warning != NO_PROSE],
            "runs": excerpt(message.text if message else thread.heading, analysis, analyze),
        }


def _lanes(each: Assessed) -> dict[str, list[tuple[str, str]]]:
    """For each role, the state and the hint of each cell. A cell may stand for several messages."""
    messages = (post for index, post in each.posts.items() if index >= 0)
    spoken = sorted(messages, key=lambda post: post["position"])
    size = max(1, math.ceil(len(spoken) / _MOST_CELLS))
    lanes: dict[str, list[tuple[str, str]]] = {"author": [], "reviewer": []}
    for start in range(0, len(spoken), size):
        group = spoken[start : start + size]
        first, last = group[0]["position"] + 1, group[-1]["position"] + 1
        hint = f"Message {first}" if first == last else f"Messages {first} to {last}"
        for role, lane in lanes.items():
            own = [post["analysis"] for post in group if post["role"] == role]
            state = "calm" if all(analysis["assessed"] for analysis in own) else "not-assessed"
            state = "flagged" if any(analysis["flagged"] for analysis in own) else state
            lane.append((state if own else "", hint))
    return lanes
