"""The bundled models' scores on written comments. After retraining them, record them again:

python -m tests.inference.recorded
"""

import json
from pathlib import Path

from comity import Analyzer
from comity.api.detectors import DETECTORS

FILE = Path(__file__).with_name("recorded.json")
TEXTS = [
    "The cache key leaves out the locale, so two users can get each other's page.",
    "Thanks a lot for tracking this down, that was a tricky one!",
    "We will not add this option. Please do not open it again.",
    "Third release in a row that breaks this. Does anyone here test anything?",
    "Oh, **brilliant** idea 🙄 Let's delete the tests too while we're at it.",
    "> Could you rebase?\r\n\r\nDo it yourself, you lazy m0ron.",
    "Lock this thread and I will find you and break your legs.",
    "People of your religion should not be allowed near a keyboard.",
    "Our translator is Jewish and asked for the holiday to be added.",
    "Call `kill()` on the zombie before the master aborts. " * 20,
]


def scores():
    analysis = Analyzer(device="cpu", threads=1).analyze(TEXTS, list(DETECTORS), tone_step=False)
    found = [{name: result[name]["score"] for name in DETECTORS} for result in analysis["results"]]
    return {"models": analysis["models"], "scores": found}


if __name__ == "__main__":
    FILE.write_text(json.dumps(scores(), indent=1) + "\n", "utf-8")
