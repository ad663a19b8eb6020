"""The changes, each of one choice, by which the race goes from one recipe to the next."""

from dataclasses import dataclass

from foamwright_service.tuning.numerics import (
    PRESSURE_SOLVERS,
    TRANSPORT_SOLVERS,
    Numerics,
    has_optional_functions,
)
from foamwright_service.tuning.survey import Survey

_RUNGS = {
    "velocity": (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98),
    "turbulence": (0.5, 0.7, 0.9, 0.97, 0.995),
    "energy": (0.7, 0.8, 0.9, 0.97, 1.0),
    "pressure": (0.3, 0.7, 1.0),
    "density": (0.03, 0.1, 0.3, 1.0),
}


@dataclass(frozen=True)
class Move:
    """Sets a choice to `value`, or takes a relaxation factor one rung up or down."""

    name: str
    value: str | bool | None = None
    step: int = 0
    may_turn: bool = False  # if it fails, the other direction is tried

    def turned(self) -> "Move":
        return Move(self.name, step=-self.step)

    def applied(self, numerics: Numerics, survey: Survey) -> Numerics:
        """At the end of its ladder, it changes nothing."""
        if not self.step:
            return numerics.changed(self.name, self.value)
        now = getattr(numerics, self.name) or survey.own_factor(self.name) or 1.0
        further = [rung for rung in _RUNGS[self.name] if (rung - now) * self.step > 0]
        if not further:
            return numerics
        return numerics.changed(self.name, min(further, key=lambda rung: abs(rung - now)))


def moves_for(survey: Survey) -> list[Move]:
    """Those that usually gain most come first."""
    ladders = {
        "velocity": survey.velocities,
        "turbulence": survey.others,
        "energy": survey.energies,
        "density": survey.has_density,
    }
    moves = []
    if has_optional_functions(survey):
        moves.append(Move("only_read_functions", True))
    present = [name for name, has in ladders.items() if has]
    present.sort(key=lambda name: survey.own_factor(name) or 1.0)  # the most timid holds it back
    moves += [Move(name, step=1, may_turn=True) for name in present]
    moves += [Move("transport_solver", name) for name in TRANSPORT_SOLVERS]
    if survey.has_correctors:
        moves.append(Move("without_correctors", True))
    if survey.pressures:
        moves += [Move("pressure_solver", name) for name in PRESSURE_SOLVERS]
        moves.append(Move("pressure", step=-1))
    if survey.velocities:  # The linear solvers may have changed how long a step it can take.
        moves.append(Move("velocity", step=1))
    if survey.may_renumber:
        moves.append(Move("renumber", True))
    return moves
