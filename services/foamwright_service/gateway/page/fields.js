// An input for each variable, which suits any problem.

import { field, h, select } from "./dom.js";

export function fields(problem, design, changed) {
  const inputs = problem.variables.map(({ kind, lower, upper, options, description }, index) => {
    function oninput({ target }) {
      if (target.value === "") return;
      design[index] = Number(target.value);
      changed();
    }
    const title = [description, !options.length && `${lower} to ${upper}`]
      .filter(Boolean)
      .join(": ");
    if (options.length)
      return select(
        options.map((name, i) => [i, name]),
        null,
        { title, oninput },
      );
    const step = kind === "integer" ? 1 : "any";
    return h("input", {
      type: "number",
      min: lower,
      max: upper,
      step,
      required: true,
      title,
      oninput,
    });
  });

  function show() {
    inputs.forEach((input, index) => {
      // What is being typed, such as "0.", is left as it is.
      if (
        input.value === ""
          ? input !== document.activeElement
          : Number(input.value) !== design[index]
      ) {
        input.value = Number(design[index].toPrecision(15));
      }
    });
  }
  const labelled = problem.variables.map(({ name, unit }, index) =>
    field(unit ? `${name}, ${unit}` : name, inputs[index]),
  );
  return { element: h("div.fields", labelled), show };
}
