"""Writing model cards and reports: templates, and Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from comity_training.metrics import Estimate


def render(template: str, **facts: Any) -> str:
    """The template at that path in this package. In HTML, every fact is escaped."""
    templates = Environment(
        loader=PackageLoader("comity_training", ""),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(interval=interval, decimals=_decimals, settings=_settings)
    return templates.get_template(template).render(facts)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """For figures. It escapes nothing, so give it no user's text."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def interval(estimate: Mapping[str, float] | None) -> str:
    """A value with its interval, and for a share its counts."""
    if estimate is None:
        return "no such accounts"
    text = str(Estimate(estimate["value"], estimate["low"], estimate["high"]))
    return f"{text}; {estimate['count']} of {estimate['of']}" if "of" in estimate else text


def _decimals(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _settings(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in parameters.items()) or "defaults"
