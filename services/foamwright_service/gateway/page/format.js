// Values as words.

import { h } from "./dom.js";

export const REASONS = [
  "converged",
  "unmet_constraint",
  "out_of_region",
  "bad_mesh",
  "diverged",
  "not_converged",
  "timed_out",
];

/** Whether the mesher or the solver could not cope with a design. */
export const isFailure = (reason) =>
  !["converged", "unmet_constraint", "out_of_region"].includes(reason);

export const words = (name) => name.replaceAll("_", " ");
export const count = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${100 * share}%`;
export const goal = ({ expression, sense }) => `${expression}, to ${sense}`;

/** Whole digits are never rounded to zeros, which would read as exact. */
export function number(value, digits = 6) {
  if (typeof value !== "number") return value ?? "–";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 10 ** Math.max(7, digits)))
    return Number(value.toPrecision(digits)).toExponential();
  return String(Number(size < 10 ** digits ? value.toPrecision(digits) : value.toFixed(0)));
}

export const signed = (value, digits = 3) => `${value > 0 ? "+" : ""}${number(value, digits)}`;

export const withUnit = (text, unit) => [text, unit && h("span.unit", ` ${unit}`)];

// A long name may be broken after an underscore, or before the name of an operating point.
const breakable = (name) => name.split(/(?<=_)|(?=\[)/).flatMap((part) => [part, h("wbr")]);

export const labelled = (name, unit) => withUnit(breakable(name), unit && `(${unit})`);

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

/** Roughly, as "45 s", "12 min", "3.5 h" or "2.1 days". */
export function duration(inSeconds) {
  if (inSeconds < 90) return `${Math.round(inSeconds)} s`;
  if (inSeconds < 90 * 60) return `${Math.round(inSeconds / 60)} min`;
  if (inSeconds < 48 * 3600) return `${number(inSeconds / 3600, 2)} h`;
  return `${number(inSeconds / 86400, 2)} days`;
}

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

const STATE_TONES = { queued: "idle", running: "busy", failed: "bad", cancelled: "idle" };
const REASON_TONES = { converged: "good", unmet_constraint: "unmet" };

export const toneOf = (reason) => REASON_TONES[reason] ?? "warn";

/** An evaluation's reason, or its state until it has one. */
export function verdict({ state, reason }) {
  return h(`span.badge.${STATE_TONES[state] ?? toneOf(reason)}`, words(reason ?? state));
}

export function searchState({ state, activity }) {
  const text = state === "cancelled" ? "stopped" : (activity ?? state);
  return h(`span.badge.${STATE_TONES[state] ?? "good"}`, text);
}
