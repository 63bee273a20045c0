"""HTML as Markdown, in which quotations and code stay marked as not the author's prose."""


def html_to_markdown(html: str, without: str = "title") -> str:
    """The text of an HTML mail or post. Links and emphasis leave only their words.

    An image leaves nothing, unless it is an emoji, which leaves a name such as `:smile:`.
    `without` is a CSS selector for elements to drop.
    """
    # Imported here because it is slow to load, and few files hold HTML.
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    # The parser gives up on Word's `<![if ...]>`, which browsers take for a comment.
    page = BeautifulSoup(f"<div>{html.replace('<![', '<!_[')}", "html.parser")
    for element in page.select(without):
        element.extract()
    for emoji in page.select("img.emoji[alt]"):
        emoji.replace_with(str(emoji["alt"]))
    converter = MarkdownConverter(
        strip=["a", "b", "em", "i", "img", "strong", "table", "td", "th"],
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
