// The design that a search puts forward, or that the reader has picked, beside the baseline.

import { addressOf, linkTo } from "../../address.js";
import { objectives } from "../../answer.js";
import { json, route } from "../../api.js";
import { designsCard, resultsTable } from "../../comparison.js";
import { designList } from "../../design.js";
import { card, failure, h, put } from "../../dom.js";
import { downloadsCard } from "../../downloads.js";
import { number, verdict } from "../../format.js";
import { gallery, pairedPictures } from "../../pictures.js";

const PICTURES = 1;

function roleOf(search, chosen) {
  if (chosen.reason !== "converged") return "Closest";
  if (search.objectives.length > 1) return "Chosen";
  return search.state === "done" ? "Winner" : "Leader";
}

function confirmation({ confirmations }, chosen) {
  const check = confirmations.find((each) => String(each.design) === String(chosen.design));
  if (!check) return null;
  const values = check.objectives.map((value) => number(value)).join(", ");
  const link = h("a", { href: linkTo(check.id) }, values || "details");
  return h("p.confirmation", `At the ${check.fidelity} fidelity: `, verdict(check), " ", link);
}

export function leaderCard(search, chosen) {
  if (!chosen) return card("Leader", null, h("p.empty", "No design is feasible yet."));
  const { baseline, description: problem } = search;
  const role = roleOf(search, chosen);
  const pair = [baseline, chosen].map((record) => ({ record, problem }));
  const links = h(
    "div.tools",
    h("a", { href: addressOf(["try", search.problem], { from: chosen.id }) }, "Edit"),
    h("a", { href: linkTo(chosen.id) }, "Details"),
  );
  const body = h(
    "div.stack",
    role === "Closest" &&
      h("p.note.unmet", "No design meets the limits yet. This one misses them least."),
    h("p.headline", objectives(chosen, problem)),
    confirmation(search, chosen),
    baseline &&
      baseline.reason !== "converged" &&
      h("p.muted", "The baseline: ", verdict(baseline)),
    h(
      "div.tall",
      baseline ? resultsTable(pair, ["Baseline", role]) : designList(problem, chosen.design),
    ),
  );
  return card(role, links, body);
}

function filesOf(chosen, signal) {
  const files = h("div");
  json(route("evaluations", chosen.id), { signal })
    .then((record) => downloadsCard(record, signal, "Download this design"))
    .catch(failure)
    .then((content) => put(files, content));
  return files;
}

/** Its `pictures`, `design` and `files`. They are fetched again only when another design is chosen. */
export function winnerSection(signal) {
  const pictures = h("div.stack");
  const design = h("div");
  const files = h("div");
  let shown, watch;

  function show(search, chosen) {
    const { baseline, description: problem } = search;
    const labels = ["Baseline", chosen && roleOf(search, chosen)];
    const signature = String([baseline?.id, chosen?.id, labels]);
    if (signature === shown || !chosen) return;
    shown = signature;
    watch?.abort();
    watch = new AbortController();
    const whileChosen = AbortSignal.any([signal, watch.signal]);
    // The old pictures' room is kept, so that the page does not jump at each new leader.
    pictures.style.minHeight = `${pictures.offsetHeight}px`;
    put(
      pictures,
      baseline?.id
        ? pairedPictures([baseline, chosen], labels, whileChosen, PICTURES)
        : gallery(chosen, whileChosen, PICTURES),
    );
    const pair = [baseline, chosen].map((record) => ({ record, problem }));
    put(design, baseline && designsCard(pair, labels));
    put(files, filesOf(chosen, whileChosen));
  }
  return { pictures, design, files, show };
}
