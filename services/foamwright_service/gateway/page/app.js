// Shows the view that the address names. A view is `async ({ parts, query, signal }) => content`,
// and `signal` is aborted when the reader leaves it.

import { token } from "./api.js";
import { failure, h, put } from "./dom.js";
import { compare } from "./views/compare.js";
import { evaluation } from "./views/evaluation.js";
import { list } from "./views/list.js";
import { overview } from "./views/overview.js";
import { reference } from "./views/reference.js";
import { signIn } from "./views/sign-in.js";
import { tryDesign } from "./views/try.js";

const VIEWS = new Map([
  ["overview", overview],
  ["evaluations", (place) => (place.parts.length ? evaluation(place) : list(place))],
  ["compare", compare],
  ["try", tryDesign],
  ["api", reference],
]);
const main = document.querySelector("main");
const signOut = document.getElementById("sign-out");
let visit;

async function unknown() {
  throw new Error("The page has no such view.");
}

async function show(instead) {
  const isFirst = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const home = location.pathname.endsWith("/docs") && !location.hash ? "api" : "overview";
  const [path, search] = location.hash.slice(1).split(/\?(.*)/);
  const [name = home, ...parts] = path.split("/").filter(Boolean);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(name) ? "page" : null;
  }
  signOut.hidden = !token.get();
  document.getElementById("trouble").hidden = true;
  let content;
  try {
    const place = {
      parts: parts.map(decodeURIComponent),
      query: new URLSearchParams(search),
      signal,
    };
    content = await (instead ?? VIEWS.get(name) ?? unknown)(place);
  } catch (error) {
    const again = h("button", { onclick: () => show() }, "Try again");
    content = [h("h1", "This cannot be shown"), failure(error), h("p", again)];
  }
  if (signal.aborted) return;
  put(main, content);
  document.title = `${main.querySelector("h1").textContent} · Foamwright`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? (isFirst ? null : main))?.focus({ preventScroll: true });
}

addEventListener("hashchange", () => show());
addEventListener("unauthorised", () => show(() => signIn(show)));
signOut.addEventListener("click", () => {
  token.set(null);
  show();
});
show();
