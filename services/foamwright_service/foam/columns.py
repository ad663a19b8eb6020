"""Names the numbers in a row of a function object's table.

A row is flattened to its words. A column is then an array of places among those words, which has
the shape of the column's value: () for a number, and (3,) for a vector.
"""

import re

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]

_NO_BRACKETS = str.maketrans("()", "  ")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_COMPONENT = re.compile(r"(.+)_(?:[xyz]{1,2}|[0-8])")
# The OpenFOAM Foundation's forces.dat has cells such as forces(pressure viscous), a vector each.
_LOADS = re.compile(r"(force|moment)s?\((\w+(?: \w+)*)\)")


def words(row: str) -> list[str]:
    return row.translate(_NO_BRACKETS).split()


def cells(row: str) -> list[Places]:
    """The places of each cell: a word, a vector, or a list of vectors."""
    open_lists: list[list[Places]] = [[]]
    count = 0
    for token in _TOKEN.findall(row):
        if token == "(":
            open_lists.append([])
        elif token == ")":
            closed = np.array(open_lists.pop(), np.intp)
            open_lists[-1].append(closed)
        else:
            open_lists[-1].append(np.array(count))
            count += 1
    return open_lists[0]


def whole(row_cells: list[Places]) -> Places:
    """A row of vectors is an array of them. Any other row is flat."""
    flat = np.concatenate([cell.ravel() for cell in row_cells])
    widths = {cell.shape[-1:] for cell in row_cells}
    if len(widths) > 1 or widths == {()} or flat.shape in widths:
        return flat
    return flat.reshape(-1, *widths.pop())


def headings(header: str, count: int) -> list[str]:
    """Tabs part the headings if they give `count` of them. In force.dat, spaces do so too."""
    by_tabs = [heading.strip() for heading in header.split("\t") if heading.strip()]
    if len(by_tabs) == count:
        return by_tabs
    found: list[str] = []
    for word in header.split():
        if found and found[-1].count("(") > found[-1].count(")"):
            found[-1] += f" {word}"
        else:
            found.append(word)
    return found


def by_name(names: list[str], row_cells: list[Places]) -> dict[str, list[Places]]:
    """Each column, as the parts whose sum it is. Only the Foundation's totals have several.

    `total_x`, `total_y` and `total_z` also give the vector `total`.
    """
    named: dict[str, list[Places]] = {}
    for name, cell in zip(names, row_cells, strict=False):
        loads = _LOADS.fullmatch(name)
        if loads and cell.ndim == 2:
            named |= _loads(loads[1], loads[2].split(), cell)
        elif name.startswith("("):  # such as (total_x total_y total_z), up to v2106
            for part, place in zip(words(name), cell.flat, strict=False):
                named[part] = [np.array(place)]
        else:
            named[name] = [cell]
    vectors: dict[str, list[Places]] = {}
    for name, parts in named.items():
        component = _COMPONENT.fullmatch(name)
        if component and component[1] not in named and parts[0].ndim == 0:
            vectors.setdefault(component[1], []).append(parts[0])
    return named | {name: [np.array(each)] for name, each in vectors.items() if len(each) > 1}


def _loads(kind: str, causes: list[str], cell: Places) -> dict[str, list[Places]]:
    """Named as in force.dat, with `moment_` before the names of the moments."""
    prefix = "moment_" if kind == "moment" else ""
    vectors = {"total": list(cell)}
    vectors |= {cause: [vector] for cause, vector in zip(causes, cell, strict=False)}
    named = {}
    for name, parts in vectors.items():
        named[prefix + name] = parts
        for index, axis in enumerate("xyz"):
            named[f"{prefix}{name}_{axis}"] = [part[index] for part in parts]
    return named
