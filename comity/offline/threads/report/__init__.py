"""One self-contained HTML page about many threads. It ranks threads, and names no person."""

from comity.offline.threads.report.page import render_report

__all__ = ["render_report"]
