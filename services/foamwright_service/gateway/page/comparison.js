// Tables that set two designs side by side. Each of a `pair` is `{ record, problem }`.

import { entriesOf } from "./design.js";
import { card, facts, h } from "./dom.js";
import { labelled, output, signed } from "./format.js";
import { margin, outputsByPoint } from "./results.js";

/** Pairs up two lists of entries by name, as [name, a, b]. Either entry may be undefined. */
function matched(lists) {
  const [a, b] = lists.map((entries) => new Map(entries.map((each) => [each.name, each])));
  return [...new Set([...a.keys(), ...b.keys()])].map((name) => [name, a.get(name), b.get(name)]);
}

function change(a, b) {
  if (typeof a !== "number" || typeof b !== "number") return "";
  if (a === b) return h("span.muted", "same");
  return [signed(b - a), a !== 0 && h("span.unit", ` ${signed((100 * (b - a)) / Math.abs(a))}%`)];
}

function objectivesOf({ record, problem }) {
  const isAlone = record.objectives.length === 1;
  return record.objectives.map((value, index) => ({
    name: isAlone ? "Objective" : `Objective: ${problem.objectives[index].expression}`,
    value,
  }));
}

const marginsOf = ({ record }) =>
  Object.entries(record.margins).map(([name, value]) => ({ name, value }));

function costsOf({ record }) {
  const costs = [
    { name: "Iterations", value: record.iterations },
    { name: "CPU", unit: "s", value: record.cpu_s && Number(record.cpu_s.toFixed(2)) },
  ];
  return costs.filter((each) => each.value);
}

export function resultsTable(pair, labels) {
  const valueRow = ([name, a, b]) => [
    labelled(name, (a ?? b).unit),
    output(a?.value),
    output(b?.value),
    change(a?.value, b?.value),
  ];
  const marginRow = ([name, ...both]) => [
    name,
    ...both.map((each) => (each ? margin(each.value) : "–")),
    "",
  ];
  const outputs = pair.map(({ record, problem }) => outputsByPoint(record, problem));
  const rows = [
    ...matched(pair.map(objectivesOf)).map(valueRow),
    ...matched(pair.map(marginsOf)).map(marginRow),
    ...matched(outputs).map(valueRow),
    ...matched(pair.map(costsOf)).map(valueRow),
  ];
  return h("div.scrolls.compared", facts(rows, ["", ...labels, "Change"]));
}

export function designsCard(pair, labels) {
  const variables = matched(pair.map(({ record, problem }) => entriesOf(problem, record.design)));
  function row([name, a, b]) {
    const shown = a?.text === b?.text ? "value" : "text"; // all the digits, if need be
    return [labelled(name, (a ?? b).unit), a?.[shown] ?? "–", b?.[shown] ?? "–"];
  }
  const rows = variables.filter(([, a, b]) => a?.value !== b?.value).map(row);
  const count = h("span.muted", `${rows.length} of ${variables.length} values differ`);
  return card(
    "Design",
    count,
    rows.length > 0 && h("div.tall.compared", facts(rows, ["", ...labels])),
  );
}
