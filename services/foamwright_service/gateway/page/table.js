// A live table of evaluations.

import { linkTo } from "./address.js";
import { json, route } from "./api.js";
import { h, put, refresh } from "./dom.js";
import { moment, number, seconds, verdict } from "./format.js";

const HEADINGS = [
  ["Evaluation", "th"],
  ["Problem", "th.roomy"],
  ["Verdict", "th"],
  ["Objective", "th.numeric"],
  ["Fidelity", "th.roomy"],
  ["CPU", "th.numeric.wide"],
  ["Tag", "th.wide"],
  ["Sent", "th.numeric.wide"],
];

function cells(record) {
  // An id opens with its time, so a narrow screen shows just the end, which tells two apart.
  const id = [h("span.wide", record.id.slice(0, -8)), record.id.slice(-8)];
  const values = record.objectives.map((value) => h("span.value", number(value, 5)));
  const limitNote = record.reason === "unmet_constraint" && { title: record.evidence };
  return [
    h(
      "td",
      h("a.id", { href: linkTo(record.id), "aria-label": record.id }, id),
      h("span.narrow.clipped", record.problem),
    ),
    h("td.roomy.clipped", { title: record.problem }, record.problem),
    h("td", verdict(record), h("span.narrow.muted", record.fidelity)),
    h(limitNote ? "td.numeric.muted" : "td.numeric", limitNote || {}, values.length ? values : "–"),
    h("td.roomy.muted", record.fidelity),
    h("td.numeric.wide.muted", record.cached ? "shared" : seconds(record.cpu_s)),
    h("td.wide.clipped.muted", { title: record.tag }, record.tag),
    h("td.numeric.wide.muted", moment(record.created_at)),
  ];
}

/** `tick(record)` may give a control for a first column. `paused` is a sign to put near it. */
export function evaluationTable(whenEmpty, tick) {
  const body = h("tbody");
  const headings = HEADINGS.map(([text, tag]) => h(tag, { scope: "col" }, text));
  const first = tick && h("th", { scope: "col" }, h("span.unseen", "Compare"));
  const table = h("table.rows", { hidden: true }, h("thead", h("tr", first, headings)), body);
  const empty = h("p.empty", { hidden: true }, whenEmpty);
  const notice = h("div");
  const why = "New rows wait while the pointer or the keyboard is on the table.";
  const paused = h("span.badge.idle.paused", { hidden: true, title: why }, "Rows paused");
  let rows = new Map();
  let lastQuery;
  let turn = 0;

  /** Rows do not move under the pointer or the keyboard: then only their states are renewed. */
  function isInUse() {
    const isPointedAt = matchMedia("(hover: hover)").matches && body.matches(":hover");
    return rows.size > 0 && (isPointedAt || body.querySelector(":focus-visible") !== null);
  }
  const showPause = () => (paused.hidden = !isInUse());
  for (const event of ["pointerenter", "pointerleave", "focusin", "focusout"]) {
    body.addEventListener(event, () => setTimeout(showPause));
  }

  function show(evaluations) {
    const before = String([...rows.keys()]);
    rows = new Map(evaluations.map(({ id }) => [id, rows.get(id) ?? h("tr")]));
    for (const record of evaluations) {
      refresh(rows.get(record.id), record, () => [tick && h("td", tick(record)), cells(record)]);
    }
    if (before !== String([...rows.keys()])) put(body, [...rows.values()]);
    table.hidden = rows.size === 0;
    empty.hidden = rows.size > 0;
    showPause();
  }

  /** Gives the reply, unless the rows were held or a later call has overtaken this one. */
  async function load(query, signal) {
    turn += 1;
    const myTurn = turn;
    const isHeld = JSON.stringify(query) === lastQuery && isInUse();
    const sent = isHeld ? { id: [...rows.keys()] } : query;
    const reply = await json(route("evaluations"), { query: sent, signal });
    if (myTurn !== turn) return null;
    lastQuery = JSON.stringify(query);
    show(reply.evaluations);
    refresh(notice, reply.notice ?? null, (text) => text && h("p.note.warn", text));
    return isHeld ? null : reply;
  }

  return { element: h("div", notice, h("div.scrolls", table), empty), paused, load };
}
