"""`comity-train bots` and its parts, on a few made-up accounts."""

import csv
import json
import random
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest

from comity.api.accounts import FEATURE_NAMES, Account
from comity.artifacts import verify_model
from comity.bots.classifier import BotClassifier
from comity.bots.inputs import COLUMNS
from comity.bots.verdicts import gather_evidence
from comity.errors import BadInput, Unavailable
from comity_training import metrics
from comity_training.bots import selection
from comity_training.bots.accounts import PUBLISHED_COLUMNS, LabelledAccounts
from comity_training.bots.classifiers import CLASSIFIERS, Candidate, Fitted, fit
from comity_training.bots.export import export
from comity_training.bots.measures import assess, name_heuristic
from comity_training.bots.own import load_own_accounts
from comity_training.bots.recipe import load_bot_recipe
from comity_training.bots.sources import split_accounts
from comity_training.checkpoints import Checkpoints
from comity_training.cli import main
from comity_training.research.bimbas import features as study
from tests.bots.histories import bot_events, human_events
from tests.loopback import Reply
from tests.papers.tiny import example

TINY = {name: {} for name in CLASSIFIERS} | {
    name: {"n_estimators": 5} for name in ("gradient_boosting", "random_forest", "xgboost")
}


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(metrics, "bootstrap", partial(metrics.bootstrap, resamples=20))


def history(number):
    """Odd numbers are bots. Some of them also wander, so that no feature is simply constant."""
    if number % 2 == 0:
        return human_events(20 + number, number)
    return bot_events(10 + number, number) + human_events(number % 3 * 2, number)


@cache
def made_up(first=0, last=60):
    return [
        (f"name{n}{'-bot' * (n % 4 == 1)}", gather_evidence("", history(n))["features"], n % 2 == 1)
        for n in range(first, last)
    ]


def write_table(path, rows, **dialect):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return Path(path)


def write_public(folder, train, test):
    for part, rows in (("train", train), ("test", test)):
        features = [[login, *values.values()] for login, values, _ in rows]
        labels = [[login, int(is_bot)] for login, _, is_bot in reversed(rows)]
        header = ["contributor", *PUBLISHED_COLUMNS.values()]
        write_table(f"{folder}/bimbas/data/{part}_feat.csv", [header, *features])
        write_table(f"{folder}/bimbas/data/{part}_label.csv", [["contributor", "bot"], *labels])
    return Path(folder)


@pytest.fixture
def train(command):
    return partial(command, main, "bots", "--output", "out")


@pytest.fixture
def own(tmp_path):
    return partial(load_own_accounts, checkpoints=Checkpoints(tmp_path / "fetched"))


def test_a_study_of_all_seven_types_gives_a_served_model_and_a_report(train, monkeypatch):
    Path("study.toml").write_text(
        "folds = 2\nshuffles = 2\neliminate_down_to = 43\n"
        + "".join(
            f"[classifiers.{name}]\n" + "".join(f"{k} = [{v}]\n" for k, v in grid.items())
            for name, grid in TINY.items()
        )
        + "var_smoothing = [1e-9, 0.1]\n"
    )
    write_public("data", made_up(), made_up(60, 80))
    # The manual's example, with this smaller recipe in place of the paper's.
    [(_, *options)] = example("research/bimbas.md")
    done = train("study.toml", *options, "--output", "out")
    assert done.status == 0, done.err
    report = json.loads(Path("runs/study/report.json").read_text())
    results = [row["weighted_f1"] for row in report["search"]]
    assert len(results) == 8 and results == sorted(results, reverse=True) and results[-1] > 0.7
    assert list(report["elimination"]) == ["45", "44", "43"]
    assert sorted(report["features"] + report["eliminated"]) == sorted(FEATURE_NAMES)
    assert report["test"]["weighted_f1"]["value"] > 0.9
    assert report["test_baseline"]["bot_recall"]["value"] == 0.5
    assert all(f"| {name} |" in Path("runs/study/report.md").read_text() for name in CLASSIFIERS)
    assert Path("runs/study/report.png").read_bytes().startswith(b"\x89PNG")
    assert report["version"] in Path("out/bots/README.md").read_text()
    answer = BotClassifier(Path("out")).classify_offline([Account(login="x", events=history(99))])
    assert (answer["models"]["bots"], answer["results"][0]["type"]) == (report["version"], "Bot")

    # With other test accounts, the search is resumed and the model is the same.
    def repeated(*_):
        pytest.fail("finished work was done again")

    flipped = [(login, features, not is_bot) for login, features, is_bot in made_up(80, 90)]
    monkeypatch.setattr(selection, "_scores", repeated)
    monkeypatch.setattr(study, "_elimination_curve", repeated)
    assert train("study.toml", "--data", write_public("data", made_up(), flipped)).status == 0
    assert verify_model(Path("out/bots")).version == report["version"]


