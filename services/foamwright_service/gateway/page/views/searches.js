// All searches, newest first.

import { addressOf } from "../address.js";
import { json, poll, route } from "../api.js";
import { meter } from "../charts/bars.js";
import { h, refresh } from "../dom.js";
import { count, counted, duration, moment, number, searchState, signed } from "../format.js";

const PAGE = 50;
const EVERY_MS = 2000;
const HEADINGS = [
  ["Problem", "th"],
  ["State", "th"],
  ["Budget", "th"],
  ["Best", "th.numeric"],
  ["Gain", "th.numeric.roomy"],
  ["Method", "th.wide"],
  ["Fidelity", "th.roomy"],
  ["Time left", "th.numeric.wide"],
  ["Started", "th.numeric.wide"],
];

function row(search) {
  const hasFront = search.objectives.length > 1 && search.leader;
  const best = hasFront
    ? counted(search.front_size, "design")
    : number(search.leader?.objective, 5);
  const gain = hasFront ? null : search.gain?.[0];
  const link = h("a", { href: addressOf(["searches", search.id]) }, search.problem);
  return h(
    "tr",
    h("td.clipped", { title: search.tag }, link, search.tag && h("span.muted", ` ${search.tag}`)),
    h("td", searchState(search), h("span.narrow.muted", search.fidelity)),
    h("td", spending(search), meter(search.spent / search.budget)),
    h("td.numeric", best),
    h("td.numeric.roomy", gain == null ? "–" : `${signed(100 * gain)}%`),
    h("td.wide.clipped.muted", search.label),
    h("td.roomy.muted", search.fidelity),
    h("td.numeric.wide.muted", search.time_left_s == null ? "–" : duration(search.time_left_s)),
    h("td.numeric.wide.muted", moment(search.created_at)),
  );
}

export const spending = ({ spent, budget }) =>
  `${count(Math.round(10 * spent) / 10)} of ${count(budget)}`;

export function searchTable(found) {
  const headings = HEADINGS.map(([text, tag]) => h(tag, { scope: "col" }, text));
  const table = h("table.rows.searches", h("thead", h("tr", headings)), h("tbody", found.map(row)));
  return h("div.scrolls", table);
}

export async function searches(place) {
  const { signal } = place;
  const body = h("section.card.stack");
  const cursor = place.query.get("cursor");

  function drawn({ searches: found, next_cursor: next }) {
    if (!found.length) return h("p.empty", "No search has been started yet.");
    const newest = cursor && h("a.button", { href: "#/searches" }, "← Newest");
    const older = next && h("a.button", { href: place.with({ cursor: next }) }, "Older →");
    return [searchTable(found), h("div.bar", newest, older)];
  }
  async function load() {
    refresh(body, await json(route("searches"), { query: { limit: PAGE, cursor }, signal }), drawn);
  }
  await load();
  poll(signal, EVERY_MS, load);
  const start = h("a.button.primary", { href: "#/searches/new" }, "Start a search");
  return [h("div.bar", h("h1", "Searches"), start), body];
}
