// An evaluation's pictures. They are fetched by script, since an <img> cannot send the token.

import { artefact, json, route } from "./api.js";
import { failure, h, put } from "./dom.js";

/** Captions by name. */
async function captionsOf(record, signal) {
  return (await json(route("evaluations", record.id, "pictures"), { signal, isLong: true }))
    .pictures;
}

/** Fills `element` with what `draw` gives. A failure can be tried again. */
function drawnInto(element, draw) {
  put(element, h("p.waiting", "Drawing…"));
  const again = h("p", h("button", { onclick: () => drawnInto(element, draw) }, "Try again"));
  draw()
    .catch((error) => error.name !== "AbortError" && h("div.stack", failure(error), again))
    .then((content) => put(element, content));
  return element;
}

function figure(record, name, caption, signal) {
  const save = h("span");
  const frame = drawnInto(h("div.frame"), async () => {
    const src = URL.createObjectURL(await artefact(record, `${name}.png`, signal));
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    const image = h("img", { src, alt: caption || name, "data-picture": name });
    await image.decode();
    const zoom = h("button.zoom", { "aria-pressed": "false", title: "Enlarge" }, image);
    zoom.addEventListener("click", () => (zoom.ariaPressed = String(zoom.ariaPressed !== "true")));
    put(save, h("a", { href: src, download: `${record.id}-${name}.png` }, `${name}.png`));
    return zoom;
  });
  return h("figure", frame, h("figcaption", h("span", caption), save));
}

/** The first `most` of an evaluation's pictures. */
export function gallery(record, signal, most = Infinity) {
  return drawnInto(h("div.stack"), async () => {
    const shown = Object.entries(await captionsOf(record, signal)).slice(0, most);
    return shown.map(([name, caption]) => figure(record, name, caption, signal));
  });
}

/** The first `most` pictures of two evaluations, side by side and marked with their `labels`. */
export function pairedPictures(records, labels, signal, most = Infinity) {
  return drawnInto(h("div.stack"), async () => {
    const captions = await Promise.all(records.map((record) => captionsOf(record, signal)));
    function labelled(name, index) {
      const shown = Object.hasOwn(captions[index], name)
        ? figure(records[index], name, captions[index][name], signal)
        : h("p.empty.card", `No ${name} picture.`);
      return h("div.lettered", h("span.letter", labels[index]), shown);
    }
    const names = [...new Set(captions.flatMap(Object.keys))].slice(0, most);
    return names.map((name) => h("div.halves", labelled(name, 0), labelled(name, 1)));
  });
}
