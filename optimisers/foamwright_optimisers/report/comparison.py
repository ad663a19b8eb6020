"""One problem's runs, side by side, and the tables that compare them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from foamwright_optimisers.report.blocks import Cell, Table
from foamwright_optimisers.report.statistics import APPROXIMATE_FROM, friedman, holm, wilcoxon
from foamwright_optimisers.runs import Run
from foamwright_optimisers.space import Floats

ALPHA = 0.05


class Comparison:
    """The tests pair runs by seed, so only seeds that every method has finished are kept."""

    def __init__(self, runs: Sequence[Run]) -> None:
        by_label: dict[str, dict[int, Run]] = {}
        for run in runs:
            by_label.setdefault(run.label, {})[run.settings.seed] = run
        self.labels = list(by_label)
        self.seeds = sorted(set.intersection(*map(set, by_label.values())))
        self.by_label = {k: [each[seed] for seed in self.seeds] for k, each in by_label.items()}
        self.runs = [run for each in self.by_label.values() for run in each]
        self.problem, self.settings, self.sign = runs[0].problem, runs[0].settings, runs[0].sign
        self.unit = "solver runs" if self.settings.count == "runs" else "calls"

    def spending(self, budget: float) -> str:
        return f"{budget:,} {self.unit.removesuffix('s') if budget == 1 else self.unit}"

    @property
    def winner(self) -> Run:
        """The run with the best design."""
        return min(self.runs, key=lambda run: self.sign * float(run.best_at(np.inf)))

    def best_at(self, budgets: ArrayLike) -> Floats:
        """(seeds, methods) objectives, with a last axis if there are several budgets."""
        table = np.array([[r.best_at(budgets) for r in each] for each in self.by_label.values()])
        return table.swapaxes(0, 1)

    def headline(self) -> str:
        values = self.best_at(budget := self.settings.budget)
        if np.isinf(values).all():
            return "No run found a feasible design."
        mean_ranks = friedman(self.sign * values)[0]
        leaders = " and ".join(
            f"{self.labels[index]} (median {np.median(values[:, index]):.4g})"
            for index in np.flatnonzero(mean_ranks == mean_ranks.min())
        )
        return f"Best ranked after {self.spending(budget)}: {leaders}."

    def summary(self, budget: int) -> Table:
        values = self.best_at(budget)
        mean_ranks = friedman(self.sign * values)[0].tolist()
        seeds = "one seed" if len(self.seeds) == 1 else f"{len(self.seeds)} seeds"
        caption = f"Best value after {self.spending(budget)}, over {seeds}."
        if np.isinf(values).any():
            caption += " A run that has found nothing feasible counts as infinitely bad."
        return Table(
            f"summary-{budget}",
            caption,
            ["Method", "Min", "Mean", "Median", "Max", "Std", "Friedman rank"],
            [
                [label, *_described(column), rank]
                for label, column, rank in zip(self.labels, values.T, mean_ranks, strict=True)
            ],
        )

    def tests(self, budget: int) -> list[str | Table]:
        """Friedman's test, then the best-ranked method against each other one. As in the published
        protocol, random search takes no part in the second."""
        if len(self.labels) < 2 or len(self.seeds) < 2:
            return ["Rank tests need two or more methods, and two or more seeds."]
        values = self.sign * self.best_at(budget)
        text = f"Friedman's test, with seeds as blocks: p = {friedman(values)[1]:.3g}"
        labels = [k for k, runs in self.by_label.items() if runs[0].settings.method != "random"]
        if 2 <= len(labels) < len(self.labels):
            values = values[:, [self.labels.index(label) for label in labels]]
            text += f"; without random search, p = {friedman(values)[1]:.3g}"
        else:
            labels = self.labels
        control = int(friedman(values)[0].argmin())
        others = [index for index in range(len(labels)) if index != control]
        raw = [wilcoxon(values[:, control], values[:, index]) for index in others]
        rows: list[list[Cell]] = [
            [labels[index], p, adjusted, "yes" if adjusted < ALPHA else "no"]
            for index, p, adjusted in zip(others, raw, holm(raw).tolist(), strict=True)
        ]
        aside = " without random search" if len(labels) < len(self.labels) else ""
        caption = (
            f"{labels[control]}, the best ranked{aside}, against the others: two-sided Wilcoxon "
            f"signed-rank tests, exact below {APPROXIMATE_FROM} pairs, with Holm's correction."
        )
        if len(others) * 2.0 ** (1 - len(self.seeds)) >= ALPHA:
            caption += f" {len(self.seeds)} seeds are too few for any difference to be significant."
        header = ["Method", "p", "Adjusted p", f"Differs at {ALPHA}"]
        return [f"{text}.", Table(f"wilcoxon-{budget}", caption, header, rows)]

    def confirmations(self) -> list[Table]:
        """Nothing, unless winners were evaluated again at `reference`."""
        rows: list[list[Cell]] = []
        for label, runs in self.by_label.items():
            if checked := [run.confirmed for run in runs if run.confirmed]:
                values = [each.objective for each in checked if each.objective is not None]
                rows.append([label, *_described(np.array(values)), len(checked) - len(values)])
        header = ["Method", "Min", "Mean", "Median", "Max", "Std", "Infeasible"]
        caption = "Each run's best design, evaluated again at reference."
        return [Table("confirmed", caption, header, rows)] if rows else []

    def costs(self) -> Table:
        rows: list[list[Cell]] = []
        for label, runs in self.by_label.items():
            records = [record for run in runs for record in run.records]
            refused = sum(record.reason == "out_of_region" for record in records)
            failed = sum(not record.feasible for record in records) - refused
            solver_s = sum(record.cpu_s for record in records)
            own_s = sum(record.own_s for record in records)
            totals = len(records) - refused - failed, failed, refused, solver_s, own_s
            rows.append([label, *(total / len(runs) for total in totals)])
        header = ["Method", "Feasible", "Failed", "Out of region", "Solver CPU s", "Own CPU s"]
        return Table("costs", "The mean run's evaluations and time.", header, rows)

    def best_design(self) -> list[str | Table]:
        run = self.winner
        if (best := run.best) is None:
            return ["No run found a feasible design."]
        text = f"{run.label}, seed {run.settings.seed}: {run.verdict()}"
        rows: list[list[Cell]] = [[name, value] for name, value in run.named(best).items()]
        return [text, Table("best-design", "The best design.", ["Variable", "Value"], rows, 17)]

    def every_run(self, budgets: Sequence[int]) -> Table:
        rows: list[list[Cell]] = []
        for run in self.runs:
            confirmed = run.confirmed.objective if run.confirmed else None
            if run.confirmed and not run.confirmed.feasible:
                confirmed = self.sign * np.inf
            rows.append([run.label, run.settings.seed, *run.best_at(budgets).tolist(), confirmed])
        header = ["Method", "Seed", *(f"Best at {each}" for each in budgets), "At reference"]
        return Table("runs", "Every run.", header, rows, 6, keys=2)


def mean_and_spread(values: Floats) -> list[Cell]:
    """The mean and the sample standard deviation, or None for one that the values do not have."""
    has_spread = len(values) > 1 and np.isfinite(values).all()
    mean = float(values.mean()) if len(values) else None
    return [mean, float(values.std(ddof=1)) if has_spread else None]


def _described(values: Floats) -> list[Cell]:
    if not len(values):
        return [None] * 5
    mean, spread = mean_and_spread(values)
    return [float(values.min()), mean, float(np.median(values)), float(values.max()), spread]
