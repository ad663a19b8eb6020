// Where designs fail: the share that failed, along each of the variables that tell most.

import { digitsOf } from "../../design.js";
import { card, h } from "../../dom.js";
import { count, isFailure, number, percent } from "../../format.js";

const BINS = 8;
const MOST_VARIABLES = 6;

/** How many designs were `tried` and `failed` in each part of a variable's range, or each option. */
function binsOf({ kind, lower, upper, options }, index, rows) {
  const width = upper - lower + (kind === "continuous" ? 0 : 1);
  const length = kind === "continuous" ? BINS : options.length || Math.min(BINS, width);
  const bins = Array.from({ length }, () => ({ tried: 0, failed: 0 }));
  for (const { design, reason } of rows) {
    const place = Math.floor((length * (design[index] - lower)) / width) || 0;
    const bin = bins[Math.min(length - 1, place)];
    bin.tried += 1;
    if (isFailure(reason)) bin.failed += 1;
  }
  return bins;
}

/** Pearson's χ², up to a factor that all variables share, for each of its degrees of freedom. */
function contrast(bins, overall) {
  const used = bins.filter((bin) => bin.tried > 0);
  const terms = used.map(({ tried, failed }) => tried * (failed / tried - overall) ** 2);
  return terms.reduce((sum, term) => sum + term) / Math.max(1, used.length - 1);
}

function strip({ variable, bins }) {
  function cell({ tried, failed }) {
    if (!tried) return h("i.untried", { title: "Not tried" });
    const background = `color-mix(in srgb, #d9641e ${percent(failed / tried)}, var(--line))`;
    return h("i", { title: `${count(failed)} of ${count(tried)} failed`, style: { background } });
  }
  const { name, lower, upper, options } = variable;
  const ends = options.length
    ? options.map((option) => h("span.clipped", { title: option }, option))
    : [lower, upper].map((bound) => h("span", number(bound, digitsOf(variable))));
  return h(
    "div.strip",
    h("span.clipped", { title: name }, name),
    h("div.cells", bins.map(cell)),
    h("div.ends", ends),
  );
}

export function failuresCard(variables, rows) {
  const tried = rows.filter((row) => row.design && row.reason !== "out_of_region");
  const failed = tried.filter((row) => isFailure(row.reason)).length;
  if (!failed) return null;
  const ranked = variables
    .map((variable, index) => ({ variable, bins: binsOf(variable, index, tried) }))
    .map((each) => ({ ...each, contrast: contrast(each.bins, failed / tried.length) }))
    .sort((a, b) => b.contrast - a.contrast);
  return card(
    "Where designs fail",
    h("span.muted", `${count(failed)} of ${count(tried.length)}`),
    ranked.slice(0, MOST_VARIABLES).map(strip),
    h(
      "p.hint",
      "The deeper the orange, the more of them failed. The most telling variable is first.",
    ),
  );
}
