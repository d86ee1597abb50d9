# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads what the kernel and the suites printed, and decides what passed."""

import re
from dataclasses import dataclass, field

KERNEL_FAULT = re.compile(
    r"^(\[[ \d.]+\] )?("
    r".*\bBUG[: ]|WARNING:|Oops|UBSAN:|Kernel panic|general protection fault|"
    r"INFO: (task .* blocked|trying to register)|(rcu: )?INFO: .*stall|"
    r"kmemleak: (\d+ new|Cannot (?!allocate a scan area)|Found|Trying)|"
    r"refcount_t:|list_(add|del) corruption|"
    r"unregister_netdevice: waiting)")
# A case that provokes a driver's known fault names the function that will warn of it.
ANNOUNCED = re.compile(r"rig: a known fault warns in (\w+)$")
SUMMARY = re.compile(
    r"(\d+) passed, (\d+) failed(?:, (\d+) skipped)?(?:, (\d+) failed as expected)?")


@dataclass
class Results:
    """The names of cases, with the reason for those that were skipped or failed as expected."""

    passed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    xfailed: list[str] = field(default_factory=list)

    def counts(self) -> tuple[int, int, int, int]:
        return len(self.passed), len(self.failed), len(self.skipped), len(self.xfailed)

    def __str__(self) -> str:
        passed, failed, skipped, xfailed = self.counts()
        return (f"{passed} passed, {failed} failed" + f", {skipped} skipped" * bool(skipped) +
                f", {xfailed} failed as expected" * bool(xfailed))

    def add(self, other: "Results", prefix: str = "") -> None:
        self.passed += [prefix + name for name in other.passed]
        self.failed += [prefix + name for name in other.failed]
        self.skipped += [prefix + name for name in other.skipped]
        self.xfailed += [prefix + name for name in other.xfailed]


def kernel_faults(log: str) -> list[str]:
    faults, known = [], set()
    for line in log.splitlines():
        if announced := ANNOUNCED.search(line):
            known.add(announced[1])
        warner = re.search(r"WARNING: .* (\w+)\+0x", line)
        if KERNEL_FAULT.match(line) and not (warner and warner[1] in known):
            faults.append(line.strip())
    return faults


def suite_results(output: str, status: int | None) -> Results:
    """A suite must end with a summary that agrees with its result lines and its status."""
    results, summary = Results(), None
    lists = {"ok": results.passed, "FAIL": results.failed, "skip": results.skipped,
             "xfail": results.xfailed}
    for line in output.splitlines():
        word, _, rest = line.partition(" ")
        if word in lists:
            lists[word].append(rest)
            summary = None
        elif match := SUMMARY.fullmatch(line):
            summary = tuple(int(count or 0) for count in match.groups())
    if status is None or summary is None:
        results.failed.append("(the suite did not finish)")
    elif summary != results.counts():
        results.failed.append("(the summary disagrees with the results)")
    elif not any(summary):
        results.failed.append("(the suite ran no case)")
    elif status and not results.failed:
        results.failed.append(f"(exit status {status})")
    return results
