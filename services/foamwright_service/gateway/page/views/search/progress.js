// How far a search has come, and the controls that stop, resume and extend it.

import { send } from "../../api.js";
import { meter } from "../../charts/bars.js";
import { action, field, h, refresh, submission } from "../../dom.js";
import { isFinished } from "../../evaluations.js";
import { duration, moment, searchState } from "../../format.js";
import { spending } from "../searches.js";

function figures(search) {
  const entries = [
    ["Time left", search.time_left_s != null && `about ${duration(search.time_left_s)}`],
    ["Time so far", !isFinished(search) && duration(search.elapsed_s)],
    ["Time taken", isFinished(search) && duration(search.elapsed_s)],
    ["CPU", duration(search.cpu_s)],
    ["Method", `${search.label}, seed ${search.seed}`],
    ["Fidelity", search.fidelity],
    ["Run by", search.runner === "client" && "a client"],
    ["Tag", search.tag],
    ["Started", moment(search.created_at)],
  ];
  const entry = ([name, value]) => value && h("div", h("dt", name), h("dd", value));
  return [
    meter(search.spent / search.budget),
    h("dl.figures", entries.map(entry)),
    search.error && h("p.note.bad", search.error),
    search.notice && h("p.note.warn", search.notice),
  ];
}

/** `reload` is awaited after each change. */
export function progressCard(path, reload) {
  const headline = h("p.headline", { role: "status" });
  const switches = h("div");
  const body = h("div.progress");
  const refusal = h("div");
  const budget = h("input", { type: "number", step: 1, required: true });

  async function change(method, content) {
    await send(method, path, content);
    await reload();
  }
  const onsubmit = submission(refusal, () => change("PATCH", { budget: Number(budget.value) }));
  const extension = h(
    "form.tools.actions.extension",
    { onsubmit },
    field("Budget", budget),
    h("button", "Extend"),
  );

  function switchFor(search) {
    if (!isFinished(search))
      return action("button.danger", "Stop", refusal, () => change("DELETE"));
    return (
      search.state !== "done" && action("button", "Resume", refusal, () => change("PATCH", {}))
    );
  }
  function show(search) {
    refresh(headline, [search.state, search.activity, spending(search)], () => [
      searchState(search),
      h("strong.big", spending(search)),
      h("span.muted", "evaluations"),
    ]);
    refresh(switches, search.state, () => switchFor(search));
    refresh(body, search, figures);
    if (budget.min !== String(search.budget)) {
      budget.min = search.budget;
      budget.value = search.budget;
    }
  }
  const head = h("div.bar", headline, h("div.tools", extension, switches));
  return { element: h("section.card.progress", head, refusal, body), show };
}
