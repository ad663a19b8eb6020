"""Checks a request against its problem. It may be slow, so use `Service.in_problem_thread`."""

import functools
import os
import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from foamwright.model import Result
from foamwright_service.catalogue import Catalogue
from foamwright_service.errors import ProblemError
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.schemas import EvaluationRequest, Problems
from foamwright_service.problems import rescoring, snapshot
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.scoring import Solution
from foamwright_service.store.submissions import Design, Submission
from foamwright_service.worker.protocol import CODE_VERSION


class Intake:
    def __init__(self, folders: Iterable[Path]) -> None:
        self.catalogue = Catalogue(folders)

    def problem(self, name: str) -> Problem:
        try:
            return self.catalogue.get(name)
        except KeyError:
            names = ", ".join(self.catalogue.names())
            hints = self.catalogue.unnamed() or ["--problems FOLDER adds a problem of your own."]
            detail = f"There is no problem {reprlib.repr(name)}. Choose from: {names}. "
            detail += " ".join(hints)
            raise Refusal(404, "unknown_problem", detail) from None

    def descriptions(self) -> Problems:
        """One problem's mistake does not hide the others."""
        problems = []
        broken = {}
        for name in self.catalogue.names():
            try:
                problems.append(self.problem(name).description)
            except (ProblemError, Refusal) as error:
                broken[name] = str(error)
        return Problems(problems=problems, broken=broken)

    def admissible(self, name: str, designs: list[list[Any]]) -> list[bool]:
        problem = self.problem(name)
        return list(problem.admissible(problem.canonical(designs)).tolist())

    def submission(self, request: EvaluationRequest, batch: str | None) -> Submission:
        problem = self.problem(request.problem)
        fidelity = request.fidelity or "standard"
        if fidelity not in problem.fidelities:
            names = ", ".join(problem.fidelities)
            detail = f"{problem.name} has no fidelity {fidelity}. Choose from: {names}."
            raise Refusal(422, "invalid_request", detail, field="fidelity")
        table = problem.canonical(request.designs)
        keys = [problem.key(row, fidelity, request.timeout_s) for row in table]
        columns = zip(request.designs, table.tolist(), keys, problem.refusals(table), strict=True)
        return Submission(
            batch=batch or os.urandom(16).hex(),
            digest=request.digest(),
            problem=problem.name,
            fingerprint=problem.fingerprint,
            revision=problem.revision,
            code_version=CODE_VERSION,
            variables=problem.variables.names,
            designs=[Design(*each) for each in columns],
            fidelity=fidelity,
            timeout_s=request.timeout_s,
            tag=request.tag,
            fresh=request.fresh,
            stored_only=request.stored_only,
            search=request.search,
            rescore=functools.partial(_rescore, problem, fidelity),
            description=problem.description,
        )

    def snapshot(self, fingerprint: str) -> Path | None:
        """A cache that was emptied is filled again, if the problem has not changed since."""
        if not snapshot.find(fingerprint):
            self.descriptions()
        return snapshot.find(fingerprint)


def _rescore(problem: Problem, fidelity: str, design: Design, stored: Any) -> Result | None:
    values = problem.variables.numbered(design.canonical)
    return rescoring.rescored(problem.fidelities[fidelity], values, Solution(**stored))
