# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The results as Markdown tables. A figure that misses its target is starred."""

from statistics import median

from results import (COMPARISONS, LIMITS, WITHOUT_IDLING, Comparison, Limit, Run, level, ratio,
                     samples)


def layout(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in [rows[0], rule, *rows[1:]])


def ratio_cell(run: Run, one: Comparison) -> str:
    value = ratio(run, one.metric)
    return "-" if value is None else f"{value:.2f}" + "*" * (round(value, 2) < one.target)


def level_cell(run: Run, limit: Limit) -> str:
    value = level(run, limit)
    if value is None:
        return "-"
    return f"{value:.{2 if isinstance(limit.divisor, str) else 0}f}" + "*" * (value > limit.limit)


def median_cells(values: list[float]) -> list[str]:
    """The spread is the whole range, as a share of the median."""
    if not values:
        return ["-", "-"]
    return [f"{median(values) / 1000:.2f}", f"{(max(values) - min(values)) / median(values):.0%}"]


def details(name: str, run: Run) -> str:
    unit = "thousands of instructions" if name.endswith("instructions") else "microseconds"
    rows = [["", "daplt", "spread", "OFA", "spread", "ratio"]]
    rows += [[one.title, *median_cells(samples(run, one.metric, "daplt")),
              *median_cells(samples(run, one.metric, "ofa")), ratio_cell(run, one)]
             for one in COMPARISONS]
    reasons: dict[str, list[str]] = {}
    for failure in run["failures"]:
        what, _, why = failure.partition(": ")
        reasons.setdefault(what, []).append(why)
    failures = [f"{what} failed {len(why)} times, last with: {why[-1]}"
                for what, why in reasons.items()]
    return "\n".join([f"{name}: {unit} for one operation; host load {run['load']}", "",
                      layout(rows), "", *(failures or ["No run failed."])])


def ratios(runs: dict[str, Run], comparisons: list[Comparison]) -> str:
    return layout([["Times as fast as OFA", "Target", *runs],
                   *([one.title, f"{one.target:g}", *(ratio_cell(run, one) for run in runs.values())]
                     for one in comparisons)])


def levels(runs: dict[str, Run]) -> str:
    return layout([["daplt alone", "At most", *runs],
                   *([one.title, f"{one.limit:g}", *(level_cell(run, one) for run in runs.values())]
                     for one in LIMITS)])


def everything(runs: dict[str, Run]) -> str:
    parts = [details(name, run) for name, run in runs.items()]
    clocks: dict[str, dict[str, Run]] = {}
    for name, run in runs.items():
        place, _, clock = name.rpartition(" ")
        clocks.setdefault(clock, {})[place or clock] = run
    for clock, group in clocks.items():
        parts.append(f"Summary: {clock}")
        if clock == "instructions":
            parts += [ratios(group, COMPARISONS + WITHOUT_IDLING), levels(group)]
        else:
            parts.append(ratios(group, COMPARISONS))
    return "\n\n".join(parts)
