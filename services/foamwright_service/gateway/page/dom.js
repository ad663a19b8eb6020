// Builds elements. A string child is always a text node, so no name or log can become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** `h("a.button.quiet", { href }, "text", child)`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return filled(element, attributes, rest);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces an element's children. Lists are flattened; null, false and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

const shownIn = new WeakMap();
const postponed = new WeakMap();
const PRESS_MS = 200;
const FOCUSABLE = "a:not([tabindex]), button, input, select, summary";

/** Redraws only when `data` has changed, and keeps the keyboard's place. */
export function refresh(element, data, draw) {
  clearTimeout(postponed.get(element));
  // A click is lost if its link or button is replaced while it is held down.
  if (element.querySelector("a:active, button:active")) {
    postponed.set(element, setTimeout(refresh, PRESS_MS, element, data, draw));
    return;
  }
  const signature = JSON.stringify(data);
  if (shownIn.get(element) === signature) return;
  shownIn.set(element, signature);
  const place = [...element.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  put(element, draw(data));
  element.querySelectorAll(FOCUSABLE)[place]?.focus({ preventScroll: true });
}

export function card(title, tools, ...content) {
  return h("section.card", h("div.bar", h("h2", title), tools), content);
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

/** `options` are values, or [value, label] pairs. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, each]));
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, pairs.map(option));
}

/** A table whose rows are [label, value, …]. */
export function facts(rows, headings) {
  const row = ([label, ...values]) =>
    h(
      "tr",
      h("th", { scope: "row" }, label),
      values.map((value) => h("td", value)),
    );
  const head =
    headings &&
    h(
      "thead",
      h(
        "tr",
        headings.map((text) => h("th", text)),
      ),
    );
  return h("table.facts", head, h("tbody", rows.map(row)));
}

export function failure(error) {
  return error.name === "AbortError" ? null : h("p.note.bad", { role: "alert" }, error.message);
}

/**
 * A button that does one thing at a time, and says in `refusal` why it could not.
 *
 * It ignores the second click of a double click, which may have been meant for what lay here before.
 */
export function action(selector, label, refusal, act) {
  async function onclick(event) {
    if (event.detail > 1 || button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    put(refusal);
    await act().catch((error) => put(refusal, failure(error)));
    button.ariaBusy = null;
  }
  const button = h(selector, { type: "button", onclick }, label);
  return button;
}

/** A form's `onsubmit`, which likewise does one thing at a time. */
export function submission(refusal, act) {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    put(refusal);
    await act().catch((error) => put(refusal, failure(error)));
    isBusy = false;
  };
}
