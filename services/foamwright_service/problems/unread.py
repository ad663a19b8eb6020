"""Case files that look as if they mattered, but that no step reads.

A case that was once run by hand keeps its mesh and its 0 folder, so it still solves.
"""

import re
from collections.abc import Sequence

from foamwright_service.problems.layout import ORIGINAL
from foamwright_service.problems.spec import PREPARATIONS, Step
from foamwright_service.problems.template import CaseTemplate

# OpenFOAM's own programs, whose inputs we know. A script, or a foam… utility, may read anything.
_KNOWN_PROGRAM = re.compile(r"(?!foam)[a-z]+[A-Z]\w*")


def why(file: str, template: CaseTemplate, steps: Sequence[Step]) -> str | None:
    """The cause and the remedy, if the values that go into `file` certainly get lost."""
    programs = [step.run.split()[0] for step in steps]
    is_named = file in template.included or any(file in step.run for step in steps)
    if is_named or not all(map(_KNOWN_PROGRAM.fullmatch, programs)):
        return None
    original = ORIGINAL.match(file)
    if original:
        plain = original[1]
        if template.fields[file] <= template.fields.get(plain + file[original.end() :], set()):
            return None
        return f"the case also has {plain}, which is read instead. Delete {plain}, or change it."
    command = PREPARATIONS.get(file.removeprefix("system/"))
    if command and command.split()[0] not in programs:
        return f'no step reads this file. Add "{command}" to `steps`, before the solver.'
    return None
