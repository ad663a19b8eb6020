// PitzDaily's geometry, in millimetres. It must follow the pointer, so it is computed here;
// tests/page checks it against the problem's own.

export const REGION = [
  [0, 0],
  [25, 10],
  [220, 14],
  [276, -18.0675],
  [210, -50],
  [-2, -50],
];
export const CHANNEL = [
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
