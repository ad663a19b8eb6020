// Requests to the gateway. Addresses are relative, so the page works under a proxy's prefix.

const TOKEN = "foamwright-token";
const PATIENCE_MS = 5000;

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN)),
};

export const route = (...parts) => ["v1", ...parts.map(encodeURIComponent)].join("/");

/** The reply, whatever its status. `query` may hold lists; empty values are left out. */
export async function send(path, { query = {}, headers = {}, ...options } = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().map((v) => [name, v]),
  );
  const search = String(new URLSearchParams(pairs.filter(([, v]) => v != null && v !== "")));
  if (token.get()) headers = { ...headers, Authorization: `Bearer ${token.get()}` };
  try {
    return await fetch(search ? `${path}?${search}` : path, { headers, ...options });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  }
}

/** A successful reply. A refusal is thrown, with the server's own words and its `status`. */
export async function request(path, options) {
  const reply = await send(path, options);
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("unauthorised"));
  const body = await reply.json().catch(() => ({}));
  const error = new Error(body.detail ?? `The server answered ${reply.status}.`);
  throw Object.assign(error, { status: reply.status });
}

export const json = async (path, options) => (await request(path, options)).json();

export const post = (path, body, signal) =>
  json(path, { method: "POST", body: JSON.stringify(body), signal });

export const artefact = (record, name, signal) =>
  request(route("evaluations", record.id, "artefacts", name), { signal });

/** Calls `step` every `pauseMs` while the tab shows, until it gives true or the view is left. */
export async function poll(signal, pauseMs, step) {
  const trouble = document.getElementById("trouble");
  function warn(text) {
    if (!signal.aborted) Object.assign(trouble, { textContent: text, hidden: false });
  }
  while (!signal.aborted) {
    const late = setTimeout(warn, PATIENCE_MS, "The server is slow, so this may be out of date.");
    try {
      const isOver = !document.hidden && (await step());
      trouble.hidden = true;
      if (isOver) return;
    } catch (error) {
      warn(`${error.message} Trying again…`);
    } finally {
      clearTimeout(late);
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

export const isFinished = (record) => !["queued", "running"].includes(record.state);

/** Calls `show` with an evaluation and the server's notice: now, and until it has finished. */
export function follow(record, signal, show) {
  show(record);
  if (isFinished(record)) return;
  poll(signal, 200, async () => {
    const query = { id: record.id, wait_s: 1 };
    const { evaluations, notice } = await json(route("evaluations"), { query, signal });
    show(evaluations[0], notice);
    return isFinished(evaluations[0]);
  });
}

/** Evaluations, each with `names` for its design, and its `problem` if that is unchanged since. */
export async function described(ids, signal) {
  const [found, { problems }] = await Promise.all([
    json(route("evaluations"), { query: { id: ids }, signal }),
    json(route("problems"), { signal }),
  ]);
  return found.evaluations.map((record) => {
    const present = problems.find((each) => each.name === record.problem);
    const names = found.variables[record.fingerprint];
    return {
      record,
      names,
      problem: present?.fingerprint === record.fingerprint ? present : undefined,
      canBeTried: String(present?.variables.map((each) => each.name)) === String(names),
    };
  });
}
