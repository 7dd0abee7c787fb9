"""Draw docs/images/speed.svg from the bold ratios of the first table in docs/performance.md."""

import re
from html import escape
from math import log10
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
ROW = re.compile(r"^\| (.+?) \| (.+?) \| .+? \| \*\*([\d.]+)x\*\*", re.MULTILINE)
WIDTH, LEFT, DECADE, STEP = 900, 390, 180, 38


def main():
    rows = ROW.findall((DOCS / "performance.md").read_text(encoding="utf-8").replace("`", ""))
    bottom = 36 + STEP * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" '
        'font-family="system-ui, sans-serif" font-size="14" fill="#1f2430">',
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
        f'<text x="{LEFT}" y="22" font-weight="600">Times as fast as the peer (log scale)</text>',
    ]
    for power in range(3):
        x = LEFT + power * DECADE
        parts.append(f'<path d="M{x} 32V{bottom}" stroke="#d9dde5"/>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{10**power}x</text>')
    for number, (name, peer, ratio) in enumerate(rows):
        y, length = 40 + STEP * number, max(log10(float(ratio)), 0) * DECADE
        label = f'<text x="{LEFT - 12}" text-anchor="end"'
        parts += [
            f'{label} y="{y + 10}">{escape(name)}</text>',
            f'{label} y="{y + 25}" font-size="12" fill="#687083">{escape(peer)}</text>',
            f'<rect x="{LEFT}" y="{y + 2}" width="{length:.0f}" height="22" fill="#3566e8"/>',
            f'<text x="{LEFT + length + 8:.0f}" y="{y + 18}" font-weight="600">{ratio}x</text>',
        ]
    (DOCS / "images" / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
