// Buttons that save a file. Files are fetched by script, since a link cannot send the token.

import { artefact, blob } from "./api.js";
import { action, card, h } from "./dom.js";

function save(content, fileName, signal) {
  const href = URL.createObjectURL(content);
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  h("a", { href, download: fileName }).click();
}

/** `report()` gives the report's `path` and `query`, and a `name` for its file. */
export function reportButton(report, refusal, signal) {
  return action("button", "Download report", refusal, async () => {
    const { path, query, name } = report();
    save(await blob(path, { query, signal, isLong: true }), `${name}-report.html`, signal);
  });
}

export function downloadsCard(record, signal, title = "Downloads") {
  const refusal = h("div");
  function button(name, content) {
    const fileName = `${record.id}-${name === "log" ? "log.txt" : name}`;
    return action("button", name, refusal, async () => save(await content(), fileName, signal));
  }
  const asJson = () => new Blob([JSON.stringify(record, null, 2)], { type: "application/json" });
  const wereDropped = record.iterations > 0 && !record.artefacts.length;
  return card(
    title,
    null,
    h(
      "div.tools",
      record.artefacts.map((name) => button(name, () => artefact(record, name, signal))),
      button("evaluation.json", asJson),
    ),
    wereDropped && h("p.muted", "Its other files were not kept, for lack of space."),
    refusal,
  );
}
