"""Generated data in the published files' layouts, in which a few words give each label away."""

import csv
import json
import shlex
from random import Random

import openpyxl
import tomlkit
import typer
from typer.testing import CliRunner

from tests.service.test_manual import first_example

_SUBJECTS = "patch driver buffer kernel test branch commit build cache thread lock queue fix"
PLAIN = _SUBJECTS.split()
RUDE = ["stupid", "garbage", "idiot"]
KIND = ["lovely", "sorry", "grateful"]


def comment(random, marks):
    # Batches are of like length, so a length that gave the label away would sort them by class.
    words = random.sample(marks, min(2, len(marks)))
    words += random.sample(PLAIN, random.choice([6, 7]) - len(words))
    random.shuffle(words)
    return " ".join(words).capitalize() + "."


def labelled_comments(count, seed=0):
    """Every third one is rude."""
    random = Random(seed)
    return [(comment(random, [] if n % 3 else RUDE), int(n % 3 == 0)) for n in range(count)]


def write_csv(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, records[0])
        writer.writeheader()
        writer.writerows(records)


def write_toxicr(data, comments):
    book = openpyxl.Workbook()
    for row in [("message", "is_toxic"), *comments]:
        book.active.append(row)
    (data / "toxicr/models").mkdir(parents=True)
    book.save(data / "toxicr/models/code-review-dataset-full.xlsx")


def write_ferreira(data):
    random = Random(0)
    root = data / "ferreira/data/classical_ml_models"
    classes = {
        "technical": ([], 36, ""),
        "non_technical": (RUDE, 18, ""),
        "civil": (KIND, 18, "humility"),
        "uncivil": (RUDE, 36, "mocking"),
    }
    for folder, thread, message in (("lkml", "thread_id", "email"), ("gh", "issue_id", "comment")):
        for name, (marks, count, feature) in classes.items():
            if (folder, name) == ("gh", "technical"):
                continue
            records = [
                {
                    thread: f"{folder}{number % 18}",
                    f"{message}_id": f"{name}{number}",
                    "quotation" if feature else "original_text": comment(random, marks),
                    "quotation_tbdf": feature,
                    "is_first_author_thread": number % 2,
                    "time_previous_to_email": random.uniform(-1, 1),
                    **({"author_role": number % 2} if folder == "lkml" else {}),
                    f"previous_{message}_id": f"before-{name}{number}",
                    f"previous_{message}_code": "technical" if number % 2 else "not_technical",
                    f"previous_{message}_body": comment(random, []),
                }
                for number in range(count)
            ]
            write_csv(root / folder / "3_features_dataset" / f"{name}.csv", records)
            write_csv(root / f"context_{folder}" / "1_features_dataset" / f"{name}.csv", records)


def write_wordnet(folder):
    senses = {
        "noun": [["patch", "bandage"], ["driver", "device_driver"]],
        "verb": [["fix", "repair", "mend"], ["build", "construct"]],
        "adj": [["stupid", "dense(p)"]],
        "adv": [],
    }
    for part, groups in senses.items():
        data, index = "  1 A licence comes first.\n", "  1 A licence comes first.\n"
        for words in groups:
            offset = f"{len(data):08}"
            index += f"{words[0]} {part[0]} 1 1 @ 1 0 {offset}  \n"
            data += f"{offset} 00 {part[0]} {len(words):02x} {' 0 '.join(words)} 0 000 | a gloss\n"
        (folder / f"data.{part}").write_text(data)
        (folder / f"index.{part}").write_text(index)
        (folder / f"{part}.exc").write_text("built build\n" if part == "verb" else "")


def invoke(command, *arguments, exit_code=0):
    """A command's output. It runs in this process, to spare starting PyTorch each time."""
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.stdout


def example(page):
    """The arguments of each `comity-train` command with which a page of the manual opens."""
    return [shlex.split(line)[2:] for line in first_example(page).splitlines()]


def write_recipe(path, *experiments, **defaults):
    path.write_text(tomlkit.dumps({**defaults, "experiment": list(experiments)}))
    return path


def results_in(folder):
    return json.loads((folder / "results.json").read_text())["results"]
