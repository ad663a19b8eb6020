// A live table of evaluations.

import { json, route } from "./api.js";
import { h, put, refresh } from "./dom.js";
import { linkTo, moment, number, seconds, verdict } from "./format.js";

const HEADINGS = [
  ["Evaluation", "th"],
  ["Problem", "th.problem"],
  ["Verdict", "th"],
  ["Objective", "th.numeric"],
  ["Fidelity", "th.wide"],
  ["CPU", "th.numeric.wide"],
  ["Tag", "th.wide"],
  ["Sent", "th.numeric.wide"],
];

function cells(record) {
  // An id opens with its time, so a narrow screen shows just the end, which tells two apart.
  // There the problem goes under it, or the objective would be cut off.
  const id = [h("span.wide", record.id.slice(0, -8)), record.id.slice(-8)];
  return [
    h(
      "td",
      h("a.id", { href: linkTo(record.id), "aria-label": record.id }, id),
      h("span.narrow.clipped", record.problem),
    ),
    h("td.problem.clipped", { title: record.problem }, record.problem),
    h("td", verdict(record)),
    h("td.numeric", number(record.objective, 5)),
    h("td.wide.muted", record.fidelity),
    h("td.numeric.wide.muted", record.cached ? "shared" : seconds(record.cpu_s)),
    h("td.wide.clipped.muted", { title: record.tag }, record.tag),
    h("td.numeric.wide.muted", moment(record.created_at)),
  ];
}

/** `tick(record)` may give a control for a first column. */
export function evaluationTable(whenEmpty, tick) {
  const body = h("tbody");
  const headings = HEADINGS.map(([text, tag]) => h(tag, { scope: "col" }, text));
  const first = tick && h("th", { scope: "col" }, h("span.unseen", "Compare"));
  const table = h("table.rows", { hidden: true }, h("thead", h("tr", first, headings)), body);
  const [empty, notice] = [h("p.empty", { hidden: true }, whenEmpty), h("div")];
  let [rows, asked, turn] = [new Map(), null, 0];

  /** Rows do not move under the pointer or the keyboard: then only their states are renewed. */
  function isInUse() {
    const isPointedAt = matchMedia("(hover: hover)").matches && body.matches(":hover");
    return rows.size && (isPointedAt || body.querySelector(":focus-visible"));
  }

  /** Gives the reply, unless the rows were held or a later call has overtaken this one. */
  async function load(query, signal) {
    const [mine, isHeld] = [++turn, asked === query && isInUse()];
    const sent = isHeld ? { id: [...rows.keys()] } : query;
    const reply = await json(route("evaluations"), { query: sent, signal });
    if (mine !== turn) return null;
    const before = [...rows.keys()];
    asked = query;
    rows = new Map(reply.evaluations.map(({ id }) => [id, rows.get(id) ?? h("tr")]));
    for (const record of reply.evaluations) {
      refresh(rows.get(record.id), record, () => [tick && h("td", tick(record)), cells(record)]);
    }
    if (String(before) !== String([...rows.keys()])) put(body, [...rows.values()]);
    [table.hidden, empty.hidden] = [!rows.size, rows.size > 0];
    refresh(notice, reply.notice ?? null, (text) => text && h("p.note.warn", text));
    return isHeld ? null : reply;
  }

  return { element: h("div", notice, h("div.scrolls", table), empty), load };
}
