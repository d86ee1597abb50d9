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
    metric: str
    title: str
    target: float


COMPARISONS = [
    Comparison("connect", "Connect (dtestcm)", 1.4),
    Comparison("ep-create", "EP create (dtestcm)", 1.3),
    Comparison("cycle", "Whole connection cycle", 1.5),
    Comparison("ia", "IA open and close", 10),
    Comparison("send-block", "8 B ping-pong, blocking", 1),
    Comparison("send-poll", "8 B ping-pong, polling", 1),
    Comparison("write-block", "8 B write, blocking", 1),
    Comparison("write-poll", "8 B write, polling", 1),
    Comparison("read-block", "8 B read, blocking", 1),
    Comparison("read-poll", "8 B read, polling", 1),
    Comparison("write-64k", "64 KiB write, 16 deep", 1),
    Comparison("read-64k", "64 KiB read, 16 deep", 1),
    Comparison("send-64k", "64 KiB send, 16 deep", 1),
    Comparison("send-rate", "64 B send, 64 deep", 1),
    Comparison("lmr-4k", "4 KiB LMR create and free", 1),
    Comparison("lmr-64m", "64 MiB LMR create and free", 1),
]
# The clock also counts the time that OFA's provider sleeps. These count only instructions.
WITHOUT_IDLING = [
    Comparison("busy-cycle", "The cycle, without idle time", 1.5),
    Comparison("busy-ia", "IA open and close, without idle time", 10),
]


class Limit(NamedTuple):
    """The metric, divided by a number or by another metric, is to be at most the limit."""

    title: str
    metric: str
    divisor: int | str
    limit: float


def memory_limits(depth: int) -> list[Limit]:
    """Two queues of that depth, and one 16-byte segment for each receive."""
    limit = 2048 + depth * (2 * 128 + 16)
    return [Limit(f"Bytes per connected EP, queues of {depth}", f"hold-{depth}", 1, limit),
            Limit("The same, as kmalloc rounds them up", f"hold-{depth}-rounded", 1, limit)]


# A round trip is four posts and their completions; a streamed message is two.
LIMITS = [
    Limit("Own instructions per post and blocking wait: write", "own-write-block", 1, 600),
    Limit("The same: read", "own-read-block", 1, 600),
    Limit("The same: ping-pong", "own-send-block", 4, 600),
    Limit("The same: 64 deep", "own-send-rate", 2, 600),
    Limit("Connect, 10,000 against 1,000 connections", "connect-all", "connect-tenth", 1.25),
    Limit("Message, 10,000 against 1,000 connections", "message-all", "message-tenth", 1.25),
    *memory_limits(1), *memory_limits(16), *memory_limits(100),
    Limit("Wake-ups of an idle process", "wake-ups", 1, 0),
    Limit("Own instructions per idle second", "own-idle", 1, 0),
    Limit("Locks and written lines that two threads share", "shared-lines", 1, 0),
]


def samples(run: Run, metric: str, provider: str) -> list[float]:
    return run["samples"].get(metric, {}).get(provider, [])


def ratio(run: Run, metric: str) -> float | None:
    """How many times as fast as OFA's provider daplt is."""
    ours, theirs = samples(run, metric, "daplt"), samples(run, metric, "ofa")
    return median(theirs) / median(ours) if ours and theirs else None


def level(run: Run, limit: Limit) -> float | None:
    values = samples(run, limit.metric, "daplt")
    divisors = samples(run, limit.divisor, "daplt") if isinstance(limit.divisor, str) \
        else [limit.divisor]
    return median(values) / median(divisors) if values and divisors else None


def faults(name: str, run: Run, whole: bool) -> list[str]:
    """What makes a run, of all cases or of some, a failure. A missed target does not."""
    if not run["complete"]:
        return ["the run ended badly; see its logs"]
    wanted = [one.metric for one in COMPARISONS if whole or samples(run, one.metric, "ofa")]
    if whole and name.startswith("rxe") and name.endswith("instructions"):
        wanted += [one.metric for one in LIMITS]
    found = [f"daplt has no figure for {metric}" for metric in wanted
             if not samples(run, metric, "daplt")]
    if not any(samples(run, one.metric, "ofa") for one in COMPARISONS):
        found.append("OFA's provider has no figure at all")
    return found