def test_ones_own_accounts_train_the_login_model(train):
    lines = [
        {"login": login, "label": "bot" if is_bot else "human", "events": history(number)}
        for number, (login, _, is_bot) in enumerate(made_up())
    ]
    Path("own.jsonl").write_text("\n".join(map(json.dumps, lines)))
    Path("mine.toml").write_text("reads_login = true\nfolds = 2\n[classifiers.decision_tree]")
    done = train("mine.toml", "--own", "own.jsonl")
    assert done.status == 0, done.err
    manifest = verify_model(Path("out/bots-login"))
    assert "login_has_bot" in manifest.config["plain"]
    assert BotClassifier(Path("out")).versions["bots-login"] == manifest.version
    card = Path("out/bots-login/README.md").read_text()
    assert 'Bots without "bot" in the login found' in card and "replication_package" not in card


@pytest.mark.filterwarnings("ignore:Attribute `prob[AB]_`")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_type_exports_with_its_scores(tmp_path, name):
    # Scores of 0 and 1 would hide an export whose probabilities are scaled wrongly.
    noisy = LabelledAccounts.of(made_up())
    noisy.labels[::5] ^= 1
    fitted = fit(Candidate(name, TINY[name], COLUMNS, 0), noisy)
    unseen = LabelledAccounts.of(made_up(60, 80)).table
    served = export(fitted, tmp_path, unseen, {})
    assert served.score(unseen) == pytest.approx(fitted.score(unseen), abs=0.001)
    assert np.ptp(served.score(unseen)) > 0.2


def test_an_export_that_disagrees_fails_and_leaves_the_old_model(train, monkeypatch):
    Path("tree.toml").write_text("folds = 2\n[classifiers.decision_tree]")
    Path("out/bots").mkdir(parents=True)
    Path("out/bots/manifest.json").write_text("old")
    monkeypatch.setattr(Fitted, "score", lambda _, table: np.full(len(table), 0.5))
    done = train("tree.toml", "--data", write_public("data", made_up(), made_up(60, 80)))
    assert done.status == 3 and "differ from the fitted" in done.err
    assert [path.read_text() for path in Path("out").glob("*/*")] == ["old"]


def test_missing_values_get_a_flag_and_the_median_of_the_training_accounts():
    base = made_up()[0][1]

    def accounts(*values):
        return LabelledAccounts.of([("x", base | {"DAAR_mean": v}, v is None) for v in values])

    candidate = Candidate("decision_tree", {}, ["NA", "DAAR_mean"], 0)
    inputs = fit(candidate, accounts(1, 3, 50, None)).inputs
    assert inputs.encode(accounts(None, 900).table).tolist() == [
        [1, 3, base["NA"]],
        [0, 900, base["NA"]],
    ]


def one_telling_feature():
    chance = random.Random(0)
    rows = [
        ("x", {name: chance.random() for name in FEATURE_NAMES} | {"NOR": 9 * (n % 2)}, n % 2)
        for n in range(60)
    ]
    return LabelledAccounts.of(rows)


@pytest.mark.parametrize("name", ["decision_tree", "naive_bayes"])
def test_elimination_keeps_the_feature_that_tells(tmp_path, name):
    folds = selection.Selection(one_telling_feature(), 2, 0, Checkpoints(tmp_path))
    chosen, curve = study.eliminate(
        folds, Candidate(name, {}, ["NA", "NOR", "DCAT_IQR", "NT"], 0), 1
    )
    assert (chosen.features, curve) == (["NOR"], dict.fromkeys([4, 3, 2, 1], 1))


def test_permutation_importance_finds_the_feature_that_tells():
    accounts = one_telling_feature()
    scorer = fit(Candidate("decision_tree", {}, FEATURE_NAMES, 0), accounts).score
    falls = study.permutation_importance(scorer, accounts, ["NOR", "NT"], shuffles=5, seed=0)
    assert falls["NOR"].mean() > 0.3 and falls["NT"].tolist() == [0] * 5


def test_errors_are_counted_by_name_and_by_number_of_activities():
    rows = [("CI-Bot", 9, 1), ("app[bot]", 10, 1), ("ci", 24, 1), ("abbott", 300, 0), ("k", 200, 0)]
    base = made_up()[0][1]
    accounts = LabelledAccounts.of([(login, base | {"NA": n}, bot) for login, n, bot in rows])
    assert name_heuristic(accounts).tolist() == [1, 0, 0, 1, 0]
    found = assess(name_heuristic(accounts), accounts)
    shares = found["errors_by_activities"] | found
    expected = {"1-9": (0, 1), "10-24": (2, 2), "200+": (1, 2), "bots_found": (1, 3)}
    expected |= {"bots_without_bot_in_name_found": (0, 1), "humans_flagged": (1, 2)}
    assert {key: (shares[key]["count"], shares[key]["of"]) for key in expected} == expected
    assert shares["25-49"] is None and found["weighted_f1_without_apps"]["value"] == 0.5


