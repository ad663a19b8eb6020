// Two evaluations, side by side.

import { linkTo } from "../address.js";
import { answer } from "../answer.js";
import { designsCard, resultsTable } from "../comparison.js";
import { card, h, refresh } from "../dom.js";
import { described, follow, isFinished } from "../evaluations.js";
import { pairedPictures } from "../pictures.js";

const LETTERS = ["A", "B"];
const KINDS = { problem: "problems", revision: "versions of the problem", fidelity: "fidelities" };

function caution([a, b]) {
  const name = Object.keys(KINDS).find((each) => a.record[each] !== b.record[each]);
  const text = `These are of different ${KINDS[name]}, so their values may not be comparable.`;
  return name && h("p.note.warn", text);
}

export async function compare({ path: [, ...ids], signal }) {
  if (ids.length !== 2) throw new Error("Tick two evaluations in the list to compare them.");
  const pair = await Promise.all(ids.map((id) => described(id, signal)));
  const table = h("div");
  const pictures = h("div");

  function head(member, index) {
    const { record, problem } = member;
    const state = h("div");
    follow(record, signal, (latest, notice) => {
      member.record = latest;
      const records = pair.map((each) => each.record);
      refresh(state, [latest, notice], () => answer(latest, problem, notice));
      refresh(table, records, () => resultsTable(pair, LETTERS));
      refresh(pictures, records.map(isFinished), () => pairedPictures(records, LETTERS, signal));
    });
    const letter = h("span.letter", LETTERS[index]);
    const title = [letter, ` ${record.problem} `, h("span.unit", record.fidelity)];
    return card(title, h("a.id", { href: linkTo(record.id) }, record.id), state);
  }
  return [
    h("h1", "Compare"),
    caution(pair),
    h("div.halves", pair.map(head)),
    pictures,
    h("div.halves.ragged", card("Results", null, table), designsCard(pair, LETTERS)),
  ];
}
