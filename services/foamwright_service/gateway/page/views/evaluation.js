// One evaluation: its answer, pictures, design, log and files.

import { answer } from "../answer.js";
import { artefact, described, follow, isFinished } from "../api.js";
import { card, facts, failure, h, put, refresh } from "../dom.js";
import { count, designOf, moment, output, seconds, withUnit } from "../format.js";
import { gallery } from "../pictures.js";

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

function downloads(record, signal) {
  const refusal = h("div");
  const button = (name, content) => {
    async function save() {
      const href = URL.createObjectURL(await content());
      signal.addEventListener("abort", () => URL.revokeObjectURL(href));
      h("a", { href, download: `${record.id}-${name === "log" ? "log.txt" : name}` }).click();
    }
    return h(
      "button",
      { onclick: () => save().catch((error) => put(refusal, failure(error))) },
      name,
    );
  };
  const wereDropped = record.iterations && !record.artefacts.length;
  return card(
    "Downloads",
    null,
    h(
      "div.tools",
      record.artefacts.map((name) =>
        button(name, async () => (await artefact(record, name)).blob()),
      ),
      button(
        "evaluation.json",
        () => new Blob([JSON.stringify(record, null, 2)], { type: "application/json" }),
      ),
    ),
    wereDropped ? h("p.muted", "Its other files were dropped to save space.") : null,
    refusal,
  );
}

function outputs(record, problem) {
  const row = ([name, value]) => {
    const { unit, description } = problem?.outputs.find((each) => each.name === name) ?? {};
    return [h("span", { title: description }, name), output(value, unit)];
  };
  const rows = Object.entries(record.outputs).map(row);
  return rows.length > 0 && card("Outputs", null, facts(rows));
}

function particulars(record) {
  const those = (name, text) =>
    h("a", { href: `#/evaluations?${new URLSearchParams({ [name]: record[name] })}` }, text);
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
  ];
  return card("Run", null, facts(rows.filter(([, value]) => value)));
}

export async function evaluation({ parts: [id], signal }) {
  const [found] = await described([id], signal);
  const { record, problem } = found;
  const [state, pictures, files, side] = [
    h("section.card", { role: "status" }),
    h("div.stack"),
    h("div.stack"),
    h("div.stack"),
  ];
  const design = designOf(found).map(({ name, text, unit }) =>
    h("div", h("dt", name), h("dd", withUnit(text, unit))),
  );
  follow(record, signal, (latest, notice) => {
    refresh(state, [latest, notice], () => answer(latest, problem, notice));
    refresh(side, latest, () => [
      outputs(latest, problem),
      particulars(latest),
      downloads(latest, signal),
    ]);
    refresh(pictures, isFinished(latest), () => gallery(latest, signal));
    refresh(
      files,
      latest.artefacts,
      () => latest.artefacts.includes("log") && logOf(latest, signal),
    );
  });
  const edit = `#/try/${encodeURIComponent(record.problem)}?from=${record.id}`;
  const others = new URLSearchParams({ problem: record.problem, with: record.id });
  return [
    h(
      "div.bar",
      h("h1", record.problem, " ", h("span.id.muted", record.id)),
      h(
        "div.tools",
        h("a.button", { href: `#/evaluations?${others}` }, "Compare with…"),
        found.canBeTried && h("a.button", { href: edit }, "Edit this design"),
      ),
    ),
    !problem && h("p.note.warn", "The problem has been edited or removed since this was sent."),
    h(
      "div.with-side",
      h("div.stack", state, pictures, card("Design", null, h("dl.design", design)), files),
      side,
    ),
  ];
}
