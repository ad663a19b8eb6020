// One evaluation: its answer, pictures, design, log and files.

import { addressOf } from "../address.js";
import { answer } from "../answer.js";
import { artefact } from "../api.js";
import { carriedOver, designList } from "../design.js";
import { card, facts, failure, h, put, refresh } from "../dom.js";
import { downloadsCard } from "../downloads.js";
import { described, follow, isFinished } from "../evaluations.js";
import { count, moment, seconds } from "../format.js";
import { gallery } from "../pictures.js";
import { limitsCard, outputsCard, pointsCard } from "../results.js";

const LOG_CHARACTERS = 200_000;

function logOf(record, signal) {
  const body = h("div");
  async function load() {
    put(body, h("p.waiting", "Loading…"));
    const text = await (await artefact(record, "log", signal)).text();
    const shown = h("pre.log", { tabindex: 0, "aria-label": "Log" }, text.slice(-LOG_CHARACTERS));
    const isCut = text.length > LOG_CHARACTERS;
    put(body, isCut && h("p.muted", "This is its end. Download the log to read it all."), shown);
    shown.scrollTop = shown.scrollHeight;
  }
  const ontoggle = ({ target }) =>
    target.open && load().catch((error) => put(body, failure(error)));
  return h("details.card", { ontoggle }, h("summary", h("h2", "Log")), body);
}

function particulars(record) {
  const those = (name, text) =>
    h("a", { href: addressOf(["evaluations"], { [name]: record[name] }) }, text);
  const search =
    record.search && h("a", { href: addressOf(["searches", record.search]) }, "Open it");
  const rows = [
    ["Fidelity", record.fidelity],
    ["Iterations", record.iterations && count(record.iterations)],
    ["CPU", record.cpu_s && `${seconds(record.cpu_s)}${record.cached ? ", shared" : ""}`],
    ["Before the solver", record.mesh_cpu_s && seconds(record.mesh_cpu_s)],
    ["Attempts", record.attempts > 1 && record.attempts],
    ["Sent", moment(record.created_at)],
    ["Finished", record.finished_at && moment(record.finished_at)],
    ["Tag", record.tag && those("tag", record.tag)],
    ["Batch", those("batch", "Sent with it")],
    ["Search", search],
  ];
  return card("Run", null, facts(rows.filter(([, value]) => value)));
}

export async function evaluation({ path: [, id], signal }) {
  const { record, problem, present } = await described(id, signal);
  const state = h("section.card", { role: "status" });
  const [points, pictures, log, side] = [1, 2, 3, 4].map(() => h("div.stack"));
  follow(record, signal, (latest, notice) => {
    refresh(state, [latest, notice], () => answer(latest, problem, notice));
    refresh(points, latest.outputs, () => pointsCard(latest, problem));
    refresh(pictures, isFinished(latest), () => gallery(latest, signal));
    refresh(log, latest.artefacts, (names) => names.includes("log") && logOf(latest, signal));
    refresh(side, latest, () => [
      limitsCard(latest),
      outputsCard(latest, problem),
      particulars(latest),
      downloadsCard(latest, signal),
    ]);
  });
  const others = addressOf(["evaluations"], { problem: record.problem, with: record.id });
  const edit = addressOf(["try", record.problem], { from: record.id });
  const design = card("Design", null, designList(problem, record.design));
  return [
    h(
      "div.bar",
      h("h1", record.problem, " ", h("span.id.muted", record.id)),
      h(
        "div.tools",
        h("a.button", { href: others }, "Compare with…"),
        carriedOver(problem, record.design, present) &&
          h("a.button", { href: edit }, "Edit this design"),
      ),
    ),
    present?.revision !== record.revision &&
      h("p.note.warn", "The problem has been changed or removed since this was sent."),
    h("div.with-side", h("div.stack", state, points, pictures, design, log), side),
  ];
}
