# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The results as Markdown tables. A figure that misses its target is starred."""

from statistics import median

from results import (COMPARISONS, LEVELS, WITHOUT_IDLING, Comparison, Level, Run, level, ratio,
                     samples)


def layout(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in [rows[0], rule, *rows[1:]])


def ratio_cell(run: Run, one: Comparison, judged: bool) -> str:
    value = ratio(run, one.metric)
    if value is None:
        return "-"
    # A third decimal, so that a miss does not read as the target.
    return f"{value:.3f}*" if judged and value < (one.target or 0) else f"{value:.2f}"


def level_cell(run: Run, one: Level) -> str:
    value = level(run, one)
    return "-" if value is None else f"{value:.{2 if isinstance(one.divisor, str) else 0}f}"


def median_cells(values: list[float]) -> list[str]:
    """The spread is the whole range, as a share of the median."""
    if not values:
        return ["-", "-"]
    return [f"{median(values) / 1000:.2f}", f"{(max(values) - min(values)) / median(values):.0%}"]


def details(name: str, run: Run) -> str:
    counted = name.endswith("instructions")
    unit = "thousands of instructions" if counted else "microseconds"
    rows = [["", "daplt", "spread", "OFA", "spread", "ratio"]]
    rows += [[one.title, *median_cells(samples(run, one.metric, "daplt")),
              *median_cells(samples(run, one.metric, "ofa")), ratio_cell(run, one, counted)]
             for one in COMPARISONS]
    reasons: dict[str, list[str]] = {}
    for failure in run["failures"]:
        what, _, why = failure.partition(": ")
        reasons.setdefault(what, []).append(why)
    failures = [f"{what} failed {len(why)} times, last with: {why[-1]}"
                for what, why in reasons.items()]
    return "\n".join([f"{name}: {unit} for one operation; host load {run['load']}", "",
                      layout(rows), "", *(failures or ["No run failed."])])


def ratios(runs: dict[str, Run], comparisons: list[Comparison], judged: bool) -> str:
    return layout([["Times as fast as OFA", *["Target"] * judged, *runs],
                   *([one.title, *[str(one.target or "")] * judged,
                      *(ratio_cell(run, one, judged) for run in runs.values())]
                     for one in comparisons)])


def levels(runs: dict[str, Run]) -> str:
    return layout([["daplt alone", *runs],
                   *([one.title, *(level_cell(run, one) for run in runs.values())]
                     for one in LEVELS)])


def everything(runs: dict[str, Run]) -> str:
    parts = [details(name, run) for name, run in runs.items()]
    clocks: dict[str, dict[str, Run]] = {}
    for name, run in runs.items():
        place, _, clock = name.rpartition(" ")
        clocks.setdefault(clock, {})[place or clock] = run
    for clock, group in clocks.items():
        parts.append(f"Summary: {clock}")
        if clock == "instructions":
            parts += [ratios(group, COMPARISONS + WITHOUT_IDLING, judged=True), levels(group)]
        else:
            parts.append(ratios(group, COMPARISONS, judged=False))
    return "\n\n".join(parts)
