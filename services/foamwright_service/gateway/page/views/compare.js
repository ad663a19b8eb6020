// Two evaluations, side by side.

import { answer } from "../answer.js";
import { described, follow, isFinished } from "../api.js";
import { card, facts, h, refresh } from "../dom.js";
import { designOf, linkTo, number, output } from "../format.js";
import { captionsOf, drawnInto, figure } from "../pictures.js";

const LETTERS = ["A", "B"];
const union = (objects) => [...new Set(objects.flatMap(Object.keys))];
const letter = (index) => h("span.letter", LETTERS[index]);

function change(a, b) {
  if (typeof a !== "number" || typeof b !== "number") return "";
  if (a === b) return h("span.muted", "same");
  const signed = (value) => `${value > 0 ? "+" : ""}${number(value, 3)}`;
  return [signed(b - a), a !== 0 && h("span.unit", ` ${signed((100 * (b - a)) / Math.abs(a))}%`)];
}

function numbers(records) {
  const row = (label, [a, b]) => [label, output(a), output(b), change(a, b)];
  const outputs = records.map((record) => record.outputs);
  const rows = [
    row(
      "Objective",
      records.map((record) => record.objective),
    ),
    ...union(outputs).map((name) =>
      row(
        name,
        outputs.map((each) => each[name]),
      ),
    ),
    row(
      "Iterations",
      records.map((record) => record.iterations),
    ),
    row(
      "CPU, s",
      records.map((record) => record.cpu_s && Number(record.cpu_s.toFixed(2))),
    ),
  ];
  return facts(rows, ["", "A", "B", "B − A"]);
}

function designs(pair) {
  const [a, b] = pair.map(
    (each) => new Map(designOf(each).map((variable) => [variable.name, variable])),
  );
  const names = [...new Set([...a.keys(), ...b.keys()])];
  function row(name) {
    const shown = a.get(name)?.text === b.get(name)?.text ? "value" : "text"; // all digits if need be
    return [name, a.get(name)?.[shown] ?? "–", b.get(name)?.[shown] ?? "–"];
  }
  const different = names.filter((name) => a.get(name)?.value !== b.get(name)?.value).map(row);
  const count = h("span.muted", `${different.length} of ${names.length} values differ`);
  return card("Design", count, different.length > 0 && facts(different, ["", "A", "B"]));
}

function pictures(records, signal) {
  return drawnInto(h("div.stack"), async () => {
    const captions = await Promise.all(records.map((record) => captionsOf(record, signal)));
    const one = (name) => (record, index) => {
      const shown = Object.hasOwn(captions[index], name)
        ? figure(record, name, captions[index][name], signal)
        : h("p.empty.card", `No ${name} picture.`);
      return h("div.lettered", letter(index), shown);
    };
    return union(captions).map((name) => h("div.halves", records.map(one(name))));
  });
}

export async function compare({ parts, signal }) {
  if (parts.length !== 2) throw new Error("Tick two evaluations in the list to compare them.");
  const pair = await described(parts, signal);
  const records = pair.map((each) => each.record);
  const [table, drawn] = [h("div.scrolls"), h("div")];
  const heads = pair.map(({ record, problem }, index) => {
    const state = h("div");
    follow(record, signal, (latest, notice) => {
      records[index] = latest;
      refresh(state, [latest, notice], () => answer(latest, problem, notice));
      refresh(table, records, numbers);
      refresh(drawn, records.map(isFinished), () => pictures([...records], signal));
    });
    const title = [letter(index), ` ${record.problem} `, h("span.unit", record.fidelity)];
    return card(title, h("a.id", { href: linkTo(record.id) }, record.id), state);
  });
  const differs = (name) => records[0][name] !== records[1][name];
  const apart = [
    ["problem", "problems"],
    ["fingerprint", "versions of the problem"],
    ["fidelity", "fidelities"],
  ];
  const [, what] = apart.find(([name]) => differs(name)) ?? [];
  return [
    h("h1", "Compare"),
    what &&
      h("p.note.warn", `These are of different ${what}, so their values may not be comparable.`),
    h("div.halves", heads),
    drawn,
    h("div.halves.ragged", card("Results", null, table), designs(pair)),
  ];
}
