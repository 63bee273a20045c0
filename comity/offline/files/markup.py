"""HTML as Markdown, in which quotations and code stay marked as not the author's prose."""

import re

# The parser would search all the rest for the end of each unfinished tag or comment. It gives up
# on Word's `<![if ...]>`, which browsers take for a comment.
_UNFINISHED_TAG = re.compile(r"<(?!!--)(?=[^<>]*+(?:<|\Z))")
# For each item of a numbered list or row of a table, the converter would visit all the others.
_PLAINER = {"ol": "ul", "tr": "div", "td": "div", "th": "div"}
# Each of these adds a mark to every line inside it, so only the outer ones count.
_INDENTING = ("blockquote", "dd", "li")
_MAX_INDENTS = 5


def html_to_markdown(html: str, without: str = "title") -> str:
    """The text of an HTML mail or post. Links and emphasis leave only their words.

    An image leaves nothing, unless it is an emoji, which leaves a name such as `:smile:`.
    `without` is a CSS selector for elements to drop.
    """
    # Imported here because it is slow to load, and few files hold HTML.
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    closed, end, rest = _UNFINISHED_TAG.sub("&lt;", html).replace("<![", "<!_[").rpartition("-->")
    page = BeautifulSoup(f"<div>{closed}{end}{rest.replace('<!--', '&lt;!--')}", "html.parser")
    for element in page.select(without):
        element.clear()
    for emoji in page.select("img.emoji[alt]"):
        emoji.name, emoji.string = "span", str(emoji["alt"])
    indents: dict[int, int] = {}
    for tag in page.find_all():
        indents[id(tag)] = depth = indents.get(id(tag.parent), 0) + (tag.name in _INDENTING)
        is_too_deep = tag.name in _INDENTING and depth > _MAX_INDENTS
        tag.name = "div" if is_too_deep else _PLAINER.get(tag.name, tag.name)
    converter = MarkdownConverter(
        strip=["a", "b", "em", "i", "img", "strong", "table"],
        escape_asterisks=False,
        escape_underscores=False,
        wrap=True,
        wrap_width=None,
    )
    try:
        return converter.convert_soup(page).strip()
    except RecursionError:
        # Hundreds of nested elements must not keep a post, or its file, from being read.
        return page.get_text(" ").strip()
