// Five points to drag, or to move with the arrow keys.

import { h, svg } from "../dom.js";
import { CHANNEL, REGION, confined, curve, isInside } from "./wall.js";

const [LEFT, TOP, WIDTH, HEIGHT] = [-24, 28, 318, 84];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const listed = (points) => points.map(([x, y]) => `${x},${-y}`).join(" ");

export function wallEditor(_, design, changed) {
  const point = (index) => [1000 * design[2 * index], 1000 * design[2 * index + 1]];
  const solid = svg("polygon", { class: "solid", "clip-path": "url(#channel)" });
  const wall = svg("polyline", { class: "wall" });
  const drawing = svg(
    "svg",
    { viewBox: [LEFT, -TOP, WIDTH, HEIGHT].join(" "), "aria-hidden": "true" },
    svg("clipPath", { id: "channel" }, svg("polygon", { points: listed(CHANNEL) })),
    svg("polygon", { class: "fluid", points: listed(CHANNEL) }),
    solid,
    svg("polygon", { class: "region", points: listed(REGION) }),
    svg("path", {
      class: "inflow",
      d: [6, 12.7, 19.4].map((y) => `M-17 ${-y}h11m-2.5 -1.5l2.5 1.5l-2.5 1.5`).join(""),
    }),
    wall,
  );

  function move(index, place) {
    design.splice(
      2 * index,
      2,
      ...confined(place).map((value) => Number((value / 1000).toFixed(5))),
    );
    changed();
  }
  function under({ clientX, clientY }) {
    const box = drawing.getBoundingClientRect();
    return [
      LEFT + (WIDTH * (clientX - box.left)) / box.width,
      TOP - (HEIGHT * (clientY - box.top)) / box.height,
    ];
  }
  const handles = [0, 1, 2, 3, 4].map((index) => {
    let grip; // from the pointer to the point, so that it does not jump when it is picked up
    const events = {
      onpointerdown(event) {
        grip = under(event).map((value, axis) => point(index)[axis] - value);
        event.target.setPointerCapture(event.pointerId);
      },
      onpointermove(event) {
        if (!event.target.hasPointerCapture(event.pointerId)) return;
        move(
          index,
          under(event).map((value, axis) => value + grip[axis]),
        );
      },
      onkeydown(event) {
        if (!ARROWS[event.key]) return;
        event.preventDefault();
        move(
          index,
          point(index).map(
            (value, axis) => value + ARROWS[event.key][axis] * (event.shiftKey ? 5 : 0.5),
          ),
        );
      },
    };
    return h("button.handle", { type: "button", ...events }, index + 1);
  });

  function show() {
    const points = handles.map((_, index) => point(index));
    const line = curve(points);
    wall.setAttribute("points", listed(line));
    solid.setAttribute("points", listed([...line, [line.at(-1)[0], -60], [line[0][0], -60]]));
    const within = (share) => `${100 * Math.min(1, Math.max(0, share))}%`;
    points.forEach(([x, y], index) => {
      Object.assign(handles[index].style, {
        left: within((x - LEFT) / WIDTH),
        top: within((TOP - y) / HEIGHT),
      });
      const isOutside = handles[index].classList.toggle("outside", !isInside([x, y]));
      handles[index].ariaLabel =
        `Point ${index + 1}, at ${x.toFixed(1)}, ${y.toFixed(1)} mm${isOutside ? ", outside the region" : ""}`;
    });
  }
  const hint =
    "Drag a point within the dashed region, or move it with the arrow keys; Shift takes longer steps.";
  return { element: h("div", h("div.sketch", drawing, handles), h("p.hint", hint)), show };
}
