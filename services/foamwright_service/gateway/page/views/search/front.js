// A search's front, from which the reader picks a design. The address holds the pick and the axes.

import { frontChart } from "../../charts/front.js";
import { card, field, h, put, refresh, select } from "../../dom.js";
import { count } from "../../format.js";

/** `show(search, solved)` gives the chosen design. `redraw` is called when the reader chooses. */
export function frontCard(place, redraw) {
  const body = h("div");
  const axesMenus = h("div.tools.actions");
  const position = h("span.muted");
  let neighbours = [];
  const stepper = (label, side) =>
    h("button", { onclick: () => neighbours[side] && pick(neighbours[side]) }, label);
  const steppers = h("div.tools", position, stepper("← Previous", 0), stepper("Next →", 1));

  function choose(changes) {
    place.remember(changes);
    redraw();
  }
  const pick = (design) => choose({ design: design.id });

  function axisOf(name, usual, objectives) {
    const asked = place.query.get(name);
    return Object.hasOwn(objectives, asked) && /^\d+$/.test(asked) ? Number(asked) : usual;
  }
  function menu(label, name, chosen, objectives) {
    const options = objectives.map((each, index) => [index, each.expression]);
    const onchange = ({ target }) => choose({ [name]: target.value });
    return field(label, select(options, chosen, { onchange }));
  }

  function show({ front, leader, baseline, objectives }, others) {
    const axes = [axisOf("across", 0, objectives), axisOf("up", 1, objectives)];
    const indexOf = (id) => front.findIndex((each) => each.id === id);
    const asked = indexOf(place.query.get("design"));
    const index = asked >= 0 ? asked : indexOf(leader?.id);
    const chosen = front[index];
    neighbours = [front[index - 1], front[index + 1]];
    steppers.hidden = !front.length;
    put(position, `${count(index + 1)} of ${count(front.length)}`);
    if (objectives.length > 2) {
      refresh(axesMenus, axes, () => [
        menu("Across", "across", axes[0], objectives),
        menu("Up", "up", axes[1], objectives),
      ]);
    }
    refresh(body, [axes, chosen?.id, front.length, others.length, baseline], () =>
      front.length
        ? frontChart({ objectives, axes, front, others, chosen, baseline, pick })
        : h("p.empty", "No design is feasible yet."),
    );
    return chosen;
  }
  return { element: card("Front", steppers, axesMenus, body), show };
}