def test_own_test_accounts_never_come_back_through_the_public_ones(tmp_path):
    mine = LabelledAccounts.of([(login.upper(), *rest) for login, *rest in made_up(0, 40)])
    data = split_accounts(write_public(tmp_path, made_up(), made_up(60, 80)), mine)
    logins = [login.lower() for login in data.train.logins + data.test.logins]
    assert sorted(logins) == sorted(row[0] for row in made_up())
    assert 0 < len(data.test) < 20 and set(data.test.logins) < set(mine.logins)


def test_a_spreadsheet_of_features_reads_like_a_clean_file(tmp_path, own):
    rows = [
        [f"@{login}", "Bot " if is_bot else "HUMAN"]
        + ["NA" if value is None else str(value).replace(".", ",") for value in features.values()]
        for login, features, is_bot in made_up(0, 8)
    ]
    table = [["Our accounts"], [], [" Contributor", "Type", *FEATURE_NAMES], *rows, [], rows[0]]
    found = own(write_table(tmp_path / "own.csv", table, delimiter=";"))
    assert found.digest() == LabelledAccounts.of(made_up(0, 8)).digest()


def test_bare_logins_are_fetched_once_and_a_stopped_run_goes_on(tmp_path, own, github, caplog):
    github.add_user("name0", history(0))
    github.add_user("name1-bot", history(1))
    github.interrupt("/users/name1-bot", Reply(403, {"message": "Forbidden"}))
    table = [["login", "bot"], ["name0", 0], ["name1-bot", 1], ["gone", 1]]
    path = write_table(tmp_path / "own.csv", table)
    with pytest.raises(Unavailable, match="Run again"):
        own(path)
    assert own(path).digest() == LabelledAccounts.of(made_up(0, 2)).digest()
    assert [request.path for request in github.requests].count("/users/name0") == 1
    assert "left out 1 accounts" in caplog.text and "gone" in caplog.text


def test_bare_logins_can_take_their_events_from_files(tmp_path, own, github):
    (tmp_path / "e.json").write_text(json.dumps({"login": "name0", "events": history(0)}))
    path = write_table(tmp_path / "own.csv", [["login", "label"], ["name0", "no"]])
    found = own(path, events=[str(tmp_path / "e.json")])
    assert found.digest() == LabelledAccounts.of(made_up(0, 1)).digest()
    assert github.requests == []


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ([["login", "verdict"], ["kim", "bot"]], "--label-column"),
        ([["login", "label"], ["kim", "maybe"]], "line 2: the label 'maybe'"),
        ([["login", "label"], ["kim", "bot"], ["Kim", "human"]], "line 3: .* both bot and human"),
        ([["login", "label", "NOR"], ["kim", "bot", 1]], "lacks NA, NT, NR, ORR"),
        ([["login", "label", *FEATURE_NAMES], ["kim", "bot", "1,250", *["1.5"] * 44]], "'1,250'"),
    ],
)
def test_a_bad_file_of_labels_is_refused_with_the_cause(tmp_path, own, table, words):
    with pytest.raises(BadInput, match=words):
        own(write_table(tmp_path / "own.csv", table))


@pytest.mark.parametrize(
    ("recipe", "accounts", "words"),
    [
        ("[classifiers.perceptron]", 60, "name one or more of gradient_boosting"),
        ("without = ['STARS']\n[classifiers.svm]", 60, "no feature 'STARS'"),
        ("[classifiers.decision_tree]\ndepth = [1]", 60, "cannot fit decision_tree"),
        ("[classifiers.decision_tree]", 9, "4 bots and 5 humans"),
    ],
)
def test_a_run_that_cannot_work_says_why(train, recipe, accounts, words):
    Path("bad.toml").write_text(recipe)
    done = train("bad.toml", "--data", write_public("data", made_up(0, accounts), made_up(60, 80)))
    assert done.status == 2 and words in done.err and not Path("out").exists()


def test_the_papers_recipe_searches_all_seven_types_without_the_login():
    candidates = load_bot_recipe("bimbas").candidates()
    assert len({candidate.classifier for candidate in candidates}) == 7
    assert {tuple(candidate.features) for candidate in candidates} == {FEATURE_NAMES}
