// An evaluation's verdict, objectives and evidence, as several views show them.

import { route, send } from "./api.js";
import { action, h } from "./dom.js";
import { isFinished } from "./evaluations.js";
import { goal, number, verdict } from "./format.js";

const WITHOUT_EVIDENCE = {
  queued: "It waits for a worker.",
  running: "A worker is solving it.",
  cancelled: "It was cancelled before it had an answer.",
};

/** Each objective in large figures. Those of a design that breaks a limit are greyed. */
export function objectives(record, problem) {
  return record.objectives.map((value, index) => {
    const objective = problem.objectives?.[index];
    return h(
      "span.objective",
      h(record.reason === "converged" ? "strong.big" : "span.big.muted", number(value)),
      h("span.muted", objective ? goal(objective) : "objective"),
    );
  });
}

export function answer(record, problem, notice) {
  const refusal = h("div");
  const cancel = () => send("DELETE", route("evaluations", record.id));
  const fault = isFinished(record) ? "The fault" : "An earlier fault";
  return h(
    "div.answer",
    h(
      "div.bar",
      h("p.headline", verdict(record), objectives(record, problem)),
      !isFinished(record) && action("button.danger", "Cancel", refusal, cancel),
    ),
    refusal,
    h("p.evidence", record.evidence ?? WITHOUT_EVIDENCE[record.state]),
    record.error && h("p.note.bad", `${fault}: ${record.error}`),
    notice && h("p.note.warn", notice),
  );
}
