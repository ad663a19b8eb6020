// An evaluation's pictures. They are fetched by script, since an <img> cannot send the token.

import { artefact, json, route } from "./api.js";
import { failure, h, put } from "./dom.js";

/** Captions by name. */
export async function captionsOf(record, signal) {
  return (await json(route("evaluations", record.id, "pictures"), { signal })).pictures;
}

export function figure(record, name, caption, signal) {
  const frame = h("div.frame", h("p.waiting", "Drawing…"));
  const save = h("span");
  artefact(record, `${name}.png`, signal)
    .then(async (reply) => {
      const src = URL.createObjectURL(await reply.blob());
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      const image = h("img", { src, alt: caption || name, "data-picture": name });
      await image.decode();
      const zoom = h("button.zoom", { "aria-pressed": "false", title: "Enlarge" }, image);
      zoom.addEventListener(
        "click",
        () => (zoom.ariaPressed = String(zoom.ariaPressed !== "true")),
      );
      put(frame, zoom);
      put(save, h("a", { href: src, download: `${record.id}-${name}.png` }, `${name}.png`));
    })
    .catch((error) => put(frame, failure(error)));
  return h("figure", frame, h("figcaption", h("span", caption), save));
}

/** The first `most` of an evaluation's pictures. */
export function gallery(record, signal, most = Infinity) {
  const element = h("div.stack", h("p.waiting", "Drawing…"));
  captionsOf(record, signal)
    .then((captions) => {
      const shown = Object.entries(captions).slice(0, most);
      put(
        element,
        shown.map(([name, caption]) => figure(record, name, caption, signal)),
      );
    })
    .catch((error) => put(element, failure(error)));
  return element;
}
