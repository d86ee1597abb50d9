# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The ratios as an SVG chart: bars from 1, on a logarithmic scale."""

from math import log2

from results import COMPARISONS, Run, ratio

COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00"]
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32]
LEFT, TOP, OCTAVE, BAR, GAP = 200, 64, 80, 7, 9


def position(value: float) -> float:
    return round(LEFT + OCTAVE * log2(min(max(value, TICKS[0]), TICKS[-1]) / TICKS[0]), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(runs: dict[str, Run]) -> str:
    """Shows the first four settings, which are the instruction clock's if it was run."""
    shown = list(zip(runs.items(), COLOURS))
    row = max(len(shown), 2) * BAR + GAP
    bottom = TOP + row * len(COMPARISONS)
    width, height = position(TICKS[-1]) + 30, bottom + 28
    parts = [box(0, 0, width, height, "white"),
             text(10, 20, "How many times as fast as OFA's provider daplt is. "
                  "The black marks are the targets.")]
    for n, ((name, _), colour) in enumerate(shown):
        parts += [box(10 + 190 * n, 35, 10, 10, colour), text(25 + 190 * n, 44, name)]
    for tick in TICKS:
        parts += [box(position(tick), TOP - GAP, 1, bottom - TOP + GAP, "#ddd"),
                  text(position(tick), bottom + 16, f"{tick:g}x", "middle")]
    for index, one in enumerate(COMPARISONS):
        y = TOP + index * row
        parts.append(text(LEFT - 8, y + row // 2, one.title, "end"))
        for n, ((_, run), colour) in enumerate(shown):
            if value := ratio(run, one.metric):
                start, end = sorted([position(1), position(value)])
                parts.append(box(start, y + n * BAR, max(end - start, 1), BAR - 1, colour))
        if one.target:
            parts.append(box(position(one.target), y - 2, 1.5, row - GAP + 3, "black"))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                      'font-family="sans-serif" font-size="12">', *parts, "</svg>", ""])
