// Finds the problem that an address names, or else the one that the reader most likely wants.

import { json, route } from "./api.js";

/** All the `problems`, and the `problem` with this name. Without one, that of the latest design. */
export async function problemNamed(name, signal) {
  const [{ problems, broken }, latest] = await Promise.all([
    json(route("problems"), { signal }),
    name ? null : json(route("evaluations"), { query: { limit: 1 }, signal }),
  ]);
  const problem = name
    ? problems.find((each) => each.name === name)
    : likeliest(problems, latest.evaluations[0]?.problem);
  if (problem) return { problem, problems };
  throw new Error(Object.hasOwn(broken, name) ? broken[name] : `There is no problem ${name}.`);
}

/** The first of `names` that is a problem. Failing that, the last that the server lists. */
export function likeliest(problems, ...names) {
  const found = names.map((name) => problems.find((each) => each.name === name));
  return found.find(Boolean) ?? problems.at(-1);
}
