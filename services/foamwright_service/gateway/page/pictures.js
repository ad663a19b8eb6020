// An evaluation's pictures. They are fetched by script, since an <img> cannot send the token.

import { artefact, json, route } from "./api.js";
import { failure, h, put } from "./dom.js";

/** Captions by name. */
export async function captionsOf(record, signal) {
  return (await json(route("evaluations", record.id, "pictures"), { signal })).pictures;
}

/** Fills `element` with what `draw` gives. A failure, as during a restart, can be tried again. */
export function drawnInto(element, draw) {
  put(element, h("p.waiting", "Drawing…"));
  const again = h("p", h("button", { onclick: () => drawnInto(element, draw) }, "Try again"));
  draw()
    .catch((error) => error.name !== "AbortError" && h("div.stack", failure(error), again))
    .then((content) => put(element, content));
  return element;
}

export function figure(record, name, caption, signal) {
  const save = h("span");
  const frame = drawnInto(h("div.frame"), async () => {
    const reply = await artefact(record, `${name}.png`, signal);
    const src = URL.createObjectURL(await reply.blob());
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
