// Small charts. Their labels are HTML, so they stay the same size at any width.

import { h, svg } from "./dom.js";
import { count, linkTo, moment, number, words } from "./format.js";

const percent = (share) => `${100 * share}%`;

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((each) => each * power >= rough);
}

/** `ticks` are [label, height from 0 to 1], and `ends` label the left and the right. */
function chart(description, ticks, ends, marks) {
  const tick = ([label, height]) =>
    h("div.tick", { style: { bottom: percent(height) } }, h("span", label));
  const widest = Math.max(6, ...ticks.map(([label]) => label.length));
  return h(
    "div.chart",
    { role: "img", "aria-label": description, style: { marginLeft: `calc(${widest}ch + 12px)` } },
    h("div.plot", ticks.map(tick), marks),
    h(
      "div.ends",
      ends.map((each) => h("span", each)),
    ),
  );
}

export function columns(counts, ends, description) {
  const step = Math.ceil(roundStep(Math.max(...counts, 1) / 4));
  const steps = Math.max(2, Math.ceil(Math.max(...counts) / step));
  const ticks = Array.from({ length: steps + 1 }, (_, i) => [count(i * step), i / steps]);
  const column = (n) => h("i", { title: count(n), style: { height: percent(n / (steps * step)) } });
  return chart(description, ticks, ends, h("div.columns", counts.map(column)));
}

/** The best objective by time. The scale is logarithmic where it has fallen a hundredfold. */
export function staircase(improvements, now) {
  const values = improvements.map((each) => each.objective);
  const isLog = Math.min(...values) > 0 && Math.max(...values) > 100 * Math.min(...values);
  const scaled = isLog ? values.map(Math.log10) : values;
  const [least, most] = [Math.min(...scaled), Math.max(...scaled)];
  const spread = Math.max(most - least, 1e-4 * Math.abs(most)) || 1;
  const step = isLog ? Math.ceil(spread / 4) : roundStep(spread / 4);
  const low = Math.floor(least / step);
  const steps = Math.max(1, Math.ceil(most / step) - low);
  const label = (value) => number(isLog ? 10 ** value : value);
  const ticks = Array.from({ length: steps + 1 }, (_, i) => [label((low + i) * step), i / steps]);

  // A long idle time since would squeeze the search against the left edge.
  const [start, last] = [improvements[0].finished_at, improvements.at(-1).finished_at];
  const end = Math.max(Math.min(now, last + (last - start) / 4), start + 1, last);
  const places = improvements.map((each, i) => [
    (each.finished_at - start) / (end - start),
    (scaled[i] / step - low) / steps,
  ]);
  const path = `M0 ${1 - places[0][1]}${places.map(([x, y]) => `H${x}V${1 - y}`).join("")}H1`;
  const dot = ([x, y], i) =>
    h("a.dot", {
      href: linkTo(improvements[i].id),
      title: number(values[i]),
      tabindex: -1,
      style: { left: percent(x), bottom: percent(y) },
    });
  return chart(
    `The best objective went from ${number(values[0])} to ${number(values.at(-1))}.`,
    ticks,
    [moment(1000 * start), moment(1000 * end)],
    [
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, svg("path", { d: path })),
      places.map(dot),
    ],
  );
}

/** A bar for each verdict, which leads to its evaluations. */
export function shares(reasons) {
  const most = Math.max(...Object.values(reasons));
  const bar = ([reason, n]) => {
    const tone = reason === "converged" ? "good" : "warn";
    return h(
      "a.share",
      { href: `#/evaluations?reason=${reason}` },
      h("span", words(reason)),
      h("span.meter", h(`i.${tone}`, { style: { width: percent(n / most) } })),
      h("span.numeric", count(n)),
    );
  };
  return Object.entries(reasons)
    .sort((a, b) => b[1] - a[1])
    .map(bar);
}
