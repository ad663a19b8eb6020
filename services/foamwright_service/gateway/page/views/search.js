// One search: its progress, its best designs, and what it has learnt about the problem.

import { addressOf } from "../address.js";
import { json, poll, route } from "../api.js";
import { verdictBars } from "../charts/bars.js";
import { bestBySpending } from "../charts/progress.js";
import { card, h, refresh } from "../dom.js";
import { reportButton } from "../downloads.js";
import { isFinished } from "../evaluations.js";
import { failuresCard } from "./search/failures.js";
import { frontCard } from "./search/front.js";
import { History } from "./search/history.js";
import { limitsCard, sensitivitiesCard } from "./search/insights.js";
import { progressCard } from "./search/progress.js";
import { leaderCard, winnerSection } from "./search/winner.js";

const EVERY_MS = 1500;

function convergenceCard(search, solved) {
  const body = solved.length
    ? bestBySpending(solved, search)
    : h("p.empty", "Nothing is solved yet.");
  return card("Convergence", null, body);
}

export async function search(place) {
  const { signal } = place;
  const id = place.path[1];
  const path = route("searches", id);
  const history = new History(id, signal);
  const progress = progressCard(path, load);
  const front = frontCard(place, show);
  const winner = winnerSection(signal);
  const [chart, leader, verdicts, sensitivities] = [1, 2, 3, 4].map(() => h("div.slot"));
  const refusal = h("div");
  let latest;
  let turn = 0;

  function show() {
    const { rows } = history;
    const solved = rows.filter((row) => row.objectives);
    const hasFront = latest.objectives.length > 1;
    const chosen = (hasFront && front.show(latest, solved)) || latest.leader || latest.closest;
    const extent = [rows.length, latest.budget, latest.spent, latest.baseline];
    if (!hasFront) refresh(chart, extent, () => convergenceCard(latest, solved));
    progress.show(latest);
    const facts = [chosen, latest.baseline, latest.confirmations, latest.state];
    refresh(leader, facts, () => leaderCard(latest, chosen));
    winner.show(latest, chosen);
    refresh(sensitivities, latest.sensitivities, sensitivitiesCard);
    refresh(verdicts, [rows.length, chosen, latest.reasons], () => [
      limitsCard(latest, solved, chosen),
      card("Verdicts", null, verdictBars(latest.reasons, { search: id })),
      failuresCard(latest.description.variables, rows),
    ]);
  }
  async function load() {
    turn += 1;
    const myTurn = turn;
    const found = await json(path, { signal });
    await history.catchUp(found);
    if (myTurn !== turn) return;
    latest = found;
    show();
  }
  await load();
  // It may be extended from elsewhere, so one that has ended is still looked at, but seldom.
  poll(signal, EVERY_MS, () => (isFinished(latest) ? null : load()));
  poll(signal, 10 * EVERY_MS, () => (isFinished(latest) ? load() : null));

  const report = () => ({ path: `${path}/report`, name: `${latest.problem}-${id}` });
  const evaluations = addressOf(["evaluations"], { search: id });
  return [
    h(
      "div.bar",
      h("h1", `Search of ${latest.problem} `, h("span.id.muted", id)),
      h(
        "div.tools",
        h("a.button", { href: evaluations }, "Its evaluations"),
        reportButton(report, refusal, signal),
      ),
    ),
    refusal,
    progress.element,
    h("div.halves", latest.objectives.length > 1 ? front.element : chart, leader),
    winner.pictures,
    h(
      "div.halves",
      h("div.stack", winner.files, verdicts),
      h("div.stack", sensitivities, winner.design),
    ),
  ];
}
