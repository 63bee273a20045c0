"""The model card and the readable report, from a run's results."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from comity_training.metrics import Estimate


def render(template: str, report: Mapping[str, Any]) -> str:
    """Markdown, from the template at that path in this package."""
    templates = Environment(
        loader=PackageLoader("comity_training", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(interval=interval, decimals=_decimals, settings=_settings)
    return templates.get_template(template).render(report)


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
