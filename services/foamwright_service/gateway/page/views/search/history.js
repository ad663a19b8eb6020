// What a search has evaluated, a row for each design. Only what is new is fetched.

import { json, route } from "../../api.js";
import { isFailure } from "../../format.js";

export class History {
  rows = [];
  #next = 0;
  #hasDesigns = false;

  constructor(id, signal) {
    this.path = route("searches", id, "history");
    this.signal = signal;
  }

  /** Designs make it many times larger, so they are fetched only once there is a failure to place. */
  async catchUp(search) {
    const designs = Object.keys(search.reasons).some(isFailure);
    const earlier = designs === this.#hasDesigns ? this.rows : [];
    const query = { after: earlier.length ? this.#next : 0, designs };
    const { next, ...columns } = await json(this.path, { query, signal: this.signal });
    const rowAt = (_, index) => ({
      id: columns.id[index],
      spent: columns.spent[index],
      reason: columns.reason[index],
      objectives: columns.objectives[index],
      margins: columns.margins[index],
      design: columns.design?.[index],
    });
    // A search may sift designs at a cheaper fidelity, whose values do not compare with its own.
    const isComparable = (_, index) => columns.fidelity[index] === search.fidelity;
    this.rows = earlier.concat(columns.id.map(rowAt).filter(isComparable));
    this.#next = next;
    this.#hasDesigns = designs;
  }
}
