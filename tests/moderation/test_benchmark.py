"""The benchmark's part writes straight into the tables, so it must follow the schema."""

from benchmarks import results
from tests.loadtest.test_benchmark import benchmark


def test_the_part_runs_on_both_databases(postgresql, tmp_path):
    options = ["--review-seconds", 0.2, "--review-flags", 100, "--output", tmp_path]

    done = benchmark("review", *options, "--postgresql", postgresql.new_database())

    assert done.returncode == 0, done.stderr
    databases = results.load(tmp_path)["review"]["databases"]
    assert {name: (one["outcomes"], one["called_back"]) for name, one in databases.items()} == {
        "SQLite": ({"202": 10}, 10),
        "PostgreSQL": ({"202": 10}, 10),
    }
