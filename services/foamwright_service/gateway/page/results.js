// An evaluation's outputs and margins, with the values of each operating point named.

import { card, facts, h } from "./dom.js";
import { labelled, output, signed } from "./format.js";

/** The name, value, unit and description of each output, and whether it has a value per point. */
function outputsOf(record, problem) {
  return Object.entries(record.outputs).map(([name, value]) => {
    const declared = problem.outputs?.find((each) => each.name === name);
    const isByPoint = Array.isArray(value) && value.length === problem.points?.length;
    return { ...declared, name, value, isByPoint };
  });
}

/** As `outputsOf`, but with an entry such as `drag[cruise]` for each operating point. */
export function outputsByPoint(record, problem) {
  return outputsOf(record, problem).flatMap((each) => {
    if (!each.isByPoint) return each;
    const at = (point, index) => ({
      ...each,
      name: `${each.name}[${point}]`,
      value: each.value[index],
    });
    return problem.points.map(at);
  });
}

export function margin(value) {
  const badge = value >= 0 ? h("span.badge.good", "holds") : h("span.badge.unmet", "broken");
  return h("span.margin", signed(value, 4), " ", badge);
}

export const marginRows = (record) =>
  Object.entries(record.margins).map(([limit, value]) => [limit, margin(value)]);

export function limitsCard(record) {
  const rows = marginRows(record);
  return rows.length > 0 && card("Limits", h("span.muted", "margin"), facts(rows));
}

export function outputsCard(record, problem) {
  const rows = outputsOf(record, problem)
    .filter((each) => !each.isByPoint)
    .map(({ name, value, unit, description }) => [
      h("span", { title: description }, name),
      output(value, unit),
    ]);
  return rows.length > 0 && card("Outputs", null, facts(rows));
}

export function pointsCard(record, problem) {
  const outputs = outputsOf(record, problem).filter((each) => each.isByPoint);
  if (!outputs.length) return null;
  const row = (point, index) => [point, ...outputs.map(({ value }) => output(value[index]))];
  const headings = ["", ...outputs.map(({ name, unit }) => labelled(name, unit))];
  const table = facts(problem.points.map(row), headings);
  return card("Operating points", null, h("div.scrolls", table));
}
