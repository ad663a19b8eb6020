// The queue, the workers and the throughput.

import { addressOf } from "../../address.js";
import { bar, columns } from "../../charts/bars.js";
import { h } from "../../dom.js";
import { count, counted, number } from "../../format.js";

export const SPANS = new Map([
  ["600", "10 minutes"],
  ["3600", "hour"],
  ["86400", "day"],
  ["2592000", "30 days"],
]);
const STATES = ["Queued", "Running", "Done", "Failed", "Cancelled"];
const MOST_WORKERS = 50;

export function tiles({ states, workers }) {
  function tile(label) {
    const state = label.toLowerCase();
    const href = addressOf(["evaluations"], { state });
    return h("a.card.tile", { href }, h("span", label), h("strong.big", count(states[state])));
  }
  const sum = (name) => workers.reduce((total, worker) => total + worker[name], 0);
  const slots = h("strong.big", count(sum("busy")), h("span.unit", ` of ${count(sum("slots"))}`));
  return [STATES.map(tile), h("div.card.tile", h("span", "Busy slots"), slots)];
}

export function workerBars(workers) {
  if (!workers.length) return h("p.empty", "No worker is alive, so designs stay queued.");
  const shown = ({ name, busy, slots, accepting, declined }) => [
    bar({ label: name, share: busy / slots, figure: `${busy} of ${slots}` }),
    !accepting && h("p.muted", "It takes no new work."),
    Object.values(declined).map((why) => h("p.note.warn", why)),
  ];
  const more = workers.length - MOST_WORKERS;
  return [
    workers.slice(0, MOST_WORKERS).map(shown),
    more > 0 && h("p.muted", `and ${count(more)} more`),
  ];
}

export function throughput({ finished, perMinute, span }) {
  const total = finished.reduce((sum, n) => sum + n);
  const period = SPANS.get(span);
  const ago = `${period.replace(/^\D/, "1 $&")} ago`;
  return [
    h(
      "p.headline",
      h("strong.big", number(perMinute, 3)),
      h("span.muted", `a minute while busy, ${count(total)} in all`),
    ),
    columns(finished, [ago, "now"], `${counted(total, "evaluation")} in the last ${period}`),
  ];
}
