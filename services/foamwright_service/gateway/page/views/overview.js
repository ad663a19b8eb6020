// The queue, the workers, throughput and the best so far.

import { json, poll, route } from "../api.js";
import { columns, shares, staircase } from "../charts.js";
import { card, h, refresh, select } from "../dom.js";
import { count, counted, linkTo, number } from "../format.js";
import { evaluationTable } from "../table.js";

const SPANS = new Map([
  ["600", "10 minutes"],
  ["3600", "hour"],
  ["86400", "day"],
  ["2592000", "30 days"],
]);
const LATEST = { limit: 8 };
const EVERY_MS = 2000;
const MOST_WORKERS = 50;

function tiles({ states, workers }) {
  const tile = (state, label) =>
    h(
      "a.card.tile",
      { href: `#/evaluations?state=${state}` },
      h("span", label),
      h("strong.big", count(states[state])),
    );
  const sum = (name) => workers.reduce((total, worker) => total + worker[name], 0);
  const slots = h("strong.big", count(sum("busy")), h("span.unit", ` of ${count(sum("slots"))}`));
  return [
    tile("queued", "Queued"),
    tile("running", "Running"),
    tile("done", "Done"),
    tile("failed", "Failed"),
    h("div.card.tile", h("span", "Busy slots"), slots),
  ];
}

function workerBars(workers) {
  const bar = (worker) => [
    h(
      "div.share",
      h("span.clipped", { title: worker.name }, worker.name),
      h("span.meter", h("i", { style: { width: `${(100 * worker.busy) / worker.slots}%` } })),
      h("span.numeric", `${worker.busy} of ${worker.slots}`),
    ),
    !worker.accepting && h("p.muted", "It takes no new work."),
    Object.values(worker.declined).map((why) => h("p.note.warn", why)),
  ];
  if (!workers.length) return h("p.empty", "No worker is alive, so designs stay queued.");
  const more = workers.length - MOST_WORKERS;
  return [
    workers.slice(0, MOST_WORKERS).map(bar),
    more > 0 && h("p.muted", `and ${count(more)} more`),
  ];
}

function throughput({ finished, span }) {
  const total = finished.reduce((sum, n) => sum + n);
  const text = `${counted(total, "evaluation")} in the last ${SPANS.get(span)}`;
  const ago = `${SPANS.get(span).replace(/^\D/, "1 $&")} ago`;
  return [
    h(
      "p.headline",
      h("strong.big", number((60 * total) / span, 3)),
      h("span.muted", `a minute, ${count(total)} in all`),
    ),
    columns(finished, [ago, "now"], text),
  ];
}

/** `load` follows the problems as they are edited. `onchange` asks for another `load`. */
function bestCard(latest, onchange, signal) {
  const body = h("div");
  const wanted = { problem: latest?.problem ?? "pitzdaily", fidelity: latest?.fidelity };
  const choice = (key, label) =>
    h("select", {
      "aria-label": label,
      onchange({ target }) {
        wanted[key] = target.value;
        onchange();
      },
    });
  const [name, fidelity] = [choice("problem", "Problem"), choice("fidelity", "Fidelity")];
  let [loaded, turn] = [null, 0];

  function offer(control, options, ...preferred) {
    refresh(control, options, () => [...select(options).options]);
    const chosen = preferred.find((each) => options.includes(each)) ?? options[0];
    if (control.value !== chosen) control.value = chosen;
  }
  async function load(problems, done) {
    const names = problems.map((each) => each.name);
    offer(name, names, wanted.problem);
    const { fingerprint, fidelities, objective, sense } = problems[name.selectedIndex];
    offer(fidelity, fidelities, wanted.fidelity, "standard");
    const [mine, asked] = [++turn, [name.value, fingerprint, fidelity.value]];
    if (loaded === String([asked, done])) return;
    const { improvements, now } = await json(route("problems", name.value, "best"), {
      query: { fidelity: fidelity.value },
      signal,
    });
    if (mine !== turn) return;
    loaded = String([asked, done]);
    const best = improvements.at(-1);
    refresh(body, [asked, improvements], () => {
      if (!best) return h("p.empty", "No feasible design of this problem's present version yet.");
      const value = h("a.big", { href: linkTo(best.id) }, number(best.objective));
      return [
        h("p.headline", value, h("span.muted", `${objective}, to ${sense}`)),
        staircase(improvements, now),
      ];
    });
  }
  return { element: card("Best so far", h("div.tools", name, fidelity), body), load };
}

const brokenNotes = (broken) =>
  Object.entries(broken).map(([name, why]) => h("p.note.bad", `${name} does not load. ${why}`));

export async function overview({ signal }) {
  const start = [
    "Nothing has been evaluated yet. ",
    h("a", { href: "#/try" }, "Try a design"),
    ".",
  ];
  const table = evaluationTable(start);
  const latest = await table.load(LATEST, signal);
  const onchange = () => poll(signal, EVERY_MS, () => load().then(() => true));
  const [best, notes] = [bestCard(latest.evaluations[0], onchange, signal), h("div.stack")];
  const [counts, rate, workers, verdicts] = [h("div.tiles"), h("div"), h("div"), h("div")];
  const spans = [...SPANS].map(([value, text]) => [value, `Last ${text}`]);
  const period = select(spans, "600", { "aria-label": "Period", onchange });

  async function load() {
    const span = period.value;
    const [found, alive, { problems, broken }] = await Promise.all([
      json(route("overview"), { query: { span_s: span }, signal }),
      json(route("workers"), { signal }),
      json(route("problems"), { signal }),
      table.load(LATEST, signal),
    ]);
    refresh(counts, { states: found.states, workers: alive.workers }, tiles);
    if (span === period.value) refresh(rate, { finished: found.finished, span }, throughput);
    refresh(workers, alive.workers, workerBars);
    refresh(verdicts, found.reasons, (all) =>
      Object.keys(all).length ? shares(all) : h("p.empty", "None yet."),
    );
    refresh(notes, broken, brokenNotes);
    await best.load(problems, found.states.done);
  }
  poll(signal, EVERY_MS, load);
  return [
    h("h1", "Overview"),
    notes,
    counts,
    h("div.halves", best.element, card("Throughput", period, rate)),
    h("div.halves", card("Verdicts", null, verdicts), card("Workers", null, workers)),
    card("Latest evaluations", h("a", { href: "#/evaluations" }, "See all"), table.element),
  ];
}
