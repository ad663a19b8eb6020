// A design's values: as numbers, by name, and as text.

import { h } from "./dom.js";
import { number, withUnit } from "./format.js";

/** The digits that tell a variable's values apart, however narrow its range is beside its size. */
export function digitsOf({ lower, upper }) {
  const narrowness = Math.max(Math.abs(lower), Math.abs(upper)) / (upper - lower);
  return Math.min(17, 6 + Math.max(0, Math.floor(Math.log10(narrowness))));
}

/** A value as the solver sees it. A design may name an option, or hold an unrounded number. */
function numberOf(variable, value) {
  if (typeof value === "string") {
    const folded = (text) => text.toLowerCase().toUpperCase(); // as Python's casefold: ß is SS
    return variable.options.map(folded).indexOf(folded(value.trim()));
  }
  return variable.kind === "continuous" ? value : Math.floor(value + 0.5);
}

export const numbered = ({ variables }, design) =>
  variables.map((variable, index) => numberOf(variable, design[index]));

/** With each option as its name, which keeps its meaning if the options are reordered. */
export const named = ({ variables }, design) =>
  numbered({ variables }, design).map((value, index) => variables[index].options[value] ?? value);

/** The name, value, text and unit of each variable. Of an old problem, only names may be known. */
export function entriesOf(problem, design) {
  return problem.variables.map((variable, index) => {
    const { name, kind, unit } = variable;
    const [value] = kind ? named({ variables: [variable] }, [design[index]]) : [design[index]];
    const text = kind === "continuous" ? number(value, digitsOf(variable)) : String(value);
    return { name, value, text, unit };
  });
}

export function designList(problem, design) {
  const entry = ({ name, text, unit }) => h("div", h("dt", name), h("dd", withUnit(text, unit)));
  return h("dl.design", entriesOf(problem, design).map(entry));
}

/** A design of `problem` as one of the `present` problem, or null if it cannot be one. */
export function carriedOver(problem, design, present) {
  const values = entriesOf(problem, design).map((entry) => entry.value);
  const namesOf = ({ variables }) => JSON.stringify(variables.map((each) => each.name));
  if (!present || namesOf(present) !== namesOf(problem)) return null;
  const isLost = (value, index) =>
    typeof value === "string" && numberOf(present.variables[index], value) < 0;
  return values.some(isLost) ? null : numbered(present, values);
}
