import json

from comity.offline.files import open_table, read_texts

TEXTS = [
    "Thanks, this looks good.",
    'You "experts" know nothing; café crème',
    "NA",
    "    indented code\nand a second line",
    "=1+1",
]


def save(folder, content, name="comments.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def texts_of(folder, content, name="comments.csv", column=None):
    return list(read_texts(save(folder, content, name), column))


def json_texts(folder, *values, column=None):
    return texts_of(folder, "".join(map(json.dumps, values)), "export.json", column)


def outcomes(path, **options):
    """Each row's text, or its place in a list if it cannot be read."""
    with open_table(path, **options) as table:
        return [[row.place] if table.problem(row) else table.text(row) for row in table]
