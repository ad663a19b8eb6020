// The ESP's editor for the page: the 49 slots as the oncoming gas sees them, to be painted.

const VANE_LEVELS = ["LBo2", "LBo1", "LBu1"]; // from the top
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A slot's place in its grid. Rows are numbered from the right, and levels from the floor. */
function placeOf(name) {
  if (name.startsWith("LB"))
    return { gridColumn: 3 - name[4], gridRow: 1 + VANE_LEVELS.indexOf(name.slice(0, 4)) };
  const span = name[1] === "2" ? 2 : 1;
  return {
    gridColumn: 3 - name[1],
    gridRow: `${17 - span * (Number(name.slice(3)) + 1)} / span ${span}`,
  };
}

/** The nearest of `slots` that lies in a direction from one of them. */
function neighbour(slots, from, [right, down]) {
  const middle = (slot) => {
    const box = slot.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  const cost = (slot) => {
    const [x, y] = middle(slot).map((value, axis) => value - middle(from)[axis]);
    const [ahead, aside] = [x * right + y * down, Math.abs(x * down + y * right)];
    return ahead > 1 && (right || aside < 1) ? ahead + aside / 4 : Infinity;
  };
  return slots.reduce((a, b) => (cost(b) < cost(a) ? b : a), from);
}

export default function slotEditor({ problem: { variables }, design, changed, h }) {
  const { options } = variables[0];
  let brush = options.indexOf("plate66");

  function paint(indices, option) {
    for (const index of indices) design[index] = option;
    changed();
  }
  const slots = variables.map(({ name }, index) =>
    h("button", {
      type: "button",
      style: placeOf(name),
      tabindex: index ? -1 : 0, // Tab stops once; the arrow keys go from slot to slot
      onfocus: ({ target }) => slots.forEach((slot) => (slot.tabIndex = slot === target ? 0 : -1)),
      onclick: () => paint([index], design[index] === brush ? 0 : brush),
      onkeydown(event) {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (ARROWS[event.key]) neighbour(slots, event.target, ARROWS[event.key]).focus();
        else if (/^\d$/.test(event.key) && options[event.key]) paint([index], Number(event.key));
        else return;
        event.preventDefault();
      },
    }),
  );
  const group = (title, prefix) => {
    const indices = [...variables.keys()].filter((index) =>
      variables[index].name.startsWith(prefix),
    );
    const fill = h(
      "button.quiet",
      {
        type: "button",
        "aria-label": `Fill the ${title.toLowerCase()}`,
        onclick: () => paint(indices, brush),
      },
      "Fill",
    );
    const grid = h(
      "div.slots",
      { role: "group", "aria-label": title },
      indices.map((index) => slots[index]),
    );
    return h("div", h("div.bar", h("h3", title), fill), grid);
  };
  const choice = (name, option) =>
    h(
      "label",
      h("input", {
        type: "radio",
        name: "brush",
        checked: option === brush,
        onchange: () => (brush = option),
      }),
      h(`span.swatch.option${option}`, option),
      name,
    );

  function show() {
    slots.forEach((slot, index) => {
      const label = `${variables[index].name}: ${options[design[index]]}`;
      Object.assign(slot, {
        className: `option${design[index]}`,
        textContent: options[design[index]],
        title: label,
        ariaLabel: label,
      });
    });
  }
  const palette = h(
    "div.palette",
    { role: "radiogroup", "aria-label": "Option" },
    h("h3", "Option"),
    options.map(choice),
  );
  const hint =
    "Click a slot to give it the chosen option, and again to open it. Or move with the arrow keys and type 0 to 7.";
  const hood = h(
    "div.hood",
    h("div.stack", palette, group("Vanes", "LB")),
    group("Plate wall", "Y"),
  );
  return { element: h("div", hood, h("p.hint", hint)), show, pictures: 2 };
}
