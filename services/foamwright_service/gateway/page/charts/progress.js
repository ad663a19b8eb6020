// The best objective so far: by the clock, or by the budget that a search has spent.

import { linkTo } from "../address.js";
import { moment, number } from "../format.js";
import { chart, cloud, dot, legend, scaleOf, steps } from "./frame.js";

const MOST_DOTS = 300;

/** `improvements` have `id`, `objective` and a `place` in the plot. The line runs on to `end`. */
function staircase(improvements, end) {
  const link = ({ id, objective, place }) =>
    dot("a.dot", place, { href: linkTo(id), title: number(objective) });
  const places = improvements.map((each) => each.place);
  return [steps(places, end), improvements.slice(-MOST_DOTS).map(link)];
}

function summary(improvements) {
  const [first, last] = [improvements[0], improvements.at(-1)].map((each) =>
    number(each.objective),
  );
  return `The best objective went from ${first} to ${last}.`;
}

export function bestByTime(improvements, now) {
  const y = scaleOf(improvements.map((each) => each.objective));
  const start = improvements[0].finished_at;
  const last = improvements.at(-1).finished_at;
  // A long idle time since would squeeze the search against the left edge.
  const end = Math.max(Math.min(now, last + (last - start) / 4), start + 1, last);
  const placed = improvements.map((each) => ({
    ...each,
    place: [(each.finished_at - start) / (end - start), y.at(each.objective)],
  }));
  const xTicks = [start, end].map((time, place) => [moment(1000 * time), place]);
  return chart({ description: summary(placed), yTicks: y.ticks, xTicks }, staircase(placed, 1));
}

/** `solved` are a search's rows that have objectives. The worse half may lie off the scale. */
export function bestBySpending(solved, { budget, spent, objectives: [objective], baseline }) {
  const sign = objective.sense === "maximise" ? -1 : 1;
  const valueOf = (row) => row.objectives[0];
  const feasible = solved.filter((row) => row.reason === "converged");
  const unmet = solved.filter((row) => row.reason !== "converged");
  const improving = [];
  for (const row of feasible) {
    if (!improving.length || sign * valueOf(row) < sign * valueOf(improving.at(-1)))
      improving.push(row);
  }
  const ranked = solved.map(valueOf).sort((a, b) => sign * (a - b));
  const usual = ranked.slice(0, Math.ceil(ranked.length / 2));
  const base = baseline?.objectives.slice(0, 1) ?? [];
  const y = scaleOf([...usual, ...improving.map(valueOf), ...base]);
  const x = scaleOf([0, budget, spent], { counts: true });
  const placeOf = (row) => [x.at(row.spent), y.at(valueOf(row))];
  const improvements = improving.map((row) => ({
    id: row.id,
    objective: valueOf(row),
    place: placeOf(row),
  }));
  const description = improving.length ? summary(improvements) : "No design is feasible yet.";
  return [
    chart(
      {
        description,
        yTicks: y.ticks,
        xTicks: x.ticks,
        yTitle: objective.expression,
        xTitle: "budget spent",
      },
      cloud("unmet", unmet.map(placeOf)),
      cloud("idle", feasible.map(placeOf)),
      base.map((value) => dot("i.level", [0, y.at(value)])),
      improving.length > 0 && staircase(improvements, x.at(spent)),
    ),
    legend(
      ["busy", "best so far"],
      ["idle", "feasible"],
      unmet.length > 0 && ["unmet", "breaks a limit"],
      base.length > 0 && ["level", "baseline"],
    ),
  ];
}
