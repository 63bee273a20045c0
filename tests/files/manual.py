import re
import shlex
from pathlib import Path


def example(page):
    """The arguments of each command in a page's first example."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    return [
        shlex.split(line)[2:] for line in re.search("```sh\n(.*?)```", text, re.S)[1].splitlines()
    ]
