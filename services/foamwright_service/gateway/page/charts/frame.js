// Scales, and the frame of a chart. Labels are HTML, so they stay the same size at any width.

import { h, svg } from "../dom.js";
import { number, percent } from "../format.js";

const STEPS = 4;

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((each) => each * power >= rough);
}

/**
 * A scale that covers `values` in round steps: `at(value)` runs from 0 to 1, and `ticks` are
 * [label, place]. It is logarithmic where the values span a hundredfold, unless they are `counts`.
 */
export function scaleOf(values, { counts = false } = {}) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const isLog = least > 0 && most > 100 * least && !counts;
  const scaled = isLog ? Math.log10 : (value) => value;
  const spread = Math.max(scaled(most) - scaled(least), 1e-4 * Math.abs(scaled(most))) || 1;
  const rough = roundStep(spread / STEPS);
  const step = isLog || counts ? Math.ceil(rough) : rough;
  const first = Math.floor(scaled(least) / step);
  const steps = Math.max(1, Math.ceil(scaled(most) / step) - first);
  function tick(_, index) {
    const value = (first + index) * step;
    return [number(isLog ? 10 ** value : value), index / steps];
  }
  return {
    at: (value) => (scaled(value) / step - first) / steps,
    ticks: Array.from({ length: steps + 1 }, tick),
  };
}

/** `yTicks` and `xTicks` are [label, place from 0 to 1]. `marks` go inside the plot. */
export function chart({ description, yTicks, xTicks, yTitle, xTitle }, ...marks) {
  const yTick = ([label, place]) =>
    h("div.tick", { style: { bottom: percent(place) } }, h("span", label));
  const xTick = ([label, place]) =>
    h("span", { style: { left: percent(place), translate: percent(-place) } }, label);
  const widest = Math.max(4, ...yTicks.map(([label]) => label.length));
  return h(
    "div.chart",
    { role: "img", "aria-label": description },
    yTitle && h("p.y-title", yTitle),
    h(
      "div",
      { style: { marginLeft: `calc(${widest}ch + 12px)` } },
      h("div.plot", yTicks.map(yTick), marks),
      h("div.x-ticks", xTicks.map(xTick)),
      xTitle && h("p.x-title", xTitle),
    ),
  );
}

const drawing = (kind, d) =>
  svg(
    "svg",
    { viewBox: "0 0 1000 1000", preserveAspectRatio: "none" },
    svg("path", { class: kind, d }),
  );
const across = (x) => (1000 * x).toFixed(1);
const down = (y) => (1000 * (1 - y)).toFixed(1);

/** A dot at each [x, y] that lies in the plot. They are one path, so that thousands are quick. */
export function cloud(kind, places) {
  const inside = places.filter((place) => place.every((share) => share >= 0 && share <= 1));
  return drawing(`cloud ${kind}`, inside.map(([x, y]) => `M${across(x)} ${down(y)}h.01`).join(""));
}

/** A line that holds each [x, y] until the next, and the last until `end`. */
export function steps(places, end) {
  const [x, y] = places[0];
  const rest = places.map(([x, y]) => `H${across(x)}V${down(y)}`).join("");
  return drawing("steps", `M${across(x)} ${down(y)}${rest}H${across(end)}`);
}

export function dot(selector, [x, y], attributes) {
  return h(selector, {
    tabindex: -1,
    ...attributes,
    style: { left: percent(x), bottom: percent(y) },
  });
}

/** `entries` are [kind, label], or false to leave one out. */
export function legend(...entries) {
  const entry = ([kind, label]) => h("span", h(`i.key.${kind}`), label);
  return h("p.legend", entries.filter(Boolean).map(entry));
}
