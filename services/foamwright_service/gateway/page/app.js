// Shows the view that the address names. A view is `async (place) => content`; see `Place`.

import { Place } from "./address.js";
import { token } from "./api.js";
import { failure, h, put } from "./dom.js";
import { compare } from "./views/compare.js";
import { evaluation } from "./views/evaluation.js";
import { list } from "./views/list.js";
import { newSearch } from "./views/new-search.js";
import { overview } from "./views/overview.js";
import { search } from "./views/search.js";
import { searches } from "./views/searches.js";
import { signIn } from "./views/sign-in.js";
import { tryDesign } from "./views/try.js";

const main = document.querySelector("main");
const signOut = document.getElementById("sign-out");
let visit;

function viewOf([name = "overview", detail]) {
  switch (name) {
    case "overview":
      return overview;
    case "searches":
      if (detail === "new") return newSearch;
      return detail ? search : searches;
    case "evaluations":
      return detail ? evaluation : list;
    case "compare":
      return compare;
    case "try":
      return tryDesign;
    default:
      throw new Error("The page has no such view.");
  }
}

function markInMenu([name = "overview"]) {
  for (const link of document.querySelectorAll("nav a[data-views]")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(name) ? "page" : null;
  }
}

async function show(instead) {
  const isFirst = !visit;
  visit?.abort();
  visit = new AbortController();
  const { signal } = visit;
  signOut.hidden = !token.get();
  main.inert = true; // the old view stays in sight until the new one is ready
  let place, content;
  try {
    place = new Place(signal);
    markInMenu(place.path);
    content = await (instead ?? viewOf(place.path))(place);
  } catch (error) {
    const again = h("button", { onclick: () => show() }, "Try again");
    content = [h("h1", "This cannot be shown"), failure(error), h("p", again)];
  }
  if (signal.aborted) return;
  put(main, content);
  main.inert = false;
  document.title = `${main.querySelector("h1").textContent} · Foamwright`;
  place?.resumeScrolling(main);
  const focused = main.querySelector("[autofocus]") ?? (isFirst ? null : main);
  focused?.focus({ preventScroll: true });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => show());
addEventListener("unauthorised", () => show(() => signIn(show)));
signOut.addEventListener("click", () => {
  token.set(null);
  show();
});
show();
