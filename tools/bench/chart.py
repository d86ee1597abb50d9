# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The ratios as an SVG chart: bars from 1, on a logarithmic scale."""

from math import log2

from results import LIBRARY, Row, Run, ratio, rows_of

COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00"]
LIBRARY_COLOUR = "#009e73"
TICKS = [0.25, 0.5, 1, 2, 4, 8]
LEFT, TOP, OCTAVE, BAR, GAP = 250, 64, 110, 7, 9


def position(value: float) -> float:
    return round(LEFT + OCTAVE * log2(min(max(value, TICKS[0]), TICKS[-1]) / TICKS[0]), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(runs: dict[str, Run]) -> str:
    """Shows the library's settings and the next four, which count instructions if any does."""
    colours = dict(zip((name for name in runs if name not in LIBRARY), COLOURS))
    bars: dict[str, tuple[Row, list[tuple[float, str]]]] = {}
    for name in [*(name for name in LIBRARY if name in runs), *colours]:
        for one in rows_of(name):
            if (value := ratio(runs[name], one)) and one.most != 0:
                bars.setdefault(one.title, (one, []))[1].append(
                    (value, colours.get(name, LIBRARY_COLOUR)))
    bottom = TOP + sum(max(len(values), 2) * BAR + GAP for _, values in bars.values())
    width, height = position(TICKS[-1]) + 30, bottom + 28
    parts = [box(0, 0, width, height, "white"),
             text(10, 20, "How many times as fast as OFA's provider daplt is. "
                  "The black marks are the targets.")]
    for n, (name, colour) in enumerate(colours.items()):
        parts += [box(10 + 190 * n, 35, 10, 10, colour), text(25 + 190 * n, 44, name)]
    for tick in TICKS:
        parts += [box(position(tick), TOP - GAP, 1, bottom - TOP + GAP, "#ddd"),
                  text(position(tick), bottom + 16, f"{tick:g}x", "middle")]
    y = TOP
    for one, values in bars.values():
        span = max(len(values), 2) * BAR
        thickness = span // len(values)
        parts.append(text(LEFT - 8, y + span // 2 + 4, one.title, "end"))
        for n, (value, colour) in enumerate(values):
            start, end = sorted([position(1), position(value)])
            parts.append(box(start, y + n * thickness, max(end - start, 1), thickness - 1, colour))
        if one.faster:
            parts.append(box(position(one.faster), y - 2, 1.5, span + 3, "black"))
        y += span + GAP
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                      'font-family="sans-serif" font-size="12">', *parts, "</svg>", ""])
