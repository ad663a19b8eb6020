// Requests to the gateway. Addresses are relative, so the page works under a proxy's prefix.

import { trouble } from "./banner.js";

const TOKEN = "foamwright-token";
const SLOW_MS = 5000;
const LOST_MS = 30_000;
const RETRY_MS = 1000;
const AWAY_STATUSES = [502, 503, 504];

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => (value ? sessionStorage.setItem(TOKEN, value) : sessionStorage.removeItem(TOKEN)),
};

export const route = (...parts) => ["v1", ...parts.map(encodeURIComponent)].join("/");

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `query` may hold lists. Empty values are left out. */
function withQuery(path, query) {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) {
      if (value != null && value !== "") search.append(name, value);
    }
  }
  return search.size ? `${path}?${search}` : path;
}

async function refusalOf(reply) {
  if (reply.status === 401) dispatchEvent(new Event("unauthorised"));
  const body = await reply.json().catch(() => ({}));
  const error = new Error(body.detail ?? `The server answered ${reply.status}.`);
  return Object.assign(error, {
    status: reply.status,
    isAway: AWAY_STATUSES.includes(reply.status),
  });
}

/** One try. The body is read here too, since the server may go away in the middle of it. */
async function fetched(address, { headers = {}, ...options }) {
  if (token.get()) headers = { ...headers, Authorization: `Bearer ${token.get()}` };
  let reply;
  try {
    reply = await fetch(address, { headers, ...options });
    if (reply.ok) return await reply.blob();
  } catch {
    throw Object.assign(new Error("The server does not answer."), { isAway: true });
  }
  throw await refusalOf(reply);
}

/**
 * The body of a successful reply. A refusal is thrown, in the server's words and with its `status`.
 *
 * While the server is away, the banner says so, and a GET is repeated until `signal` is aborted.
 * `isLong` marks work that may rightly take minutes, such as a report.
 */
export async function blob(path, { query = {}, signal, isLong, ...options } = {}) {
  const banner = trouble();
  const isRepeatable = !options.method;
  const warn = () => banner.report("The server is slow, so this may be out of date.");
  const late = !isLong && setTimeout(warn, SLOW_MS);
  try {
    while (true) {
      const limits = [signal, isRepeatable && !isLong && AbortSignal.timeout(LOST_MS)];
      try {
        const limit = AbortSignal.any(limits.filter(Boolean));
        return await fetched(withQuery(path, query), { ...options, signal: limit });
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error.isAway && isRepeatable)) throw error;
        clearTimeout(late);
        banner.report(`${error.message} Trying again…`);
      }
      await pause(RETRY_MS);
    }
  } finally {
    clearTimeout(late);
    banner.end();
  }
}

export const json = async (path, options) => JSON.parse(await (await blob(path, options)).text());

export const send = (method, path, body, options) =>
  json(path, { method, body: JSON.stringify(body), ...options });

export const artefact = (record, name, signal) =>
  blob(route("evaluations", record.id, "artefacts", name), { signal, isLong: true });

/** Calls `step` after each pause while the tab shows, until it gives true or the view is left. */
export async function poll(signal, pauseMs, step) {
  const banner = trouble();
  signal.addEventListener("abort", banner.end);
  while (true) {
    await pause(pauseMs);
    if (signal.aborted) return;
    try {
      const isOver = !document.hidden && (await step());
      banner.end();
      if (isOver === true) return;
    } catch (error) {
      if (!signal.aborted) banner.report(`${error.message} Trying again…`);
    }
  }
}
