"""A first `problem.toml` for an existing case, which runs as it stands."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

from foamwright_service.casekit import dictionary
from foamwright_service.errors import ProblemError
from foamwright_service.problems.spec import NUMBER, PREPARATIONS, Step

_UNIFORM_VECTOR = re.compile(rf"uniform \( ?({NUMBER}) ({NUMBER}) ({NUMBER}) ?\)")
_COLUMNS = {"forceCoeffs": ["Cd", "Cl"], "forces": ["total_x", "total_y"]}
_AVERAGE = '''"+functions/average" = """{{
    type volFieldValue; libs (fieldFunctionObjects); log false; writeFields false;
    regionType all; operation volAverage; fields ({field});
}}"""'''


def draft(case: Path, name: str, case_from_problem: str) -> str:
    """`case_from_problem` is the path by which the problem's folder reaches the case."""
    control = _text(case, "system/controlDict")
    if not (solver := dictionary.lookup(control, "application")):
        raise ProblemError(
            "no `application` found. Give the folder that holds 0, constant and system, with a "
            "controlDict that names its solver.",
            str(case / "system/controlDict"),
        )
    variable, derived, file, path, value = _variable(case)
    outputs = dict(_existing_outputs(control))
    entries = {file: [f"{_quoted(path)} = {_quoted(value)}"]}
    if not outputs:
        field = next((f for f in ("p", "p_rgh", "D", "T") if _text(case, f"0/{f}")), "U")
        outputs = {f"mean_{field}": '{ function = "average" }'}
        entries.setdefault("system/controlDict", []).append(_AVERAGE.format(field=field))
    steps = [*map(_quoted, _preparations(case)), _quoted(solver)]
    if Step.model_validate(solver).role != "solve":
        steps[-1] = f'{{ run = {steps[-1]}, role = "solve" }}'
    lines = [
        "# A draft that runs as it stands. Change the variable and the objective to the ones",
        "# that you care about, then try it with `foamwright check`.",
        f"name = {_quoted(name)}",
        f"case = {_quoted(case_from_problem)}",
        f"steps = [{', '.join(steps)}]",
        "",
        "[variables]",
        variable,
        '# baffles = { kind = "integer", lower = 0, upper = 4 }',
        '# model = { options = ["kEpsilon", "realizableKE"] }',
        *(["", "[derived]", derived] if derived else []),
        "",
        "# Each line replaces one entry in a copy of the case. A leading + adds an entry.",
    ]
    for file, changes in entries.items():
        lines += [f"[entries.{_quoted(file)}]", *changes, ""]
    lines += ["[outputs]", *(f"{key} = {source}" for key, source in outputs.items())]
    lines += ["", "[objective]", f'minimise = "mean({next(iter(outputs))})"', "", "[convergence]"]
    if is_steady(_text(case, "system/fvSchemes")):
        lines += ["# Stop once the objective has varied by under 0.1% over 50 iterations."]
        lines += ["tolerance = 1e-3", "window = 50"]
    else:
        lines += ["transient = true"]
    lines += ["", "[limits]", "cpu_s = 3600", ""]
    return "\n".join(lines)


def is_steady(schemes: str) -> bool:
    """From the text of fvSchemes."""
    return dictionary.lookup(schemes, "ddtSchemes/default") in ("steadyState", "localEuler")


def _preparations(case: Path) -> list[str]:
    """A mesh that is there is used as it is."""
    has_mesh = any(case.glob("constant/polyMesh*/owner*"))
    wanted = [d for d in PREPARATIONS if not has_mesh or d in ("topoSetDict", "setFieldsDict")]
    return [PREPARATIONS[each] for each in wanted if (case / "system" / each).is_file()]


def _variable(case: Path) -> tuple[str, str, str, str, str]:
    """Its declaration, a derived value or nothing, and the file, entry and text that it sets."""
    text = _text(case, "0/U")
    boundary = dictionary.entries(text).get("boundaryField")
    patches = dictionary.entries(text, boundary) if boundary and boundary.is_block else {}
    paths = [
        f"boundaryField/{patch}/value"
        for patch in patches
        if dictionary.lookup(text, f"boundaryField/{patch}/type") == "fixedValue"
    ]
    for path in [*paths, *(["internalField"] if "$internalField" in text else [])]:
        if vector := _UNIFORM_VECTOR.fullmatch(dictionary.lookup(text, path) or ""):
            parts = [float(part) for part in vector.groups()]
            if speed := math.hypot(*parts):
                direction = ", ".join(f"{part / speed:.8g}" for part in parts)
                derived = f'velocity = "speed * [{direction}]"'
                return _around("speed", speed, "m/s"), derived, "0/U", path, "uniform {{velocity}}"
    file = "constant/transportProperties"
    for path in ("nu", "DT", "water/nu"):
        given = dictionary.lookup(_text(case, file), path) or ""
        if (number := re.search(rf"(?<![\w.]){NUMBER}$", given)) and float(number[0]) > 0:
            key = path.replace("/", "_")
            return _around(key, float(number[0]), "m²/s"), "", file, path, f"{{{{{key}}}}}"
    placeholder = "x = { lower = 0, upper = 1 }  # put {{x}} where it belongs"
    return placeholder, "", "system/controlDict", "+x", "{{x}}"


def _around(name: str, value: float, unit: str) -> str:
    return f'{name} = {{ lower = {0.8 * value:.6g}, upper = {1.2 * value:.6g}, unit = "{unit}" }}'


def _existing_outputs(control: str) -> Iterator[tuple[str, str]]:
    """From the function objects that write one row in every iteration."""
    functions = dictionary.entries(control).get("functions")
    for name in dictionary.entries(control, functions) if functions and functions.is_block else {}:
        kind, when, interval = (
            dictionary.lookup(control, f"functions/{name}/{key}")
            for key in ("type", "writeControl", "writeInterval")
        )
        if when not in (None, "timeStep") or interval not in (None, "1"):
            continue
        key = re.sub(r"\W", "_", name, flags=re.ASCII)
        source = f"function = {_quoted(name)}" + (', file = "force.dat"' * (kind == "forces"))
        for column in _COLUMNS.get(kind or "", []):
            yield f"{key}_{column}", f'{{ {source}, column = "{column}" }}'
        if kind in ("surfaceFieldValue", "volFieldValue"):
            yield key, f"{{ {source} }}"


def _text(case: Path, name: str) -> str:
    paths = [case / name, case / name.replace("0/", "0.orig/"), case / f"{name}.orig"]
    return next((path.read_text("latin-1") for path in paths if path.is_file()), "")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
