# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The results as Markdown tables. A figure that misses its target is starred."""

from statistics import median

from results import LIBRARY, ROWS, Row, Run, figure, is_counted, misses, ratio, rows_of, samples

PROVIDERS = {"daplt": "daplt", "ofa": "OFA", "verbs": "Bare verbs"}


def layout(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in [rows[0], rule, *rows[1:]])


def figure_cell(run: Run, row: Row, provider: str) -> str:
    value = figure(run, row, provider)
    return "-" if value is None else f"{value:,.{2 if row.per else 0}f}"


def result_cell(setting: str, run: Run, row: Row) -> str:
    """The ratio to OFA's figure; or daplt's own, if the row is about daplt alone."""
    missed = is_counted(setting) and bool(misses(run, row))
    times = ratio(run, row)
    if row.most is not None and setting not in LIBRARY:
        return figure_cell(run, row, "daplt") + "*" * missed
    if times is None:
        return "-"
    # A third decimal, so that a miss does not read as the target.
    close = missed and round(times, 2) >= row.faster > times
    return f"{times:.{2 + close}f}x" + "*" * missed


def target_cell(row: Row) -> str:
    return ", ".join([*[f"{row.faster:g}x"] * bool(row.faster),
                      *([] if row.most is None else [f"≤ {row.most:,g}"]),
                      *[f"≤ {row.over_floor:g}x bare"] * bool(row.over_floor)])


def spread_cell(values: list[float]) -> str:
    """The whole range, as a share of the median."""
    return f"{(max(values) - min(values)) / median(values):.0%}" if any(values[1:]) else ""


def details(setting: str, run: Run) -> str:
    rows = [["", *(word for name in PROVIDERS.values() for word in (name, "spread")), "result"]]
    rows += [[row.title, *(cell for provider in PROVIDERS
                           for cell in (figure_cell(run, row, provider),
                                        spread_cell(samples(run, row.metric, provider)))),
              result_cell(setting, run, row)]
             for row in rows_of(setting) if row.metric in run["samples"]]
    reasons: dict[str, list[str]] = {}
    for failure in run["failures"]:
        what, _, why = failure.partition(": ")
        reasons.setdefault(what, []).append(why)
    failures = [f"{what} failed {len(why)} times, last with: {why[-1]}"
                for what, why in reasons.items()]
    unit = "instructions" if is_counted(setting) else f"nanoseconds, at host load {run['load']}"
    return "\n".join([f"{setting}: one operation, in {unit}", "", layout(rows), "",
                      *(failures or ["No run failed."])])


def summary(runs: dict[str, Run]) -> str:
    """The figures are those of the first guest, whose column the library's rows share."""
    guests = [setting for setting in runs if is_counted(setting) and setting not in LIBRARY]
    lines = [["Instructions", "Target", *PROVIDERS.values(),
              *([setting.rpartition(" ")[0] for setting in guests] or [""])]]
    for row in ROWS:
        settings = [one for one in runs if is_counted(one) and row in rows_of(one)]
        if any(row.metric in runs[one]["samples"] for one in settings):
            cells = [row.title, target_cell(row),
                     *(figure_cell(runs[settings[0]], row, provider) for provider in PROVIDERS),
                     *(result_cell(one, runs[one], row) for one in settings)]
            lines.append(cells + [""] * (len(lines[0]) - len(cells)))
    return layout(lines)


def everything(runs: dict[str, Run]) -> str:
    return "\n\n".join([*(details(setting, run) for setting, run in runs.items()),
                        *[summary(runs)] * any(map(is_counted, runs))])
