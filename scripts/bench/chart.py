"""Draws the wall times against the peers as an SVG bar chart."""

COLOURS = ["#1f6feb", "#8c959f", "#c4ccd4"]
LABELS, BARS, BAR = 100, 460, 16


def draw(seconds: dict[str, dict[str, float]]) -> str:
    """`seconds` has each engine's time for each workload."""
    longest = max(time for engines in seconds.values() for time in engines.values())
    parts, top = ['<text x="10" y="20" font-weight="bold">Wall seconds; shorter is better</text>'], 36
    for workload, engines in seconds.items():
        parts.append(f'<text x="10" y="{top + 28}">{workload}</text>')
        for colour, (engine, time) in zip(COLOURS, engines.items(), strict=True):
            width = round(BARS * time / longest)
            parts.append(f'<rect x="{LABELS}" y="{top}" width="{width}" height="{BAR - 2}" fill="{colour}"/>')
            parts.append(f'<text x="{LABELS + width + 6}" y="{top + 11}">{engine} {time:.2f}</text>')
            top += BAR
        top += BAR // 2
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{top}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
