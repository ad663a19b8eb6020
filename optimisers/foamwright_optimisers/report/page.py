"""Sections as one HTML file that needs no other file, no script and no network."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

from foamwright_optimisers.report.blocks import Block, Picture, Plot, Row, Section, Table
from foamwright_optimisers.report.tables import shown

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, p, figcaption { overflow-wrap: anywhere }
h2 { border-bottom: 2px solid #1c2330; margin-top: 3rem }
figure { margin: 1.5rem 0; break-inside: avoid }
figcaption { color: #4a5568; margin-bottom: .4rem }
img { max-width: 100% }
.side { display: flex; flex-wrap: wrap; gap: 0 2rem; align-items: flex-start }
.side figure { flex: 1 1 20rem; min-width: 0; max-width: 29rem }
.rows { overflow: auto; max-height: 76rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #dde2ea }
th { position: sticky; top: 0; background: #f1f4f8 }
th:first-child, td:first-child { text-align: left }
nav a { margin-right: 1rem }
@media print { .rows { max-height: none } }
"""
#: A figure is drawn for print, where type is smaller than on a screen.
_PIXELS_PER_INCH = 136


def page(
    title: str, chapters: Mapping[str, Sequence[Section]], opening: Sequence[Block] = ()
) -> str:
    """`chapters` holds the sections of each problem, or under "" those of the only one.
    `opening` goes above them all."""
    links = (f'<a href="#p{i}">{escape(name)}</a>' for i, name in enumerate(chapters))
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n<h1>{escape(title)}</h1>",
        *map(_block, opening),
        f"<nav>{' '.join(links)}</nav>" if len(chapters) > 1 else "",
    ]
    for index, (name, sections) in enumerate(chapters.items()):
        heading = "h3" if name else "h2"
        if name:
            parts.append(f'<h2 id="p{index}">{escape(name)}</h2>')
        for section in sections:
            parts.append(f"<{heading}>{escape(section.title)}</{heading}>")
            parts += map(_block, section.blocks)
    return "\n".join([*parts, "</html>\n"])


def _block(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Row):
        return f'<div class="side">{"".join(map(_block, block.figures))}</div>'
    body = _table(block) if isinstance(block, Table) else _image(block)
    return f"<figure><figcaption>{escape(block.caption)}</figcaption>\n{body}</figure>"


def _table(table: Table) -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in table.header)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in shown(table))
    body = "\n".join(f"<tr>{row}</tr>" for row in [head, *rows])
    return f'<div class="rows" tabindex="0"><table>{body}</table></div>'


def _image(block: Plot | Picture) -> str:
    if isinstance(block, Picture):
        source = _data_url("png", block.png)
        return f'<img alt="{escape(block.caption)}" src="{source}">'
    source = _data_url("svg+xml", block.svg)
    width = round(block.figure.get_figwidth() * _PIXELS_PER_INCH)
    return f'<img alt="{escape(block.caption)}" width="{width}" src="{source}">'


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
