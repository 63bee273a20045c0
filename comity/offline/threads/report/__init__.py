"""One self-contained HTML page about many threads. It ranks threads, and names no person."""
