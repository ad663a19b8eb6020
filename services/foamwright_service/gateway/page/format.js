// Values as words.

import { h } from "./dom.js";

export const REASONS = [
  "converged",
  "out_of_region",
  "bad_mesh",
  "diverged",
  "not_converged",
  "timed_out",
];

export const words = (name) => name.replaceAll("_", " ");
export const count = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const linkTo = (id) => `#/evaluations/${encodeURIComponent(id)}`;

/** Whole digits are never rounded to zeros, which would read as exact. */
export function number(value, digits = 6) {
  if (typeof value !== "number") return value ?? "–";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 10 ** Math.max(7, digits)))
    return Number(value.toPrecision(digits)).toExponential();
  return String(Number(size < 10 ** digits ? value.toPrecision(digits) : value.toFixed(0)));
}

/** The digits that tell a variable's values apart, however narrow its range is beside its size. */
export function digitsOf({ lower, upper }) {
  const narrowness = Math.max(Math.abs(lower), Math.abs(upper)) / (upper - lower);
  return Math.min(17, 6 + Math.max(0, Math.floor(Math.log10(narrowness))));
}

export const withUnit = (text, unit) => [text, unit && h("span.unit", ` ${unit}`)];

const shapeOf = (value) => (Array.isArray(value) ? [value.length, ...shapeOf(value[0])] : []);

function listed(values) {
  if (!Array.isArray(values[0])) return values.map((each) => number(each)).join(", ");
  return values.map((row) => `[${listed(row)}]`).join("\n");
}

/** A number, a short list, or an array's shape that opens to show its values. */
export function output(value, unit) {
  if (!Array.isArray(value)) return withUnit(number(value), unit);
  const shape = shapeOf(value);
  if (shape.length === 1 && value.length <= 4) return withUnit(listed(value), unit);
  const summary = h("summary", withUnit(`${shape.join(" × ")} values`, unit));
  return h("details", summary, h("p.values", listed(value)));
}

export const seconds = (value) => (value == null ? "–" : `${value.toFixed(value < 100 ? 2 : 0)} s`);

/** The time, and the day unless it is today. */
export function moment(when) {
  const date = new Date(when);
  const isToday = date.toDateString() === new Date().toDateString();
  const time = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const rest = isToday ? { second: "2-digit" } : { day: "numeric", month: "short" };
  return h(
    "time",
    { datetime: date.toISOString(), title: date.toString() },
    date.toLocaleString([], { ...time, ...rest }),
  );
}

export function verdict(record) {
  const tones = { queued: "idle", running: "busy", failed: "bad", cancelled: "idle" };
  const tone = tones[record.state] ?? (record.feasible ? "good" : "warn");
  return h(`span.badge.${tone}`, words(record.reason ?? record.state));
}

/** A value as the solver sees it. A design may name an option, or hold an unrounded number. */
export function canonical(variable, value) {
  if (typeof value === "string") {
    const folded = (text) => text.toLowerCase().toUpperCase(); // as Python's casefold: ß is SS
    return variable.options.map(folded).indexOf(folded(value.trim()));
  }
  return variable.kind === "continuous" ? value : Math.floor(value + 0.5);
}

/** A described evaluation's design: the name, value, text and unit of each variable. */
export function designOf({ record, names, problem }) {
  return record.design.map((sent, index) => {
    const variable = problem?.variables[index];
    const value = variable ? canonical(variable, sent) : sent;
    const rounded = variable?.kind === "continuous" && number(value, digitsOf(variable));
    return {
      name: names[index],
      value,
      text: rounded || (variable?.options[value] ?? String(value)),
      unit: variable?.unit,
    };
  });
}
