// All evaluations, a page at a time. The address holds the filters, the page and the ticks.

import { addressOf } from "../address.js";
import { json, poll, route } from "../api.js";
import { failure, field, h, put, select } from "../dom.js";
import { REASONS, count, counted, words } from "../format.js";
import { evaluationTable } from "../table.js";

const PAGE = 50;
const EVERY_MS = 2000;
const TYPING_MS = 250;
const ORDERS = [
  ["", "newest first"],
  ["lowest", "lowest objective"],
  ["highest", "highest objective"],
];

function controls(problems, query) {
  function choice(label, name, options) {
    const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
    const chosen = query.get(name) ?? "";
    const other = chosen && !pairs.some(([value]) => value === chosen) ? [chosen] : [];
    return field(label, select([["", "any"], ...pairs, ...other], chosen, { name }));
  }
  const text = (label, name) =>
    field(label, h("input", { name, type: "search", maxlength: 200, value: query.get(name) }));
  // These match exactly, and are offered only when a link has set them.
  const exact = Object.entries({ tag: "Whole tag", batch: "Batch", search: "Search" });
  return [
    text("Tag or id", "text"),
    choice("Problem", "problem", problems),
    choice("State", "state", ["queued", "running", "done", "failed", "cancelled"]),
    choice(
      "Verdict",
      "reason",
      REASONS.map((each) => [each, words(each)]),
    ),
    choice("Feasible", "feasible", [
      ["true", "yes"],
      ["false", "no"],
    ]),
    choice("Fidelity", "fidelity", ["standard", "reference", "coarse"]),
    field("Order", select(ORDERS, query.get("order") ?? "", { name: "order" })),
    exact.map(([name, label]) => query.has(name) && text(label, name)),
  ];
}

/** Ticks for the two to compare. They last through filtering and paging; a third drops the first. */
function comparison(place) {
  let chosen = place.query.getAll("with").slice(-2);
  const hint = h("span.muted", { role: "status" });
  const onclick = () => (location.hash = addressOf(["compare", ...chosen]));
  const button = h("button.primary", { onclick }, "Compare");
  function update() {
    button.disabled = chosen.length < 2;
    put(hint, ["Tick two to compare", "Tick one more", "Two ticked"][chosen.length]);
  }
  function toggle(id) {
    const others = chosen.filter((each) => each !== id);
    chosen = chosen.includes(id) ? others : [...others, id].slice(-2);
    place.remember({ with: chosen });
    for (const box of document.querySelectorAll(".rows input")) {
      box.checked = chosen.includes(box.value);
    }
    update();
  }
  const tick = ({ id }) =>
    h("input", {
      type: "checkbox",
      value: id,
      checked: chosen.includes(id),
      "aria-label": `Compare ${id}`,
      onchange: () => toggle(id),
    });
  update();
  return { element: h("div.tools", hint, button), tick };
}

export async function list(place) {
  const { signal } = place;
  const { problems } = await json(route("overview"), { signal });
  const pair = comparison(place);
  const table = evaluationTable("No evaluation matches.", pair.tick);
  const refusal = h("div");
  const total = h("span.muted.total", { role: "status" });
  const form = h(
    "form.filters",
    { role: "search", oninput: filterSoon, onsubmit: filterSoon },
    controls(Object.keys(problems).sort(), place.query),
  );
  const cursors = () => place.query.getAll("cursor"); // of the pages that led to this one
  const turnTo = (cursor) => (location.hash = place.with({ cursor }));
  const back = h("button", { onclick: () => turnTo(cursors().slice(0, -1)) });
  const onward = h("button", { onclick: () => turnTo([...cursors(), nextCursor]) });
  const filters = () => Object.fromEntries([...new FormData(form)]);
  let asked = filters();
  let nextCursor, typing;

  async function load() {
    const query = { ...asked, limit: PAGE, cursor: cursors().at(-1), count: true };
    const reply = await table.load(query, signal);
    if (!reply) return;
    nextCursor = reply.next_cursor;
    back.disabled = !cursors().length;
    onward.disabled = !nextCursor;
    put(back, asked.order ? "← Previous" : "← Newer");
    put(onward, asked.order ? "Next →" : "Older →");
    const page = reply.count > PAGE ? `, page ${count(cursors().length + 1)}` : "";
    put(total, counted(reply.count, "evaluation"), page);
    put(refusal);
  }
  function filter() {
    asked = filters();
    place.remember({ ...asked, cursor: null });
    load().catch((error) => put(refusal, failure(error)));
  }
  function filterSoon(event) {
    event.preventDefault();
    clearTimeout(typing);
    if (event.inputType?.startsWith("insert")) typing = setTimeout(filter, TYPING_MS);
    else filter();
  }

  await load();
  poll(signal, EVERY_MS, load);
  return [
    h("div.bar.pinned", h("div.tools", h("h1", "Evaluations"), total, table.paused), pair.element),
    h("section.card.stack", form, refusal, table.element, h("div.bar", back, onward)),
  ];
}
