// The form that starts a search.

import { addressOf } from "../address.js";
import { json, route, send } from "../api.js";
import { facts, field, h, put, select, submission } from "../dom.js";
import { counted, goal } from "../format.js";
import { problemNamed } from "../problems.js";

const FIRST_BUDGET = 100;

function summary({ description, variables, objectives, subject_to, points }) {
  const rows = [
    ["Design", counted(variables.length, "variable")],
    ...objectives.map((each) => ["Objective", goal(each)]),
    ...subject_to.map((limit) => ["Limit", limit]),
    points.length > 0 && ["Operating points", points.join(", ")],
  ];
  return [description && h("p.muted", description), facts(rows.filter(Boolean))];
}

const whole = (value, min) => h("input", { type: "number", value, min, step: 1, required: true });
const tick = (checked) => h("input", { type: "checkbox", checked });
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export async function newSearch(place) {
  const { signal } = place;
  const [{ problem: first, problems }, { methods }] = await Promise.all([
    problemNamed(place.query.get("problem"), signal),
    json(route("methods"), { signal }),
  ]);
  const problem = select(
    problems.map((each) => each.name),
    first.name,
    { onchange: showProblem },
  );
  const method = select(
    methods.map(({ name, label }) => [name, label]),
    "default",
  );
  const fidelity = h("select");
  const budget = whole(FIRST_BUDGET, 1);
  const seed = whole(0, 0);
  const tag = h("input", { maxlength: 200 });
  const confirm = tick(true);
  const fromStored = tick(false);
  const confirming = h("label.option", confirm, "Confirm the winner at the reference fidelity");
  const about = h("div.stack.tight");
  const refusal = h("div");
  const keys = new Map(); // so that a request whose reply was lost starts nothing a second time

  function showProblem() {
    const chosen = problems[problem.selectedIndex];
    place.remember({ problem: chosen.name });
    put(fidelity, [...select(chosen.fidelities).options]).value = "standard";
    confirming.hidden = !chosen.fidelities.includes("reference");
    put(about, summary(chosen));
  }
  async function start() {
    const body = {
      problem: problem.value,
      budget: Number(budget.value),
      method: method.value,
      fidelity: fidelity.value,
      seed: Number(seed.value),
      tag: tag.value.trim() || null,
      confirm: confirm.checked,
      from_stored: fromStored.checked,
    };
    const asked = JSON.stringify(body);
    if (!keys.has(asked)) keys.set(asked, randomKey());
    const headers = { "Idempotency-Key": keys.get(asked) };
    const { id } = await send("POST", route("searches"), body, { headers });
    if (!signal.aborted) location.hash = addressOf(["searches", id]);
  }
  showProblem();
  return [
    h("h1", "Start a search"),
    h(
      "form.card.stack.search-form",
      { onsubmit: submission(refusal, start) },
      field("Problem", problem),
      about,
      h(
        "div.fields",
        field("Budget, in evaluations", budget),
        field("Fidelity", fidelity),
        field("Method", method),
        field("Seed", seed),
        field("Tag", tag),
      ),
      confirming,
      h("label.option", fromStored, "Start from what is already stored for this problem"),
      h(
        "div.bar",
        h("span.muted", "It runs in the server, so you can close this page."),
        h("button.primary", "Start"),
      ),
      refusal,
    ),
  ];
}
