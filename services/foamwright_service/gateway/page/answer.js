// An evaluation's verdict, objective and evidence, as several views show them.

import { isFinished, request, route } from "./api.js";
import { failure, h, put } from "./dom.js";
import { number, verdict } from "./format.js";

const WITHOUT_EVIDENCE = {
  queued: "It waits for a worker.",
  running: "A worker is solving it.",
  cancelled: "It was cancelled before it had an answer.",
};

function cancelButton(record) {
  const refusal = h("div");
  const onclick = () =>
    request(route("evaluations", record.id), { method: "DELETE" }).catch((error) =>
      put(refusal, failure(error)),
    );
  return [h("button.danger", { onclick }, "Cancel"), refusal];
}

export function answer(record, problem, notice) {
  const objective = record.feasible && [
    h("strong.big", number(record.objective)),
    h("span.muted", problem ? `${problem.objective}, to ${problem.sense}` : "objective"),
  ];
  const fault =
    record.error && `${isFinished(record) ? "The fault" : "An earlier fault"}: ${record.error}`;
  return h(
    "div.answer",
    h(
      "div.bar",
      h("p.headline", verdict(record), objective),
      !isFinished(record) && cancelButton(record),
    ),
    h("p.evidence", record.evidence ?? WITHOUT_EVIDENCE[record.state]),
    fault && h("p.note.bad", fault),
    notice && h("p.note.warn", notice),
  );
}
