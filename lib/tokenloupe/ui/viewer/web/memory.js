// A view's settings on their way to and from view_state.py.

import { utf8 } from "./columns.js";

export const FINGERPRINT_BYTES = 256;
const REPORT_DELAY = 250; // milliseconds of rest, so that scrolling and typing send nothing

/**
 * Knows a text by its start, which is all that the view may have of it yet.
 * @param {Uint8Array} text
 */
export const fingerprintOf = (text) =>
  text.subarray(0, FINGERPRINT_BYTES).reduce((hash, byte) => (hash * 257 + byte + 1) % 2147483647, 0);

/**
 * Parts what `view_state.enclosed` joined.
 * @param {Uint8Array} data
 * @returns {{ opening: Opening, payload: Uint8Array }}
 */
export function openEnclosed(data) {
  const end = 4 + new DataView(data.buffer, data.byteOffset).getUint32(0, true);
  return { opening: JSON.parse(utf8.decode(data.subarray(4, end))), payload: data.subarray(end) };
}

export class Reporter {
  /** @type {Opening | undefined} */
  opening;
  /** @type {string | undefined} */
  sent;
  /** @type {Promise<unknown>} Reports go one at a time, so that the last one made is the last one taken. */
  queue = Promise.resolve();

  /** @param {() => ViewState | null} snapshot */
  constructor(snapshot) {
    this.snapshot = snapshot;
    // The server names only an epoch's first state. The tab keeps the latest, for a view that is mounted again.
    window.tokenloupeStates ??= new Map();
    this.latest = window.tokenloupeStates;
  }

  /**
   * The state to take on, if the epoch is new to this view.
   * @param {Opening} opening
   */
  begin(opening) {
    if (opening.epoch === this.opening?.epoch) return null;
    this.opening = opening;
    this.sent = undefined;
    return this.latest.get(opening.epoch) ?? opening.state;
  }

  /** The first state of an epoch is no news. */
  soon() {
    this.sent ??= JSON.stringify(this.snapshot());
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.now(), REPORT_DELAY);
  }

  now() {
    clearTimeout(this.timer);
    const state = this.snapshot();
    if (!state || !this.opening?.address || JSON.stringify(state) === this.sent) return;
    const { address, epoch } = this.opening;
    this.sent = JSON.stringify(state);
    this.latest.set(epoch, state);
    const request = { method: "POST", body: JSON.stringify({ epoch, state }), keepalive: true };
    // With the server away, the view goes on, and its next report is whole again.
    this.queue = this.queue.then(() => fetch(address, request)).catch(() => null);
  }
}
