// The banner that says when the server is slow or away. It stays while any request is in trouble.

const troubles = new Map();

function show() {
  const banner = document.getElementById("trouble");
  banner.textContent = [...troubles.values()].at(-1) ?? "";
  banner.hidden = !troubles.size;
}

/** One request's say in the banner. */
export function trouble() {
  const key = Symbol();
  return {
    report(text) {
      troubles.set(key, text);
      show();
    },
    end() {
      if (troubles.delete(key)) show();
    },
  };
}
