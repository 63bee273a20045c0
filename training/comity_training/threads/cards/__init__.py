"""Model cards, filled in with the figures of the run that exported the model."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_card(name: str, **facts: Any) -> str:
    """The Markdown of the template `name`."""
    environment = Environment(
        loader=PackageLoader(__name__, ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"{name}.md.jinja").render(facts)
