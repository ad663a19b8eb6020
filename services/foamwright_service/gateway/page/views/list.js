// All evaluations, a page at a time. The address holds the filters, so a view can be shared.

import { json, poll, route } from "../api.js";
import { failure, field, h, put, select } from "../dom.js";
import { REASONS, words } from "../format.js";
import { evaluationTable } from "../table.js";

const PAGE = 50;
const FILTERS = ["problem", "state", "reason", "feasible", "fidelity", "tag", "batch"];

function controls(problems, query) {
  const choice = (label, name, options) => {
    const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
    const chosen = query.get(name) ?? "";
    const other = chosen && !pairs.some(([value]) => value === chosen) ? [chosen] : [];
    return field(label, select([["", "any"], ...pairs, ...other], chosen, { name }));
  };
  const text = (label, name) =>
    field(label, h("input", { name, type: "search", maxlength: 200, value: query.get(name) }));
  return [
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
    text("Tag", "tag"),
    query.has("batch") && text("Batch", "batch"),
  ];
}

/** Ticks for the two to compare. They last through filtering and paging; a third drops the first. */
function comparison(first) {
  let chosen = first ? [first] : [];
  const hint = h("span.muted", { role: "status" });
  const button = h(
    "button.primary",
    { onclick: () => (location.hash = `#/compare/${chosen.join("/")}`) },
    "Compare",
  );
  function update() {
    button.disabled = chosen.length < 2;
    put(hint, ["Tick two to compare", "Tick one more", "Two ticked"][chosen.length]);
    for (const box of document.querySelectorAll(".rows input"))
      box.checked = chosen.includes(box.value);
  }
  function tick({ id }) {
    const onchange = () => {
      chosen = chosen.includes(id)
        ? chosen.filter((each) => each !== id)
        : [...chosen, id].slice(-2);
      update();
    };
    const checked = chosen.includes(id);
    return h("input", {
      type: "checkbox",
      value: id,
      checked,
      "aria-label": `Compare ${id}`,
      onchange,
    });
  }
  update();
  return { element: h("div.tools", hint, button), tick };
}

export async function list({ query, signal }) {
  const { problems } = await json(route("overview"), { signal });
  const pair = comparison(query.get("with"));
  const table = evaluationTable("No evaluation matches.", pair.tick);
  const refusal = h("div");
  const form = h(
    "form.filters",
    { role: "search", onchange: filter, onsubmit: filter },
    controls(Object.keys(problems).sort(), query),
  );
  const newer = h("button", { onclick: () => turn(trail.slice(0, -1)) }, "← Newer");
  const older = h("button", { onclick: () => turn([...trail, following]) }, "Older →");
  let [asked, trail, following] = [null, [], null]; // `trail` holds the cursors that led here

  async function load() {
    const reply = await table.load(asked, signal);
    if (reply) older.disabled = !(following = reply.next_cursor);
    put(refusal);
  }
  function ask(cursors) {
    const entries = [...new FormData(form)].filter(
      ([name, value]) => FILTERS.includes(name) && value,
    );
    trail = cursors;
    asked = { ...Object.fromEntries(entries), limit: PAGE, cursor: trail.at(-1) };
    [newer.disabled, older.disabled] = [!trail.length, true];
    return new URLSearchParams([...entries, ...trail.map((cursor) => ["cursor", cursor])]);
  }
  async function turn(cursors) {
    const pressed = document.activeElement;
    history.replaceState(null, "", `#/evaluations?${ask(cursors)}`.replace(/\?$/, ""));
    await load().catch((error) => put(refusal, failure(error)));
    // A button loses the focus while it is disabled.
    if ([newer, older].includes(pressed))
      [pressed, newer, older].find((each) => !each.disabled)?.focus();
  }
  function filter(event) {
    event.preventDefault();
    turn([]);
  }

  ask(query.getAll("cursor"));
  await load();
  poll(signal, 2000, load);
  return [
    h("div.bar.pinned", h("h1", "Evaluations"), pair.element),
    h("section.card.stack", form, refusal, table.element, h("div.bar", newer, older)),
  ];
}
