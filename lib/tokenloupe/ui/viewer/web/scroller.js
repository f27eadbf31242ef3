// A scrolling list that draws only the rows on screen. Rows may differ in height: at a share p of the way
// down, the row a share p through the list stands a share p down the window. That reaches both ends exactly.

import { element } from "./columns.js";

const TALLEST = 15e6; // pixels; browsers cap the height of an element

/** @typedef {(index: number, old?: Row) => Row} DrawRow */

export class Scroller {
  count = 0;
  top = 0; // the row at the top of the window, with the fraction of it that is out of sight
  likely = 0; // how many rows will show, going by the last time
  /** @type {DrawRow} */
  drawRow = () => element("div", "row");
  /** @type {Map<number, Row>} */
  drawn = new Map();

  /** @param {{ before: () => void, after: (moved: Scroller) => void }} onScroll */
  constructor(onScroll) {
    this.rows = element("div", "rows");
    this.window = element("div", "window", this.rows);
    this.spacer = element("div", "spacer", this.window);
    this.node = element("div", "scroller", this.spacer);
    this.node.tabIndex = 0;
    this.node.setAttribute("role", "group");
    this.node.setAttribute("aria-label", "Tokens. Left and right step through them; with Shift, across the panels.");
    this.node.onscroll = () => {
      if (!this.hasMoved) return;
      onScroll.before();
      this.paint();
      onScroll.after(this);
    };
  }

  get hasMoved() {
    return this.node.scrollTop !== this.paintedAt;
  }

  get share() {
    const room = this.node.scrollHeight - this.node.clientHeight;
    return room > 0 ? Math.min(1, Math.max(0, this.node.scrollTop / room)) : 0;
  }

  set share(share) {
    this.node.scrollTop = share * (this.node.scrollHeight - this.node.clientHeight);
    this.paint(share); // as `scrollTop` is rounded, and one pixel of it may stand for many rows
  }

  /**
   * `drawRow(index, old)` may hand back the old row if that is still right.
   * @param {number} count
   * @param {DrawRow} drawRow
   * @param {number} top
   */
  show(count, drawRow, top) {
    this.likely = this.drawn.size;
    this.count = count;
    this.drawRow = drawRow;
    const { clientWidth, clientHeight } = this.node;
    // A keystroke changes few rows, and keeping the others spares their layout and painting.
    for (const [index, row] of this.drawn) {
      if (index < count && clientWidth === this.width && drawRow(index, row) === row) continue;
      row.remove();
      this.drawn.delete(index);
    }
    this.width = clientWidth;
    this.window.style.height = `${clientHeight}px`;
    const share = this.shareFor(top);
    this.paint(share);
    const height = this.drawn.size ? (this.rows.offsetHeight / this.drawn.size) * count : 0;
    this.spacer.style.height = `${Math.min(TALLEST, height)}px`;
    this.share = share;
  }

  /** @param {number} top */
  scrollTo(top) {
    this.share = this.shareFor(top);
  }

  /**
   * The share at which a row stands at the top. Going down from it, one point lies as far down the window as it does
   * down the list, and that is the share.
   * @param {number} top
   */
  shareFor(top) {
    if (top <= 0 || !this.count) return 0;
    const { count } = this;
    const first = Math.floor(top);
    const height = this.node.clientHeight;
    for (let index = first; index < Math.min(count, first + this.likely); index++) this.need(index);
    let y = 0;
    for (let index = first; index < count; index++) {
      const own = Math.max(1, this.need(index).offsetHeight);
      if (index === first) y = (first - top) * own;
      if (y + own > ((index + 1) / count) * height) return (index * own - y) / (count * own - height);
      y += own;
    }
    return 1;
  }

  /** @param {number} index */
  need(index) {
    return this.drawn.get(index) ?? this.insert(index, this.drawRow(index));
  }

  /**
   * The order in the page is the order of reading, and of copying.
   * @param {number} index
   * @param {Row} row
   */
  insert(index, row) {
    const next = Math.min(...[...this.drawn.keys()].filter((other) => other > index));
    this.rows.insertBefore(row, this.drawn.get(next) ?? null);
    this.drawn.set(index, row);
    return row;
  }

  /**
   * Returns whether it had to scroll.
   * @param {number} index
   */
  reveal(index) {
    const box = this.drawn.get(index)?.getBoundingClientRect();
    const frame = this.node.getBoundingClientRect();
    if (box && box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1) return false;
    this.share = index / Math.max(1, this.count - 1);
    return true;
  }

  paint(share = this.share) {
    this.paintedAt = this.node.scrollTop;
    this.top = 0;
    if (!this.count) return;
    const height = this.node.clientHeight;
    const anchor = Math.min(this.count - 1, Math.floor(share * this.count));
    // The rows that are likely to show go in together, so that one layout measures them all.
    const { likely } = this;
    const from = Math.max(0, anchor - Math.floor(share * likely));
    for (let index = from; index < Math.min(this.count, from + likely); index++) this.need(index);
    /** @type {Map<number, Row>} */
    const kept = new Map();
    /** @param {number} index */
    const heightOf = (index) => {
      const row = this.need(index);
      kept.set(index, row);
      return Math.max(1, row.offsetHeight);
    };
    let top = share * height - (share * this.count - anchor) * heightOf(anchor);
    let bottom = top;
    for (let index = anchor - 1; index >= 0 && top > 0.5; index--) top -= heightOf(index);
    if (top > 0) [top, bottom] = [0, bottom - top];
    for (let index = anchor; index < this.count && bottom < height; index++) bottom += heightOf(index);
    const first = Math.min(...kept.keys());
    const topRow = first - top / heightOf(first);
    for (const [index, row] of this.drawn) if (!kept.has(index)) row.remove();
    this.drawn = kept;
    this.top = topRow;
    this.likely = kept.size;
    this.rows.style.transform = `translateY(${Math.round(top)}px)`;
  }
}
