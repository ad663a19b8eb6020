import { token } from "../api.js";
import { field, h } from "../dom.js";

export function signIn(retry) {
  const wasWrong = Boolean(token.get());
  token.set(null);
  document.getElementById("sign-out").hidden = true;
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
    pattern: "\\s*[!-~]+\\s*",
    title: "Printable ASCII, with no spaces",
  });
  function onsubmit(event) {
    event.preventDefault();
    token.set(input.value.trim());
    retry();
  }
  return h(
    "form.card.sign-in.stack",
    { onsubmit },
    h("h1", "Sign in"),
    h(
      "p.muted",
      "This server needs its ",
      h("code", "FOAMWRIGHT_TOKEN"),
      ". Only this tab keeps it.",
    ),
    wasWrong && h("p.note.bad", { role: "alert" }, "That token is wrong."),
    field("Token", input),
    h("button.primary", "Sign in"),
  );
}
