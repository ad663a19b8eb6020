// Fetching and following evaluations.

import { json, poll, route } from "./api.js";

/** Of an evaluation or a search. */
export const isFinished = ({ state }) => !["queued", "running"].includes(state);

/** Calls `show` with an evaluation and the server's notice: now, and until it has finished. */
export function follow(record, signal, show) {
  show(record);
  if (isFinished(record)) return;
  poll(signal, 200, async () => {
    const query = { id: record.id, wait_s: 1 };
    const { evaluations, notice } = await json(route("evaluations"), { query, signal });
    show(evaluations[0], notice);
    return isFinished(evaluations[0]);
  });
}

/** An evaluation's `record`, its `problem` as it was then, and the `present` one if there is one. */
export async function described(id, signal) {
  const [record, problem, { problems }] = await Promise.all([
    json(route("evaluations", id), { signal }),
    json(route("evaluations", id, "problem"), { signal }),
    json(route("problems"), { signal }),
  ]);
  return { record, problem, present: problems.find((each) => each.name === record.problem) };
}
