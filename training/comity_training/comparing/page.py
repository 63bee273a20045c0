"""A comparison as one HTML file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from comity_training.comparing import plots, tables
from comity_training.comparing.comparison import Comparison

_MOST_CHANGES = 500
_MOST_CHARACTERS = 1000


def render_page(comparison: Comparison) -> str:
    """The page has no script and loads nothing. All that comes from the file is escaped."""
    templates = Environment(
        loader=PackageLoader("comity_training.comparing"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("page.html.jinja").render(
        comparison=comparison,
        conclusion=tables.conclusion(comparison),
        warnings=tables.warnings(comparison),
        overview=tables.overview(comparison),
        behaviour=tables.behaviour(comparison),
        changes=tables.changed_rows(comparison, _MOST_CHANGES, _MOST_CHARACTERS),
        file_plots=plots.file_plots(comparison),
        suite_plots=plots.suite_plots(comparison),
    )
