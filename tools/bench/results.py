# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What results.json holds, and the targets that it is held against."""

from statistics import median
from typing import NamedTuple, TypedDict


class Run(TypedDict):
    """One setting. The file maps the name of each to this."""

    date: str
    host: str
    load: float
    complete: bool
    # By metric and provider. Times are nanoseconds, or instructions, for one operation.
    samples: dict[str, dict[str, list[float]]]
    failures: list[str]
    # Instructions for one operation, by case, provider, and module or library.
    profiles: dict[str, dict[str, dict[str, int]]]
    # The functions that wrote each line that two threads shared.
    shared_lines: list[str]


class Row(NamedTuple):
    """A figure, and its targets where instructions are counted."""

    metric: str
    title: str
    # The least ratio of OFA's figure to daplt's
    faster: float = 0
    # The most for daplt's figure, and for its ratio to that of bare verbs
    most: float | None = None
    over_floor: float = 0
    # The figure is divided by this metric.
    per: str = ""


# The settings that count a provider's posts and polls alone. Each starts the names of its metrics.
LIBRARY = ("stub", "mlx5")
# Runs of one provider differ by a few percent.
NO_SLOWER = 0.98
ROWS = [
    Row("stub-write", "Stub: 8 B write and its dequeue", most=250),
    Row("stub-batch", "Stub: 32 posts, then 32 dequeues", most=7000),
    Row("stub-empty", "Stub: empty dequeue", most=85),
    Row("stub-message", "Stub: send, receive, both dequeues", 2),
    Row("stub-gather", "Stub: write of two segments, dequeued"),
    Row("stub-wait", "Stub: write, and a wait that is ready"),
    Row("mlx5-write", "libmlx5: 8 B write and its dequeue", 1.4, over_floor=1.6),
    Row("mlx5-batch", "libmlx5: 32 posts, then 32 dequeues"),
    Row("mlx5-message", "libmlx5: send, receive, both dequeues"),
    Row("mlx5-suppressed", "libmlx5: 8 writes, 7 of them suppressed"),
    Row("connect", "Connect", 1.5),
    Row("dtestcm-connect", "Connect, by dtestcm", 1.25),
    Row("create", "Create an EP"),
    Row("dtestcm-ep", "Create an EP, by dtestcm", 1.8),
    Row("ep", "Create and free an EP", 2),
    # The clock also counts the time that OFA's provider sleeps. "busy" is only the instructions.
    Row("busy-cycle", "A connection's whole life"),
    Row("busy-ia-first", "Open and close the first IA", NO_SLOWER),
    Row("busy-ia", "Open and close another IA", NO_SLOWER),
    Row("send-block", "8 B ping-pong, blocking", NO_SLOWER),
    Row("send-poll", "8 B ping-pong, polling", NO_SLOWER),
    Row("write-block", "8 B write, blocking", NO_SLOWER),
    Row("write-poll", "8 B write, polling", NO_SLOWER),
    Row("read-block", "8 B read, blocking", NO_SLOWER),
    Row("read-poll", "8 B read, polling", NO_SLOWER),
    Row("write-64k", "64 KiB write, 16 deep", NO_SLOWER),
    Row("read-64k", "64 KiB read, 16 deep", NO_SLOWER),
    Row("send-64k", "64 KiB send, 16 deep", NO_SLOWER),
    Row("send-rate", "64 B send, 64 deep", NO_SLOWER),
    Row("lmr-4k", "Create and free a 4 KiB LMR"),
    Row("lmr-64m", "Create and free a 64 MiB LMR"),
    Row("resident", "Resident bytes per connected EP", NO_SLOWER),
    *(Row(f"{step}-all", f"10,000 connections against 1,000: {step}", most=1.25,
          per=f"{step}-tenth") for step in ("connect", "message", "free")),
    Row("wait-calls", "Calls to the module per blocking wait", most=1),
    Row("wake-ups", "Wake-ups of an idle process", most=0),
    Row("shared-lines", "Locks and written lines that threads share", most=0),
]


def is_counted(setting: str) -> bool:
    return setting in LIBRARY or setting.endswith("instructions")


def rows_of(setting: str) -> list[Row]:
    """A wall clock has only the metrics that it can time."""
    kind = setting if setting in LIBRARY else None
    rows = [row for row in ROWS
            if next((one for one in LIBRARY if row.metric.startswith(one)), None) == kind]
    return rows if is_counted(setting) else [
        row._replace(metric=row.metric.removeprefix("busy-")) for row in rows
        if row.most is None and row.metric != "resident"]


def samples(run: Run, metric: str, provider: str) -> list[float]:
    return run["samples"].get(metric, {}).get(provider, [])


def figure(run: Run, row: Row, provider: str) -> float | None:
    values = samples(run, row.metric, provider)
    divisors = samples(run, row.per, provider) if row.per else [1]
    return median(values) / median(divisors) if values and divisors else None


def ratio(run: Run, row: Row) -> float | None:
    """How many times as fast as OFA's provider daplt is."""
    ours, theirs = figure(run, row, "daplt"), figure(run, row, "ofa")
    return theirs / ours if ours and theirs else None


def misses(run: Run, row: Row) -> list[str]:
    ours, floor, times = figure(run, row, "daplt"), figure(run, row, "verbs"), ratio(run, row)
    found = []
    if times and times < row.faster:
        found.append(f"{times:.3f} times as fast as OFA, not {row.faster}")
    if ours and row.most is not None and ours > row.most:
        found.append(f"{ours:.5g}, which is more than {row.most}")
    if ours and floor and row.over_floor and ours > row.over_floor * floor:
        found.append(f"{ours / floor:.3f} times bare verbs, not {row.over_floor}")
    return found


def faults(setting: str, run: Run, whole: bool) -> list[str]:
    """What makes a run, of all cases or of some, a failure."""
    if not run["complete"]:
        return ["the run ended badly; see its logs"]
    # dtestcm has races of its own, and OFA's provider too. Those runs are only repeated.
    found = [f"a run failed: {failure}" for failure in run["failures"]
             if not failure.startswith(("ofa ", "daplt dtestcm:"))]
    for row in rows_of(setting):
        if whole or row.metric in run["samples"]:
            needed = ["daplt", *["ofa"] * bool(row.faster), *["verbs"] * bool(row.over_floor)]
            found += [f"{row.title}: {provider} has no figure" for provider in needed
                      if figure(run, row, provider) is None]
        if is_counted(setting):
            found += [f"{row.title}: {miss}" for miss in misses(run, row)]
    return found
