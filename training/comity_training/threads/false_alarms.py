"""How often calm threads get a troubling label: the locked threads cannot show that."""

from collections.abc import Sequence

from comity.detectors.analyzer import Analyzer
from comity.offline.threads.attention import TROUBLES
from comity.threads import Message, Thread, ThreadAssessor, ThreadsRequest
from comity_training.data.rows import Row
from comity_training.threads.escalation import by_thread

_LENGTHS = {
    "1 to 4": range(1, 5),
    "5 to 19": range(5, 20),
    "20 or more": range(20, 2**31),
    "Any number": range(2**31),
}


def false_alarm_table(rows: Sequence[Row], assessor: ThreadAssessor, analyzer: Analyzer) -> str:
    """For comments, grouped by thread: how many threads get each label, in Markdown."""
    threads = [
        Thread(author="author", messages=[Message(text=row.text) for row in group])
        for group in by_thread(rows)
    ]
    results = assessor.assess_locally(ThreadsRequest(threads=threads), analyzer)["results"]
    lines = [
        f"| Comments in a thread | Threads | {' | '.join(f'`{label}`' for label in TROUBLES)} |",
        "|---" * (2 + len(TROUBLES)) + "|",
    ]
    for name, lengths in _LENGTHS.items():
        labels = [
            (r["constructive"]["label"], r["inclusive"]["label"], r["escalation"]["label"])
            for r in results
            if len(r["messages"]) in lengths
        ]
        counts = [sum(label in found for found in labels) for label in TROUBLES]
        lines.append(f"| {name} | {len(labels)} | {' | '.join(map(str, counts))} |")
    return "\n".join(lines)
