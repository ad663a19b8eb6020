// Which limits bind, and which variables matter.

import { bar } from "../../charts/bars.js";
import { card, facts, h } from "../../dom.js";
import { counted, number, signed } from "../../format.js";

// As in the report, a limit binds if its margin is within this share of the range that was met.
const BINDING_SHARE = 0.01;
const MOST_VARIABLES = 8;
const LEAST_SHARE = 0.005;
const TRENDS = { 1: " ↑", "-1": " ↓" };

const percentage = (share) => `${Math.round(100 * share)}%`;

function standing(margin, margins) {
  if (margin < 0) return h("span.badge.unmet", "broken");
  const sorted = margins.toSorted((a, b) => a - b);
  const quantile = (share) => sorted[Math.floor(share * (sorted.length - 1))];
  const binds = margin <= BINDING_SHARE * (quantile(0.95) - quantile(0.05));
  return binds ? h("span.badge.warn", "binds") : h("span.badge.good", "holds");
}

export function limitsCard({ subject_to: limits }, solved, chosen) {
  if (!limits.length || !chosen || !solved.length) return null;
  function row(limit, index) {
    const margins = solved.map((each) => each.margins[index]);
    const broken = margins.filter((each) => each < 0).length / margins.length;
    const margin = chosen.margins[limit];
    return [limit, signed(margin, 4), standing(margin, margins), percentage(broken)];
  }
  const table = facts(limits.map(row), ["", "Margin", "", "Broken by"]);
  const hint =
    "The margin is the chosen design's. Easing a limit that binds may give a better one.";
  return card("Which limits bind", null, h("div.scrolls", table), h("p.hint", hint));
}

function sharesOf({ name, r2, trust, shares, trends }) {
  const ranked = Object.entries(shares).sort((a, b) => b[1] - a[1]);
  const barOf = ([label, share]) =>
    bar({ label, share, figure: percentage(share) + (TRENDS[trends[label]] ?? "") });
  const fit = ranked.length ? `a ${trust} fit, R² ${number(r2, 2)}` : "the designs do not yet tell";
  return h(
    "div",
    h("div.bar", h("h3", name), h("span.unit", fit)),
    ranked
      .filter(([, share]) => share >= LEAST_SHARE)
      .slice(0, MOST_VARIABLES)
      .map(barOf),
  );
}

export function sensitivitiesCard(sensitivities) {
  const title = "Which variables matter";
  if (!sensitivities) return card(title, null, h("p.empty", "This needs more designs."));
  const source = h("span.muted", `from ${counted(sensitivities.evaluations, "design")}`);
  const hint =
    "Each variable's share of the variation. With ↑, the value rises as the variable does.";
  const body = h("div.stack.tall", sensitivities.outputs.map(sharesOf));
  return card(title, source, body, h("p.hint", hint));
}
