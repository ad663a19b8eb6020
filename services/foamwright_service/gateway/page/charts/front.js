// Two of a problem's objectives against each other, with the designs that no other beats.

import { h } from "../dom.js";
import { goal, number } from "../format.js";
import { chart, cloud, dot, legend, scaleOf } from "./frame.js";

/**
 * `axes` are the numbers of the two objectives to show. `front`, `others`, `chosen` and `baseline`
 * are designs with `objectives`. A click calls `pick` with the nearest design of the front.
 */
export function frontChart({ objectives, axes, front, others = [], chosen, baseline, pick }) {
  const inScale = baseline?.objectives.length ? [...front, baseline] : front;
  const [x, y] = axes.map((axis) => scaleOf(inScale.map((each) => each.objectives[axis])));
  const placeOf = (design) => [x.at(design.objectives[axes[0]]), y.at(design.objectives[axes[1]])];
  const placesOf = (reason) => others.filter((each) => each.reason === reason).map(placeOf);

  function onclick(event) {
    const box = event.currentTarget.getBoundingClientRect();
    function distance(design) {
      const [right, up] = placeOf(design);
      const fromLeft = box.left + right * box.width - event.clientX;
      return Math.hypot(fromLeft, box.bottom - up * box.height - event.clientY);
    }
    pick(front.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  }
  const [xTitle, yTitle] = axes.map((axis) => goal(objectives[axis]));
  const description = `A front of ${front.length} designs: ${yTitle}, against ${xTitle}.`;
  const titled = (design) => ({
    title: design.objectives.map((value) => number(value)).join(", "),
  });
  const unmet = placesOf("unmet_constraint");
  return [
    chart(
      { description, yTicks: y.ticks, xTicks: x.ticks, yTitle, xTitle },
      cloud("unmet", unmet),
      cloud("idle", placesOf("converged")),
      cloud("front busy", front.map(placeOf)),
      h("div.picker", { onclick }),
      inScale !== front && dot("i.dot.baseline", placeOf(baseline), titled(baseline)),
      chosen && dot("i.dot.chosen", placeOf(chosen), titled(chosen)),
    ),
    legend(
      ["busy", "front"],
      others.length > 0 && ["idle", "beaten"],
      unmet.length > 0 && ["unmet", "breaks a limit"],
      inScale !== front && ["baseline", "baseline"],
    ),
  ];
}
