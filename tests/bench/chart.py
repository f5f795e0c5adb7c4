"""Draws each operation's cost on both runtimes as an SVG, on a logarithmic scale."""

import math
from xml.sax.saxutils import escape

LEFT, WIDTH, ROW, TOP = 270, 480, 24, 52
STOCK, AQUILA = "#b5651d", "#1f6fb2"
UNITS = ["ns", "µs", "ms", "s"]


def draw(rows):
    """Each row is a name, stock's nanoseconds and Aquila's."""
    costs = [cost for _, *pair in rows for cost in pair]
    low, high = math.floor(math.log10(min(costs))), math.ceil(math.log10(max(costs)))
    bottom = TOP + ROW * len(rows)

    def x_of(nanoseconds):
        return round(LEFT + WIDTH * (math.log10(nanoseconds) - low) / (high - low))

    def text(x, y, words, anchor="start"):
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    def dot(x, y, colour):
        return f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 70}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, 22, "Host cost of one operation, on a virtual GPU"),
        dot(LEFT + 150, 18, AQUILA), text(LEFT + 160, 22, "Aquila"),
        dot(LEFT + 230, 18, STOCK), text(LEFT + 240, 22, "Stock HIP"),
    ]
    for power in range(low, high + 1):
        x = x_of(10**power)
        parts.append(f'<path d="M{x} {TOP - 14}V{bottom - 6}" stroke="#ddd"/>')
        parts.append(text(x, bottom + 10, f"{10 ** (power % 3)} {UNITS[power // 3]}", "middle"))
    for index, (name, theirs, ours) in enumerate(rows):
        y = TOP + ROW * index
        parts += [
            text(LEFT - 10, y + 4, name, "end"),
            f'<path d="M{x_of(ours)} {y}H{x_of(theirs)}" stroke="#999" stroke-width="2"/>',
            dot(x_of(theirs), y, STOCK), dot(x_of(ours), y, AQUILA),
            text(x_of(max(theirs, ours)) + 10, y + 4, f"{theirs / ours:,.0f}×"),
        ]
    return "\n".join([*parts, "</svg>\n"])
