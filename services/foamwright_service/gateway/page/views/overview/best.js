// The best stored design of a problem, or its front. The address holds the reader's choices.

import { linkTo } from "../../address.js";
import { json, route } from "../../api.js";
import { frontChart } from "../../charts/front.js";
import { bestByTime } from "../../charts/progress.js";
import { card, h, refresh, select } from "../../dom.js";
import { reportButton } from "../../downloads.js";
import { counted, goal, number } from "../../format.js";
import { likeliest } from "../../problems.js";

function drawn({ improvements, front, now }, { objectives }) {
  if (front.length) {
    const pick = (design) => (location.hash = linkTo(design.id));
    const text = `${counted(front.length, "design")} that no other beats. Click one to open it.`;
    return [h("p.muted", text), frontChart({ objectives, axes: [0, 1], front, pick })];
  }
  const best = improvements.at(-1);
  if (!best) return h("p.empty", "No feasible design of this problem's present version yet.");
  const value = h("a.big", { href: linkTo(best.id) }, number(best.objective));
  return [
    h("p.headline", value, h("span.muted", goal(objectives[0]))),
    bestByTime(improvements, now),
  ];
}

function offer(control, options, chosen) {
  refresh(control, options, () => [...select(options).options]);
  if (control.value !== chosen) control.value = chosen;
}

/** Until the reader chooses, it shows the latest problem, at the fidelity that is most used. */
export function bestCard(place, reload) {
  function choice(label, chosen) {
    function onchange({ target }) {
      place.remember(chosen(target.value));
      reload();
    }
    return h("select", { "aria-label": label, onchange });
  }
  const name = choice("Problem", (problem) => ({ problem, fidelity: null }));
  const fidelity = choice("Fidelity", (value) => ({ problem: name.value, fidelity: value }));
  const body = h("div");
  const refusal = h("div");
  const report = () => ({
    path: route("problems", name.value, "report"),
    query: { fidelity: fidelity.value },
    name: name.value,
  });
  const footer = h("div.footer", reportButton(report, refusal, place.signal), refusal);
  let loaded;
  let turn = 0;

  /** `done` counts the finished evaluations: nothing is asked again until it changes. */
  async function load(problems, latestName, done) {
    const problem = likeliest(problems, place.query.get("problem"), latestName);
    const chosen = problem.fidelities.find((each) => each === place.query.get("fidelity"));
    offer(
      name,
      problems.map((each) => each.name),
      problem.name,
    );
    turn += 1;
    const myTurn = turn;
    const asked = String([problem.name, problem.fingerprint, chosen, done]);
    if (asked === loaded) return;
    const query = { fidelity: chosen ?? "most_used" };
    const best = await json(route("problems", problem.name, "best"), {
      query,
      signal: place.signal,
    });
    if (myTurn !== turn) return;
    loaded = asked;
    offer(fidelity, problem.fidelities, best.fidelity);
    footer.hidden = !best.improvements.length && !best.front.length;
    refresh(body, [problem.objectives, best.improvements, best.front], () => drawn(best, problem));
  }
  return { element: card("Best so far", h("div.tools", name, fidelity), body, footer), load };
}
