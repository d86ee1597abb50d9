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


class Comparison(NamedTuple):
    """The target, if there is one, is the least ratio on the instruction clock."""

    metric: str
    title: str
    target: float | None = None


TRANSFER = 0.98
COMPARISONS = [
    Comparison("connect", "Connect (dtestcm)", 1.25),
    Comparison("ep-create", "EP create (dtestcm)", 1.8),
    Comparison("cycle", "Whole connection cycle"),
    Comparison("ia", "IA open and close"),
    Comparison("send-block", "8 B ping-pong, blocking", TRANSFER),
    Comparison("send-poll", "8 B ping-pong, polling", TRANSFER),
    Comparison("write-block", "8 B write, blocking", TRANSFER),
    Comparison("write-poll", "8 B write, polling", TRANSFER),
    Comparison("read-block", "8 B read, blocking", TRANSFER),
    Comparison("read-poll", "8 B read, polling", TRANSFER),
    Comparison("write-64k", "64 KiB write, 16 deep", TRANSFER),
    Comparison("read-64k", "64 KiB read, 16 deep", TRANSFER),
    Comparison("send-64k", "64 KiB send, 16 deep", TRANSFER),
    Comparison("send-rate", "64 B send, 64 deep", TRANSFER),
    Comparison("lmr-4k", "4 KiB LMR create and free"),
    Comparison("lmr-64m", "64 MiB LMR create and free"),
]
# The clock also counts the time that OFA's provider sleeps. These count only instructions.
WITHOUT_IDLING = [
    Comparison("busy-cycle", "The cycle, without idle time"),
    Comparison("busy-ia", "IA open and close, without idle time"),
]


class Level(NamedTuple):
    """A figure of daplt alone: the metric, divided by a number or by another metric."""

    title: str
    metric: str
    divisor: int | str = 1


# A round trip is four posts and their completions; a streamed message is two.
LEVELS = [
    Level("Own instructions per post and blocking wait: write", "own-write-block"),
    Level("The same: read", "own-read-block"),
    Level("The same: ping-pong", "own-send-block", 4),
    Level("The same: 64 deep", "own-send-rate", 2),
    Level("Connect, 10,000 against 1,000 connections", "connect-all", "connect-tenth"),
    Level("Message, 10,000 against 1,000 connections", "message-all", "message-tenth"),
    Level("Module's bytes per connected EP", "hold"),
    Level("The same, as kmalloc rounds them up", "hold-rounded"),
    *(Level(f"Heap bytes per connected EP, queues of {depth}", f"heap-{depth}")
      for depth in (1, 16, 100)),
    Level("Wake-ups of an idle process", "wake-ups"),
    Level("Own instructions per idle second", "own-idle"),
    Level("Locks and written lines that two threads share", "shared-lines"),
]


def samples(run: Run, metric: str, provider: str) -> list[float]:
    return run["samples"].get(metric, {}).get(provider, [])


def ratio(run: Run, metric: str) -> float | None:
    """How many times as fast as OFA's provider daplt is."""
    ours, theirs = samples(run, metric, "daplt"), samples(run, metric, "ofa")
    return median(theirs) / median(ours) if ours and theirs else None


def level(run: Run, one: Level) -> float | None:
    values = samples(run, one.metric, "daplt")
    divisors = samples(run, one.divisor, "daplt") if isinstance(one.divisor, str) else [one.divisor]
    return median(values) / median(divisors) if values and divisors else None


def faults(name: str, run: Run, whole: bool) -> list[str]:
    """What makes a run, of all cases or of some, a failure. A missed target does not."""
    if not run["complete"]:
        return ["the run ended badly; see its logs"]
    wanted = [one.metric for one in COMPARISONS if whole or samples(run, one.metric, "ofa")]
    if whole and name.startswith("rxe") and name.endswith("instructions"):
        wanted += [one.metric for one in LEVELS]
    found = [f"daplt has no figure for {metric}" for metric in wanted
             if not samples(run, metric, "daplt")]
    if not any(samples(run, one.metric, "ofa") for one in COMPARISONS):
        found.append("OFA's provider has no figure at all")
    return found
