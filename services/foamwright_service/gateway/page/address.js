// The address and the browser's history, which hold a view's choices and how far it was scrolled.

const SCROLL_PAUSE_MS = 150;

/** `addressOf(["evaluations"], { tag: "a" })` is "#/evaluations?tag=a". A value may be a list. */
export function addressOf(parts, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, value]),
  );
  const search = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return `#/${parts.map(encodeURIComponent).join("/")}${search.size ? `?${search}` : ""}`;
}

export const linkTo = (id) => addressOf(["evaluations", id]);

/** Where the reader is now. `signal` is aborted when they leave. */
export class Place {
  constructor(signal) {
    const [path, search] = location.hash.slice(1).split(/\?(.*)/);
    this.path = path.split("/").filter(Boolean).map(decodeURIComponent);
    this.query = new URLSearchParams(search);
    this.signal = signal;
    this.hash = location.hash;
  }

  /** This address, with some of its query changed. */
  with(changes, path = this.path) {
    const query = Object.fromEntries([...this.query.keys()].map((k) => [k, this.query.getAll(k)]));
    return addressOf(path, { ...query, ...changes });
  }

  /** Puts choices in the address, so that Back and a reload find them. It adds no step to history. */
  remember(changes, path = this.path) {
    // A control may fire after the reader has gone elsewhere, as when it loses the focus.
    if (!this.#isCurrent()) return;
    history.replaceState(history.state, "", this.with(changes, path));
    Object.assign(this, new Place(this.signal));
  }

  /** Scrolls `main` to where this step of history was left, and goes on noting where it is. */
  resumeScrolling(main) {
    const top = history.state?.top ?? 0;
    // Pictures arrive later, so the view may not yet be as tall as it was.
    main.style.minHeight = top ? `${top + innerHeight - main.offsetTop}px` : "";
    scrollTo(0, top);
    const note = () => this.#isCurrent() && history.replaceState({ top: scrollY }, "");
    let timer;
    function noteSoon() {
      clearTimeout(timer);
      timer = setTimeout(note, SCROLL_PAUSE_MS);
    }
    addEventListener("scroll", noteSoon, { signal: this.signal });
    addEventListener("click", note, { signal: this.signal, capture: true });
  }

  #isCurrent() {
    return !this.signal.aborted && location.hash === this.hash;
  }
}
