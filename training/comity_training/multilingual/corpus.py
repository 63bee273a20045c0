"""Each language's rows, split into training and validation."""

from pathlib import Path

from comity.errors import BadInput
from comity_training.data import catalogues
from comity_training.data.behaviour import load_language_behaviour
from comity_training.data.languages import LANGUAGE_SETS
from comity_training.data.rows import Row
from comity_training.data.split import Split, normalise, split_sets
from comity_training.data.written import BUNDLED, is_validation, read_written
from comity_training.multilingual.recipe import COMMENTS, MultilingualRecipe

_CATALOGUE_ROWS = 3000
_ALL_ROWS = 1_000_000
_VALIDATION_ONE_IN = 7
"""Of the blocks of written comments. They alone show abuse as developers write it."""


def split_language(
    recipe: MultilingualRecipe, language: str, data: Path | None, locales: Path
) -> Split:
    """No row repeats a test case, or a message of the catalogues that are kept for checking."""
    sets = {}
    for name, (own, read) in LANGUAGE_SETS.items():
        if name in recipe.sets and own == language:
            if data is None:
                raise BadInput(f"the recipe names the set {name}; give --data")
            sets[name] = read(data)
    if catalogues.SOURCE in recipe.sets:
        sets[catalogues.SOURCE] = _catalogue_rows(locales, language)
    split = split_sets(sets)

    parts = (*split.test.values(), *split.validation.values())
    held_out = {normalise(row.text) for rows in parts for row in rows}
    held_out.update(normalise(case.text) for case in load_language_behaviour().get(language, ()))
    written = [row for row in _comments(recipe, language) if row.key not in held_out]
    validation = [row for row in written if is_validation(row, _VALIDATION_ONE_IN)]
    held_out = {row.key for row in validation}
    return Split(
        {**split.train, COMMENTS: [row for row in written if row.key not in held_out]},
        {**split.validation, COMMENTS: validation},
        split.test,
    )


def _catalogue_rows(locales: Path, language: str) -> list[Row]:
    rows = catalogues.load_catalogues(locales, language, catalogues.FOR_TRAINING, _CATALOGUE_ROWS)
    if not rows:
        raise catalogues.missing(locales, language, catalogues.FOR_TRAINING)
    # GNU's programs share many messages.
    checked = catalogues.load_catalogues(locales, language, catalogues.FOR_CHECKING, _ALL_ROWS)
    taken = {name for row in checked for name in (row.key, normalise(row.text))}
    return [row for row in rows if taken.isdisjoint((row.key, normalise(row.text)))]


def _comments(recipe: MultilingualRecipe, language: str) -> list[Row]:
    folders = [BUNDLED / "language_comments"]
    if recipe.comments is not None:
        folders.append(Path(recipe.comments))
        if not folders[-1].is_dir():
            raise BadInput(f"the recipe's `comments`, {recipe.comments}, is not a folder")
    files = [file for folder in folders if (file := folder / f"{language}.tsv").is_file()]
    if not files:
        raise BadInput(
            f"there are no written comments in the language {language}; put {language}.tsv in a "
            "folder, and name that in the recipe as `comments`"
        )
    return [row for file in files for row in read_written(file, COMMENTS)]
