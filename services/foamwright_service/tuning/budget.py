"""Shares out tuning's CPU between the race, the learning and the check."""

from foamwright_service.tuning.setting import Setting

PAYS_AFTER = 26  # designs: tuning spends no more than it expects to have saved by then
CHECKS = 2
# As multiples of one solve to convergence with the case's own settings.
_CHECK_FROM_REST = 0.7
_CHECK_CARRIED_ON = 0.3
_SECOND_CHECK = 0.25
_AMPLE = 8


class Budget:
    def __init__(self, setting: Setting) -> None:
        self._trials = setting.trials
        self._usual_cpu_s = setting.usual.cpu_s
        # A residualControl that is met very early leaves the outputs far from their values.
        self._own_cpu_s = max(setting.own.plain_cpu_s, setting.own.cpu_s / 2)
        self.points = max(1, len(setting.trials.fidelity.points))
        self.fast_cpu_s = setting.own.cpu_s / 6  # of one solve, until more is known
        self.has_checked = False  # a second check needs no new solves of the case as it is

    @property
    def checks_from_rest(self) -> bool:
        """On a short budget, the case's own settings only carry the fast recipe's solve on."""
        most_cpu_s = min(self._trials.cpu_s_granted, PAYS_AFTER * self.points * self._own_cpu_s)
        return most_cpu_s > _AMPLE * self._usual_cpu_s

    @property
    def spare_cpu_s(self) -> float:
        """What the race and the learning may still spend, with the check's share set aside."""
        # A young model is slow, and going by its cost would end the learning that speeds it up.
        fast_cpu_s = min(self.fast_cpu_s, self._own_cpu_s / 4)
        saved = PAYS_AFTER * self.points * (self._own_cpu_s - fast_cpu_s)
        left = min(saved - self._trials.spent_cpu_s, self._trials.cpu_s_left)
        return left - self._check_in_solves() * self._usual_cpu_s

    def _check_in_solves(self) -> float:
        if self.has_checked:
            return _SECOND_CHECK
        return CHECKS * _CHECK_FROM_REST if self.checks_from_rest else _CHECK_CARRIED_ON
