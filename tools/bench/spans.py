# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads what counter.c recorded, and says whose code each address is."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

KERNEL_SPACE = 1 << 63
OWN = ("daplt", "libdaplt.so.2")
LOCKS = re.compile(r"mutex_|_raw_(spin|read|write)_|(down|up)(_read|_write|$)")


@dataclass
class Span:
    blocks: Counter[int] = field(default_factory=Counter)
    entries: Counter[int] = field(default_factory=Counter)
    accesses: list[tuple[int, ...]] = field(default_factory=list)


def read_spans(path: Path) -> Iterator[Span]:
    span = Span()
    with open(path, encoding="utf-8") as file:
        for line in file:
            kind, *words = line.split()
            numbers = tuple(int(word, 16) for word in words)
            if kind == "block":
                span.blocks[numbers[0]] += numbers[1]
                span.entries[numbers[0]] += numbers[2]
            elif kind == "access":
                span.accesses.append(numbers)
            else:
                yield span
                span = Span()


class Symbols:
    """The kernel's functions, from a copy of /proc/kallsyms."""

    def __init__(self, path: Path) -> None:
        rows = (line.split() for line in path.read_text().splitlines())
        self.table = sorted((int(row[0], 16), row[3].strip("[]") if row[3:] else "kernel", row[2])
                            for row in rows if row[1] in "tTwW")
        self.starts = [row[0] for row in self.table]

    def find(self, address: int) -> tuple[str, str]:
        return self.table[bisect_right(self.starts, address) - 1][1:]

    def calls(self, span: Span, function: str) -> int:
        [start] = (start for start, _, name in self.table if name == function)
        return span.entries[start]


class Places:
    """Adds a process's libraries. Without address randomisation, both ends have the same map."""

    def __init__(self, symbols: Symbols, maps: Path) -> None:
        self.symbols = symbols
        rows = (line.split() for line in maps.read_text().splitlines())
        self.files = [(range(*(int(end, 16) for end in row[0].split("-"))), Path(row[5]).name)
                      for row in rows if row[5:] and "x" in row[1]]

    def find(self, address: int) -> tuple[str, str]:
        """The module or library, and the function if it is the kernel's."""
        if address >= KERNEL_SPACE:
            return self.symbols.find(address)
        return next((name for extent, name in self.files if address in extent), "user"), ""

    def profile(self, span: Span) -> Counter[tuple[str, str]]:
        result: Counter[tuple[str, str]] = Counter()
        for address, instructions in span.blocks.items():
            result[self.find(address)] += instructions
        return result

    def own_lines(self, span: Span) -> dict[int, set[tuple[str, bool]]]:
        """The lines that daplt's code used, and the locks that it took: where, and if written."""
        result: dict[int, set[tuple[str, bool]]] = {}
        for line, address, caller, callee, written in span.accesses:
            owner, function = self.find(address)
            if owner == "kernel" and LOCKS.match(function) and self.find(callee)[1] == function:
                owner, function = self.find(caller)
            if owner in OWN:
                result.setdefault(line, set()).add((function or owner, bool(written)))
        return result

    def shared_lines(self, first: Span, second: Span) -> list[str]:
        """For each line that daplt used in both spans and wrote in either, who wrote it."""
        ours, theirs = self.own_lines(first), self.own_lines(second)
        if not all(any(written for uses in lines.values() for _, written in uses)
                   for lines in (ours, theirs)):
            raise ValueError("none of daplt's stores was recorded")
        writers = ({where for where, written in ours[line] | theirs[line] if written}
                   for line in ours.keys() & theirs.keys())
        return sorted(" ".join(sorted(names)) for names in writers if names)
