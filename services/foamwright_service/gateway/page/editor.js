// Loads the editor that a problem brings with it. docs/page.md describes how to write one.

import { json, route } from "./api.js";
import { h, svg } from "./dom.js";
import { fields } from "./fields.js";

/** It is fetched as text, since `import` cannot send the token. */
async function imported(script) {
  const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  try {
    return await import(address);
  } finally {
    URL.revokeObjectURL(address);
  }
}

/** The style holds only within `element`, so it cannot disturb the rest of the page. */
function styled(element, style) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`.own-editor { ${style} }`);
  document.adoptedStyleSheets = [sheet];
  return h("div.own-editor", element);
}

/**
 * `{ element, show, isWide, pictures }`: the problem's own editor, or else a field for each variable.
 * It alters `design` in place and calls `changed`; `show` makes it follow `design`.
 */
export async function editorOf(problem, design, changed, signal) {
  const plain = () => fields(problem, design, changed);
  try {
    const { script, style } = await json(route("problems", problem.name, "editor"), { signal });
    if (script === null) return plain();
    const module = await imported(script);
    const editor = module.default({ problem, design, changed, h, svg, fields: plain });
    editor.show();
    signal.throwIfAborted();
    return { ...editor, element: styled(editor.element, style) };
  } catch (error) {
    const { element, show } = plain();
    const why = h("p.note.bad", { role: "alert" }, `This problem's editor does not work. ${error}`);
    return { element: h("div.stack", why, element), show };
  }
}
