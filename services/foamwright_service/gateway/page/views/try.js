// Edit a design, evaluate it, and see its flow.

import { answer } from "../answer.js";
import { described, follow, isFinished, json, post, route } from "../api.js";
import { card, failure, field, h, put, refresh, select } from "../dom.js";
import { slotEditor } from "../editors/esp.js";
import { fields } from "../editors/fields.js";
import { wallEditor } from "../editors/pitzdaily.js";
import { canonical, digitsOf, linkTo } from "../format.js";
import { gallery } from "../pictures.js";

// An editor is `(problem, design, changed) => ({ element, show })`. It alters `design` in place
// and calls `changed`; `show` makes it follow what another editor has done.
const EDITORS = new Map([
  ["pitzdaily", [wallEditor, fields]],
  ["esp", [slotEditor]],
]);
const PICTURES = new Map([["esp", 2]]);
const MOST_DRAWN_VALUES = 100_000;
// By form, so that the work is still there after a look at another view, or an edit of the case.
const drafts = new Map();
const formOf = ({ name, variables }) => JSON.stringify([name, variables]);

async function randomDesign({ name, variables }, signal) {
  const draw = (variable) => {
    const { kind, lower, upper } = variable;
    if (kind !== "continuous") return lower + Math.floor(Math.random() * (upper - lower + 1));
    const value = (lower + Math.random() * (upper - lower)).toPrecision(digitsOf(variable) - 1);
    return Math.min(upper, Math.max(lower, Number(value)));
  };
  const length = Math.min(500, Math.ceil(MOST_DRAWN_VALUES / variables.length));
  const designs = Array.from({ length }, () => variables.map(draw));
  const { admissible } = await post(route("problems", name, "admissible"), { designs }, signal);
  if (!admissible.includes(true))
    throw new Error(`None of ${length} random designs meets the constraints.`);
  return designs[admissible.indexOf(true)];
}

function result(problem, draft, signal) {
  const [state, picture, links] = [h("div", { role: "status" }), h("div"), h("div.tools")];
  const stale = h("p.muted", { hidden: true }, "The design has been changed since.");
  const element = card("Result", links, h("div.stack.result", state, stale, picture));
  let watch;

  function compareWithDraft() {
    const sent = draft.tries
      .at(-1)
      ?.design.map((value, i) => canonical(problem.variables[i], value));
    stale.hidden = !sent || String(sent) === String(draft.design);
  }
  function show() {
    watch?.abort();
    const whileLatest = AbortSignal.any([signal, (watch = new AbortController()).signal]);
    const [record, before] = [draft.tries.at(-1), draft.tries.at(-2)];
    if (!record) return put(state, h("p.empty", "Press Evaluate to solve the design."));
    put(
      links,
      before && h("a", { href: `#/compare/${before.id}/${record.id}` }, "Compare with the last"),
      h("a", { href: linkTo(record.id) }, "Details"),
    );
    compareWithDraft();
    follow(record, whileLatest, (latest, notice) => {
      const unchanged = latest.fingerprint === problem.fingerprint ? problem : undefined;
      refresh(state, [latest, notice], () => answer(latest, unchanged, notice));
      // The last flow stays in view, faded, while the next is solved.
      picture.classList.toggle("faded", !isFinished(latest));
      if (isFinished(latest))
        put(picture, gallery(latest, whileLatest, PICTURES.get(problem.name) ?? 1));
    });
  }
  show();
  return { element, show, compareWithDraft };
}

export async function tryDesign({ parts: [name = "pitzdaily"], query, signal }) {
  const { problems, broken } = await json(route("problems"), { signal });
  const problem = problems.find((each) => each.name === name);
  if (!problem)
    throw new Error(Object.hasOwn(broken, name) ? broken[name] : `There is no problem ${name}.`);
  if (!drafts.has(formOf(problem)))
    drafts.set(formOf(problem), { design: [], tries: [], fidelity: "standard" });
  const draft = drafts.get(formOf(problem));
  const adopt = (design) =>
    problem.variables.forEach((each, i) => (draft.design[i] = canonical(each, design[i])));
  if (!draft.design.length) adopt(problem.example);
  if (query.has("from")) {
    const [{ record, canBeTried, problem: unchanged }] = await described(
      [query.get("from")],
      signal,
    );
    if (!canBeTried || record.problem !== name)
      throw new Error(`That is not a design of ${name} as it is now.`);
    adopt(record.design);
    Object.assign(draft, { fidelity: record.fidelity, tries: unchanged ? [record] : [] });
    history.replaceState(null, "", `#/try/${encodeURIComponent(name)}`);
  }

  const [shown, refusal] = [result(problem, draft, signal), h("div")];
  const editors = (EDITORS.get(name) ?? [fields]).map((make) =>
    make(problem, draft.design, changed),
  );
  function changed() {
    for (const editor of editors) editor.show();
    shown.compareWithDraft();
  }
  const attempt = (action) => async (event) => {
    event.preventDefault();
    put(refusal);
    await action().catch((error) => put(refusal, failure(error)));
  };
  const replaceWith = (source) =>
    attempt(async () => {
      adopt(await source());
      changed();
    });
  const fidelity = select(problem.fidelities, draft.fidelity, {
    onchange: () => (draft.fidelity = fidelity.value),
  });
  const onsubmit = attempt(async () => {
    // A design is sent by position, so after an edit its values could go to other variables.
    const present = await json(route("problems", name));
    if (formOf(present) !== formOf(problem))
      throw new Error(`The variables of ${name} have been edited. Reload the page to see them.`);
    Object.assign(problem, present);
    const body = { problem: name, designs: [draft.design], fidelity: fidelity.value, tag: "page" };
    draft.tries = [
      ...draft.tries.slice(-1),
      (await post(route("evaluations"), body)).evaluations[0],
    ];
    shown.show();
    shown.element.scrollIntoView({ block: "nearest" });
  });
  changed();

  const tab = (each) =>
    h(
      "a",
      {
        href: `#/try/${encodeURIComponent(each.name)}`,
        "aria-current": each === problem && "page",
      },
      each.name,
    );
  const actions = h(
    "div.bar.actions",
    h(
      "div.tools",
      h("button", { type: "button", onclick: replaceWith(() => problem.example) }, "Example"),
      h(
        "button",
        { type: "button", onclick: replaceWith(() => randomDesign(problem, signal)) },
        "Random",
      ),
    ),
    h("div.tools", field("Fidelity", fidelity), h("button.primary", "Evaluate")),
  );
  const form = h(
    "form.card.stack",
    { onsubmit },
    editors.map((each) => each.element),
    refusal,
    actions,
  );
  const isLong = name === "pitzdaily"; // so its flow goes under it, and not beside it
  return h(
    isLong ? "div.stack.wall-and-flow" : "div.stack",
    h("div.bar", h("h1", "Try a design"), h("div.tabs", problems.map(tab))),
    problem.description && h("p.lead", problem.description),
    h(isLong ? "div.stack" : "div.halves.ragged", form, shown.element),
  );
}
