"""The offline step of the rabbit-ng package: events to features to a verdict. It asks no host."""

import sys
from contextlib import redirect_stdout
from typing import Any

from rabbit_ng.predictor import ONNXPredictor, predict_user_type  # type: ignore[import-not-found]

from benchmarks.workers.loop import serve


def main() -> None:
    predictor = ONNXPredictor()

    def classify(accounts: list[dict[str, Any]]) -> None:
        # Its event mapper prints warnings, and standard output carries the reports.
        with redirect_stdout(sys.stderr):
            for account in accounts:
                result = predict_user_type(account["login"], account["events"], predictor)
                if result.user_type not in ("Bot", "Human"):
                    raise SystemExit(f"rabbit-ng gave no verdict on {account['login']}")

    serve(lambda: classify)


if __name__ == "__main__":
    main()
