"""The parts' figures as Markdown: the conditions that all share, then a section for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

Figures = Mapping[str, Any]

_NAMES = {
    "bert_one_process": "BERT-base, one process on all cores",
    "bert_each_core": "BERT-base, a process on each core",
    "bert_bfloat16": "BERT-base in bfloat16, a process on each core",
    "three_berts_one_process": "Three BERT-base pipelines, one process on all cores",
    "three_berts_each_core": "Three BERT-base pipelines, a process on each core",
    "infinity_bulk": "infinity-emb, 50 a request",
    "infinity_single": "infinity-emb, 1 a request, 32 callers",
    "engine": "Bare toxicity engine, a process on each core",
    "toxicity_bulk": "`/v1/toxicity`, 50 a request",
    "toxicity_single": "`/v1/toxicity`, 1 a request, 32 callers",
    "analyze_bulk": "`/v1/analyze`, 50 a request",
    "rabbit_one_process": "rabbit-ng, one process",
    "rabbit_each_core": "rabbit-ng, a process on each core",
    "classifier": "Bare bot classifier, a process on each core",
    "served": "`/v1/bots`, 10 a request",
}
_SIZES = {"bulk": "50 a request", "single": "1 a request"}
# Each of Comity's contenders, and the peers of which it is compared with the fastest.
_PEERS = {
    "toxicity_bulk": ("bert_one_process", "bert_each_core"),
    "toxicity_single": ("bert_one_process", "bert_each_core"),
    "analyze_bulk": ("three_berts_one_process", "three_berts_each_core"),
    "classifier": ("rabbit_one_process", "rabbit_each_core"),
    "served": ("rabbit_one_process", "rabbit_each_core"),
}
_DISTURBING_CORES = 0.1


def markdown(parts: Figures) -> str:
    """The report of the parts, by name, as they are saved in JSON."""
    each = [figures["conditions"] for figures in parts.values()]
    shared = {k: v for k, v in each[0].items() if all(one.get(k, v) == v for one in each)}
    shared = {key: shared[key] for key in ("Machine", "Software", "Models") if key in shared}
    blocks = [_sentences(shared)]
    for name, figures in parts.items():
        heading, paragraphs = _SECTIONS[name]
        blocks += [f"## {heading}", *paragraphs(figures)]
        blocks += [f"Left out: {reason}" for reason in figures.get("skipped", ())]
        if (others := figures["other_programs_cores"]) > _DISTURBING_CORES:
            blocks.append(f"**The machine was not idle:** other programs kept {others} cores busy.")
        blocks.append(
            _sentences({k: v for k, v in figures["conditions"].items() if k not in shared})
        )
    return "\n\n".join(filter(None, blocks)) + "\n"


def _sentences(conditions: Figures) -> str:
    return " ".join(f"{key}: {value}." for key, value in conditions.items())


def _text(figures: Figures) -> Iterator[str]:
    yield _contenders(figures["contenders"], "Comments/s", "Times BERT-base")
    rate = {name: own["items_per_s"] for name, own in figures["contenders"].items()}
    for size in (size for size in _SIZES if f"infinity_{size}" in rate):
        multiple = rate[f"toxicity_{size}"] / rate[f"infinity_{size}"]
        yield f"With {_SIZES[size]}, Comity is {multiple:.1f} times as fast as infinity-emb."
    for name, rates in figures["trials"].items():
        ranking = sorted(rates, key=rates.get, reverse=True)
        listed = "; ".join(f"{set_up}: {rates[set_up]:,.0f}/s" for set_up in ranking)
        yield f"Set-ups of {_NAMES[name]}, of which the table has the first: {listed}."
    yield f"The service held {figures['memory']['peak_mb']:.0f} MB at most."


def _imported(figures: Figures) -> Iterator[str]:
    yield f"`{figures['model']}` in its transformers pipeline, and served after its import."
    yield _contenders(figures["contenders"], "Comments/s", "Times the pipeline")
    yield f"The service held {figures['memory']['peak_mb']:.0f} MB at most."


def _bots(figures: Figures) -> Iterator[str]:
    yield _contenders(figures["contenders"], "Accounts/s", "Times rabbit-ng")


def _contenders(contenders: Figures, unit: str, multiple: str) -> str:
    rows = []
    for name in filter(contenders.__contains__, _NAMES):
        figures = contenders[name]
        rate, latency = figures["items_per_s"], figures["latency_ms"]
        peers = [contenders[p]["items_per_s"] for p in _PEERS.get(name, ()) if p in contenders]
        rows.append(
            (
                _NAMES[name],
                f"{rate:,.1f}",
                f"{min(figures['rounds']):,.1f} to {max(figures['rounds']):,.1f}",
                f"{rate / max(peers):.1f}×" if peers else "",
                *(f"{latency[rank]:,.0f}" if latency else "" for rank in ("p50", "p99")),
                str(sum(figures["errors"].values())) if latency else "",
            )
        )
    return _table(("Contender", unit, "Range", multiple, "p50 ms", "p99 ms", "Errors"), rows)


def _compare(figures: Figures) -> Iterator[str]:
    sides = ("this", "baseline")
    headings = ["Texts", "Request", "Comments/s", "Baseline", "Ratio", "Range"]
    yield _table(
        [*headings, "Sentences cleared", "MB at most", "Errors"],
        (
            (
                case["texts"],
                f"`{case['route']}`, {case['batch']} a request",
                *(f"{case[side]['items_per_s']:,.1f}" for side in sides),
                f"{case['ratio']:.2f}",
                f"{min(case['round_ratios']):.2f} to {max(case['round_ratios']):.2f}",
                f"{case['cleared']:.0%}",
                " and ".join(f"{case[side]['peak_mb']:.0f}" for side in sides),
                " and ".join(str(sum(case[side]["errors"].values())) for side in sides),
            )
            for case in figures["cases"]
        ),
    )
    yield "This checkout is commit {}, and the baseline is {}.".format(*figures["commits"])


def _languages(figures: Figures) -> Iterator[str]:
    headings = ["Route", "English comments/s", "Without the model", "Ratio", "Range"]
    yield _table(
        [*headings, "Other languages, comments/s", "Errors"],
        (
            (
                f"`{route}`",
                *(f"{case[side]['items_per_s']:,.1f}" for side in ("this", "baseline")),
                f"{case['ratio']:.3f}",
                f"{min(case['round_ratios']):.3f} to {max(case['round_ratios']):.3f}",
                f"{other['items_per_s']:,.1f}",
                str(
                    sum(
                        sum(one["errors"].values())
                        for one in (case["this"], case["baseline"], other)
                    )
                ),
            )
            for (route, case), other in zip(
                figures["english"].items(), figures["others"].values(), strict=True
            )
        ),
    )
    memory = figures["memory"]
    yield (
        f"The service held {memory['this']['peak_mb']:.0f} MB at most with {figures['version']}, "
        f"and {memory['baseline']['peak_mb']:.0f} MB without it. The other languages are "
        f"{figures['other_texts']:,} short, model-written comments."
    )


def _overload(figures: Figures) -> Iterator[str]:
    headings = [
        "Comments",
        "Peak requests/s",
        "Sent/s",
        "Successes, as a share of the peak",
        "Outcomes",
    ]
    headings += ["Median 429", "Normal again after", "Generator"]
    rows = []
    for label, surge in figures["surges"].items():
        refusal_ms, recovery_s = surge["refusal_p50_ms"], surge["recovery_s"]
        rows.append(
            (
                label,
                f"{surge['peak_requests_per_s']:,.0f}",
                f"{surge['sent_requests_per_s']:,.0f}",
                f"{surge['share_of_peak']:.1%}",
                _outcomes(surge),
                "" if refusal_ms is None else f"{refusal_ms:,.1f} ms",
                "not while watched" if recovery_s is None else f"{recovery_s:g} s",
                f"{surge['generator_cores']:.2f} cores",
            )
        )
    yield _table(headings, rows)
    yield f"The service held {figures['memory']['peak_mb']:.0f} MB at most."


def _sharing(figures: Figures) -> Iterator[str]:
    def quiet(caller: Figures) -> str:
        return (
            f"{_outcomes(caller)}; p50 {caller['p50_ms']:,.0f} ms, p99 {caller['p99_ms']:,.0f} ms"
        )

    floods = {
        size: f"{figures[size]['sent_times_peak']:g} times its peak, {label}"
        for size, label in _SIZES.items()
    }
    costly = {
        "long_texts": "512 KiB of one-word sentences, in two texts",
        "short_texts": "The same, in texts of 4 KB",
    }
    yield _table(
        (
            "One key sends",
            "Its successes, as a share of its peak",
            "Another key's comments",
            "Webhooks stored",
        ),
        (
            (
                label,
                f"{figures[case]['share_of_peak']:.1%}" if case in floods else "",
                quiet(figures[case]["other_key"]),
                quiet(figures[case]["webhooks"]),
            )
            for case, label in (floods | costly).items()
        ),
    )


def _steepest(times: Sequence[float]) -> float:
    """The largest multiple between a time and the next."""
    return max(longer / shorter for shorter, longer in pairwise(times))


def _length(figures: Figures) -> Iterator[str]:
    yield _table(
        ("Text", *(f"{size:,} bytes" for size in figures["bytes"]), "Steepest step", "Times prose"),
        (
            (
                name,
                *(f"{ms:,.1f} ms" for ms in times),
                f"{_steepest(times):.1f}×",
                f"{times[-1] / figures['prose_ms']:.1f}×",
            )
            for name, times in figures["text_ms"].items()
        ),
    )
    yield f"The longest plain prose takes {figures['prose_of']} {figures['prose_ms']:,.0f} ms."
    threads = zip(figures["messages"], figures["thread_ms"], strict=True)
    yield f"Threads: {_listed(f'{ms:,.0f} ms for {count:,} messages' for count, ms in threads)}."


def _soak(figures: Figures) -> Iterator[str]:
    memory = figures["memory"]
    yield (
        f"{figures['requests_per_s']:g} requests a second for {figures['seconds']:g} s "
        f"({_outcomes(figures)}; {figures['meant_to_fail']:,} were malformed on purpose). "
        f"The service held {figures['idle_rss_mb']:.0f} MB at the start, "
        f"{memory['peak_mb']:.0f} MB at most and {memory['rss_mb']:.0f} MB at the end; "
        f"its growth after warming up was {figures['growth_mb']:+.1f} MB."
    )


def _review(figures: Figures) -> Iterator[str]:
    databases = figures["databases"].items()
    yield f"{figures['deliveries_per_s']} deliveries a second for {figures['seconds']:g} s:"
    yield _table(
        ("Database", "Answers", "p50 ms", "p99 ms", "Called back", "Caught up after"),
        (
            (
                name,
                _outcomes(one),
                *(f"{ms:,.1f}" for ms in one["acknowledged_ms"].values()),
                f"{one['called_back']:,}",
                f"{one['caught_up_s']:g} s",
            )
            for name, one in databases
        ),
    )
    yield f"The first page of {figures['flags']:,} open flags:"
    yield _table(
        ("Database", "Filter", "Median ms", "Slowest ms"),
        (
            (name, chosen, f"{ms['median']:,.1f}", f"{ms['slowest']:,.1f}")
            for name, one in databases
            for chosen, ms in one["first_page_ms"].items()
        ),
    )


_SECTIONS = {
    "text": ("Comments", _text),
    "imported": ("An imported BERT-base", _imported),
    "languages": ("Other languages", _languages),
    "bots": ("Accounts", _bots),
    "overload": ("Overload", _overload),
    "sharing": ("Sharing", _sharing),
    "length": ("Long texts", _length),
    "soak": ("Soak", _soak),
    "review": ("The review queue", _review),
    "compare": ("Beside another checkout", _compare),
}


def _outcomes(figures: Figures) -> str:
    return _listed(f"{kind}: {count:,}" for kind, count in figures["outcomes"].items())


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
