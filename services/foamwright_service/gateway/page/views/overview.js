// What the server is doing, and the best so far.

import { json, poll, route } from "../api.js";
import { verdictBars } from "../charts/bars.js";
import { card, h, refresh, select } from "../dom.js";
import { evaluationTable } from "../table.js";
import { SPANS, throughput, tiles, workerBars } from "./overview/activity.js";
import { bestCard } from "./overview/best.js";
import { searchTable } from "./searches.js";

const LATEST_EVALUATIONS = 8;
const LATEST_SEARCHES = 4;
const EVERY_MS = 2000;

function warnings({ broken, storage }) {
  const unloaded = ([name, why]) => h("p.note.bad", `${name} does not load. ${why}`);
  return [Object.entries(broken).map(unloaded), storage && h("p.note.warn", storage)];
}

function searchesCard(searches) {
  const all = h("a", { href: "#/searches" }, "See all");
  return searches.length > 0 && card("Latest searches", all, searchTable(searches));
}

function invitation() {
  const tryOne = h("a", { href: "#/try" }, "Try a design");
  const search = h("a", { href: "#/searches/new" }, "start a search");
  return ["Nothing has been evaluated yet. ", tryOne, ", or ", search, "."];
}

export async function overview(place) {
  const { signal } = place;
  const reload = () => poll(signal, 0, () => load().then(() => true));
  const table = evaluationTable(invitation());
  const best = bestCard(place, reload);
  const counts = h("div.tiles");
  const [notes, searches, rate, workers, verdicts] = [1, 2, 3, 4, 5].map(() =>
    h("div.stack.tight"),
  );
  const spans = [...SPANS].map(([value, text]) => [value, `Last ${text}`]);
  const period = select(spans, place.query.get("span"), {
    "aria-label": "Period",
    onchange() {
      place.remember({ span: period.value });
      reload();
    },
  });
  let latestProblem;

  async function load() {
    const span = period.value;
    const [found, alive, { problems, broken }, started, latest] = await Promise.all([
      json(route("overview"), { query: { span_s: span }, signal }),
      json(route("workers"), { signal }),
      json(route("problems"), { signal }),
      json(route("searches"), { query: { limit: LATEST_SEARCHES }, signal }),
      table.load({ limit: LATEST_EVALUATIONS }, signal),
    ]);
    refresh(notes, { broken, storage: found.warning }, warnings);
    refresh(counts, { states: found.states, workers: alive.workers }, tiles);
    refresh(searches, started.searches, searchesCard);
    if (span === period.value) {
      refresh(rate, { finished: found.finished, perMinute: found.per_minute, span }, throughput);
    }
    refresh(workers, alive.workers, workerBars);
    refresh(verdicts, found.reasons, verdictBars);
    latestProblem = latest?.evaluations[0]?.problem ?? latestProblem;
    await best.load(problems, latestProblem, found.states.done);
  }
  await load();
  poll(signal, EVERY_MS, load);
  const all = h("div.tools", table.paused, h("a", { href: "#/evaluations" }, "See all"));
  return [
    h("h1", "Overview"),
    notes,
    counts,
    searches,
    h("div.halves", best.element, card("Throughput", period, rate)),
    h("div.halves", card("Verdicts", null, verdicts), card("Workers", null, workers)),
    card("Latest evaluations", all, table.element),
  ];
}
