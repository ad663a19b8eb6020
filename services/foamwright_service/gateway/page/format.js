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

export function number(value, digits = 6) {
  if (typeof value !== "number") return value ?? "–";
  const rounded = Number(value.toPrecision(digits));
  const isExtreme = rounded && (Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e7);
  return isExtreme ? rounded.toExponential() : String(rounded);
}

export function output(value) {
  if (!Array.isArray(value)) return number(value);
  if (Array.isArray(value[0])) return `${value.length} × ${value[0].length} values`;
  return value.length > 4
    ? `${value.length} values`
    : value.map((each) => number(each, 4)).join(", ");
}

export const withUnit = (text, unit) => [text, unit && h("span.unit", ` ${unit}`)];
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
    return variable.options.findIndex((each) => each.toLowerCase() === value.trim().toLowerCase());
  }
  return variable.kind === "continuous" ? value : Math.floor(value + 0.5);
}

/** A described evaluation's design: the name, value, text and unit of each variable. */
export function designOf({ record, names, problem }) {
  return record.design.map((sent, index) => {
    const variable = problem?.variables[index];
    const value = variable ? canonical(variable, sent) : sent;
    return {
      name: names[index],
      value,
      text: variable?.options[value] ?? number(value),
      unit: variable?.unit,
    };
  });
}
