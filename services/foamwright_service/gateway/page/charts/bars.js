// Columns and bars.

import { addressOf } from "../address.js";
import { h } from "../dom.js";
import { count, percent, toneOf, words } from "../format.js";
import { chart, scaleOf } from "./frame.js";

/** `ends` label the left and the right. */
export function columns(counts, ends, description) {
  const scale = scaleOf([0, 2, ...counts], { counts: true });
  const column = (n) => h("i", { title: count(n), style: { height: percent(scale.at(n)) } });
  const xTicks = ends.map((label, place) => [label, place]);
  return chart({ description, yTicks: scale.ticks, xTicks }, h("div.columns", counts.map(column)));
}

export const meter = (share, tone = "busy") =>
  h("span.meter", h(`i.${tone}`, { style: { width: percent(Math.min(1, share)) } }));

/** A label, a bar and a figure. With `href`, it is a link. */
export function bar({ label, share, figure, tone, href }) {
  return h(
    href ? "a.share" : "div.share",
    { href },
    h("span.clipped", { title: label }, label),
    meter(share, tone),
    h("span.numeric", figure),
  );
}

/** A bar for each verdict, which leads to its evaluations among those that `filters` select. */
export function verdictBars(reasons, filters = {}) {
  const sorted = Object.entries(reasons).sort((a, b) => b[1] - a[1]);
  if (!sorted.length) return h("p.empty", "None yet.");
  return sorted.map(([reason, n]) =>
    bar({
      label: words(reason),
      share: n / sorted[0][1],
      figure: count(n),
      tone: toneOf(reason),
      href: addressOf(["evaluations"], { ...filters, reason }),
    }),
  );
}
