// PitzDaily's editor for the page: five points to drag, or to move with the arrow keys.
//
// The geometry is in millimetres. It must follow the pointer, so it is computed here, and
// tests/page checks it against the problem's own.

const REGION = [
  [0, 0],
  [25, 10],
  [220, 14],
  [276, -18.0675],
  [210, -50],
  [-2, -50],
];
const CHANNEL = [
  [-20.6, 0],
  [0, 0],
  [0, -25.4],
  [206, -25.4],
  [290, -16.6],
  [290, 16.6],
  [206, 25.4],
  [-20.6, 25.4],
];
const HEAD = [
  [-10, 0],
  [0, 0],
];
const TAIL = [
  [276, -18.0675],
  [287.397, -16.8678],
];
const MIDDLE = [120, -20];
const EDGES = REGION.map((corner, i) => [corner, REGION[(i + 1) % REGION.length]]);

const dot = (a, b) => a[0] * b[0] + a[1] * b[1];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
const between = (a, b, share) => a.map((value, axis) => value + share * (b[axis] - value));

/** The Catmull-Clark curve of five control points. */
export function curve(controls) {
  let points = [...HEAD, ...controls.toSorted((a, b) => dot(minus(a, b), TAIL[0])), ...TAIL];
  for (let pass = 0; pass < 6; pass++) {
    points = points.flatMap((point, i, old) => {
      if (i === old.length - 1) return [point];
      const moved = i ? between(point, between(old[i - 1], old[i + 1], 0.5), 0.25) : point;
      return [moved, between(point, old[i + 1], 0.5)];
    });
  }
  return points;
}

export function isInside(point) {
  return EDGES.every(([a, b]) => dot([a[1] - b[1], b[0] - a[0]], minus(point, a)) <= 1e-9);
}

/** The nearest place in the region, to a hundredth of a millimetre. */
export function confined(point) {
  const rounded = (place) => place.map((value) => Math.round(100 * value) / 100);
  if (isInside(rounded(point))) return rounded(point);
  const feet = EDGES.map(([a, b]) => {
    const share = dot(minus(point, a), minus(b, a)) / dot(minus(b, a), minus(b, a));
    return between(a, b, Math.min(1, Math.max(0, share)));
  });
  const distance = (foot) => Math.hypot(...minus(foot, point));
  const nearest = feet.reduce((a, b) => (distance(a) <= distance(b) ? a : b));
  return rounded(between(nearest, MIDDLE, 5e-4)); // far enough in that rounding keeps it there
}

const [LEFT, TOP, WIDTH, HEIGHT] = [-24, 28, 318, 84];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const listed = (points) => points.map(([x, y]) => `${x},${-y}`).join(" ");

export default function wallEditor({ design, changed, h, svg, fields }) {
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

  const inputs = fields();

  function show() {
    inputs.show();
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
  const sketch = h("div", h("div.sketch", drawing, handles), h("p.hint", hint));
  return { element: h("div.stack.pitzdaily", sketch, inputs.element), show, isWide: true };
}
