// Edit a design, evaluate it, and see its flow.

import { addressOf, linkTo } from "../address.js";
import { answer } from "../answer.js";
import { json, route, send } from "../api.js";
import { carriedOver, digitsOf, named, numbered } from "../design.js";
import { action, card, facts, field, h, put, refresh, select, submission } from "../dom.js";
import { editorOf } from "../editor.js";
import { described, follow, isFinished } from "../evaluations.js";
import { gallery } from "../pictures.js";
import { problemNamed } from "../problems.js";
import { marginRows } from "../results.js";

const MOST_DRAWN_DESIGNS = 500;
const MOST_DRAWN_VALUES = 100_000;
// By form, so that the work is still there after a look at another view, or an edit of the case.
const drafts = new Map();
const formOf = ({ name, variables }) => JSON.stringify([name, variables]);

function draftOf(problem) {
  if (!drafts.has(formOf(problem))) {
    const design = numbered(problem, problem.example);
    drafts.set(formOf(problem), { design, fidelity: "standard", latest: null, before: null });
  }
  return drafts.get(formOf(problem));
}

const showsLatest = (problem, { latest, design }) =>
  latest !== null && String(numbered(problem, latest.design)) === String(design);

/** Whether Evaluate would only repeat the latest request, as on a second press. */
function isRepeat(problem, draft) {
  if (!showsLatest(problem, draft)) return false;
  const { fidelity, revision, state, reason } = draft.latest;
  const mayDiffer = ["failed", "cancelled"].includes(state) || reason === "timed_out";
  return fidelity === draft.fidelity && revision === problem.revision && !mayDiffer;
}

async function randomDesign({ name, variables }, signal) {
  function draw(variable) {
    const { kind, lower, upper } = variable;
    if (kind !== "continuous") return lower + Math.floor(Math.random() * (upper - lower + 1));
    const value = (lower + Math.random() * (upper - lower)).toPrecision(digitsOf(variable) - 1);
    return Math.min(upper, Math.max(lower, Number(value)));
  }
  const length = Math.min(MOST_DRAWN_DESIGNS, Math.ceil(MOST_DRAWN_VALUES / variables.length));
  const designs = Array.from({ length }, () => variables.map(draw));
  const path = route("problems", name, "admissible");
  const { admissible } = await send("POST", path, { designs }, { signal });
  if (!admissible.includes(true))
    throw new Error(`None of ${length} random designs meets the constraints.`);
  return designs[admissible.indexOf(true)];
}

function resultCard(problem, draft, pictures, signal) {
  const state = h("div.stack", { role: "status" });
  const picture = h("div");
  const links = h("div.tools");
  const stale = h("p.muted", { hidden: true }, "The design has been changed since.");
  const element = card("Result", links, h("div.stack.result", state, stale, picture));
  const markIfStale = () => (stale.hidden = !draft.latest || showsLatest(problem, draft));
  let watch;

  function show() {
    watch?.abort();
    watch = new AbortController();
    const whileLatest = AbortSignal.any([signal, watch.signal]);
    const { latest, before } = draft;
    if (!latest) return put(state, h("p.empty", "Press Evaluate to solve the design."));
    const both = before && addressOf(["compare", before.id, latest.id]);
    put(
      links,
      both && h("a", { href: both }, "Compare with the last"),
      h("a", { href: linkTo(latest.id) }, "Details"),
    );
    markIfStale();
    follow(latest, whileLatest, (record, notice) => {
      draft.latest = record;
      const margins = marginRows(record);
      refresh(state, [record, notice], () => [
        answer(record, record.revision === problem.revision ? problem : {}, notice),
        margins.length > 0 && facts(margins),
      ]);
      // The last flow stays in view, faded, while the next is solved.
      picture.classList.toggle("faded", !isFinished(record));
      if (isFinished(record)) put(picture, gallery(record, whileLatest, pictures));
    });
  }
  show();
  return { element, show, markIfStale };
}

async function startFrom(id, problem, draft, signal) {
  const { record, problem: asItWas } = await described(id, signal);
  const design = record.problem === problem.name && carriedOver(asItWas, record.design, problem);
  if (!design) throw new Error(`That is not a design of ${problem.name} as it is now.`);
  const latest = record.revision === problem.revision ? record : null;
  const fidelity = problem.fidelities.includes(record.fidelity) ? record.fidelity : "standard";
  Object.assign(draft, { design, fidelity, latest, before: null });
}

function tabs(problems, chosen) {
  const tab = ({ name }) =>
    h(
      "a",
      { href: addressOf(["try", name]), "aria-current": name === chosen.name && "page" },
      name,
    );
  return h("div.tabs", problems.map(tab));
}

export async function tryDesign(place) {
  const { signal } = place;
  const { problem, problems } = await problemNamed(place.path[1], signal);
  // Back must find this problem, whichever is the latest by then.
  place.remember({}, ["try", problem.name]);
  const draft = draftOf(problem);
  if (place.query.has("from")) {
    await startFrom(place.query.get("from"), problem, draft, signal);
    place.remember({ from: null });
  }
  const editor = await editorOf(problem, draft.design, changed, signal);
  const result = resultCard(problem, draft, editor.pictures ?? 1, signal);
  const refusal = h("div");

  function changed() {
    editor.show();
    result.markIfStale();
  }
  const replacing = (label, source) =>
    action("button", label, refusal, async () => {
      draft.design.splice(0, Infinity, ...numbered(problem, await source()));
      changed();
    });
  // Nothing scrolls or moves here, so a second press cannot land on Cancel.
  async function evaluate() {
    // A design is sent by position, so after an edit its values could go to other variables.
    const present = await json(route("problems", problem.name), { signal });
    if (formOf(present) !== formOf(problem)) {
      throw new Error(
        `The variables of ${problem.name} have been edited. Reload the page to see them.`,
      );
    }
    Object.assign(problem, present);
    if (isRepeat(problem, draft)) return;
    const designs = [named(problem, draft.design)];
    const body = { problem: problem.name, designs, fidelity: draft.fidelity, tag: "page" };
    const { evaluations } = await send("POST", route("evaluations"), body);
    Object.assign(draft, { before: draft.latest, latest: evaluations[0] });
    result.show();
  }
  const fidelity = select(problem.fidelities, draft.fidelity, {
    onchange: () => (draft.fidelity = fidelity.value),
  });
  const actions = h(
    "div.bar.actions",
    h(
      "div.tools",
      replacing("Example", () => problem.example),
      replacing("Random", () => randomDesign(problem, signal)),
    ),
    h("div.tools", field("Fidelity", fidelity), h("button.primary", "Evaluate")),
  );
  const onsubmit = submission(refusal, evaluate);
  const form = h("form.card.stack", { onsubmit }, editor.element, actions, refusal);
  changed();
  return h(
    editor.isWide ? "div.stack.wide-editor" : "div.stack",
    h("div.bar", h("h1", "Try a design"), tabs(problems, problem)),
    problem.description && h("p.lead", problem.description),
    h(editor.isWide ? "div.stack" : "div.halves.ragged", form, result.element),
  );
}
