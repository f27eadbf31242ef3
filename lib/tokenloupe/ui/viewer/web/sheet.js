// Lays a view's panels out in banks, and knows which text is on screen. A bank is a row of cards over one scroller.

/** @import { TokenView } from "./view.js" */
import { cellNodes, cellsOf, drawLine, drawTableRow, looksOf, sharedCuts, TABLE_HEADINGS } from "./cells.js";
import { element, replaceIfChanged } from "./columns.js";
import { drawCard, nameOf } from "./details.js";
import { tokenAt } from "./pointer.js";
import { graphemesOf, Ruler, Wrapping } from "./rows.js";
import { Scroller } from "./scroller.js";

/** @typedef {{ scroller: Scroller, head: HTMLElement, node: HTMLElement }} Bank */

const NARROWEST_PANEL = 185; // pixels; more panels than fit go into a second bank
const LABEL_WIDTH = 132;
const WRAPPED_AHEAD = 30_000; // bytes past the place that are wrapped before the first paint
const WRAPPED_AT_ONCE = 250_000; // bytes for each later step, which takes a few milliseconds

export class Sheet {
  /** The byte at the top of the screen. Only scrolling and jumping move it, so changing the view cannot drift. */
  place = 0;
  /** How much of the place's row is scrolled out of sight. */
  lift = 0;
  /** @type {Bank[]} */
  banks = [];
  /** @type {Map<Uint8Array, Wrapping>} */
  wrappings = new Map();
  /** @type {Ruler | null} */
  ruler = null;

  /** @param {TokenView} view */
  constructor(view) {
    this.view = view;
    this.node = element("div", "body");
    this.observer = new ResizeObserver(() => this.isResized && view.draw());
    this.observer.observe(this.node);
  }

  close() {
    clearTimeout(this.wrapTimer);
    this.observer.disconnect();
  }

  measure() {
    return `${this.node.clientWidth} ${this.node.clientHeight}`;
  }

  /** Since it was last drawn. */
  get isResized() {
    return this.size !== this.measure();
  }

  /** @param {Model} model */
  draw({ panels, texts }) {
    const fitting = Math.max(1, Math.floor(this.view.root.clientWidth / NARROWEST_PANEL));
    const columns = Math.ceil(panels.length / Math.ceil(panels.length / fitting));
    const perBank = this.view.mode === "side" ? columns : panels.length;
    this.view.root.style.setProperty("--columns", String(columns));
    this.setBanks(Math.ceil(panels.length / perBank));
    const groups = this.banks.map((_, i) => panels.slice(i * perBank, (i + 1) * perBank));
    for (const [i, bank] of this.banks.entries()) this.drawHead(bank, groups[i], panels);
    this.size = this.measure();
    if (this.view.mode === "table") {
      const panel = this.view.tablePanel ?? panels[0];
      const top = this.rowOf({ text: panel.text, start: this.place, end: this.place }) + this.lift;
      this.banks[0].scroller.show(panel.count, (index) => drawTableRow(panel, index, this.view.showInvisible), top);
    } else {
      const width = this.banks[0].scroller.node.clientWidth;
      // Ids widen the tokens, so their rows wrap again: longer rows leave fewer half-empty lines.
      const stretch = this.view.showIds ? 2 : 1;
      this.wrapTexts(texts, this.view.mode === "side" ? (width / columns - 30) * stretch : width - LABEL_WIDTH - 40);
      const { text } = this.view.lead ?? panels[0];
      const top = this.rowOf({ text, start: this.place, end: this.place }) + this.lift;
      for (const [i, bank] of this.banks.entries()) {
        bank.scroller.show(this.rowCount, (row, old) => this.drawRow(groups[i], row, old), top);
      }
    }
  }

  /** @param {number} count */
  setBanks(count) {
    while (this.banks.length > count) this.banks.pop()?.node.remove();
    while (this.banks.length < count) {
      const scroller = new Scroller({
        before: () => this.wrapAll(),
        after: (moved) => {
          for (const bank of this.banks) if (bank.scroller !== moved) bank.scroller.share = moved.share;
          this.notePlace();
        },
      });
      const head = element("div", "head");
      const node = element("div", "bank", head, scroller.node);
      this.banks.push({ scroller, head, node });
      this.node.append(node);
    }
    this.view.root.style.setProperty("--banks", String(count));
  }

  /**
   * @param {Bank} bank
   * @param {Panel[]} panels
   * @param {Panel[]} all
   */
  drawHead(bank, panels, all) {
    const cards = panels.map((panel) => drawCard(panel, all));
    if (this.view.mode !== "table") return replaceIfChanged(bank.head, [element("div", "cards", ...cards)]);
    bank.head.replaceChildren(element("div", "cards", ...cards));
    bank.head.append(element("div", "record headings", ...TABLE_HEADINGS.map((text) => element("span", "", text))));
    cards.forEach((card, i) => {
      Object.assign(card, { tabIndex: 0, role: "button", ariaPressed: String(panels[i] === this.view.tablePanel) });
      card.onkeydown = (event) => {
        if (event.key === "Enter") card.click();
      };
      card.onclick = () => this.view.rearrange(() => Object.assign(this.view, { tableIndex: i }));
    });
  }

  /**
   * Wraps as far as the screen needs now, and the rest between frames.
   * @param {Uint8Array[]} texts
   * @param {number} width
   */
  wrapTexts(texts, width) {
    if (this.ruler?.reveal !== this.view.showInvisible) {
      const { fontSize, fontFamily } = getComputedStyle(this.banks[0].scroller.rows);
      this.ruler = new Ruler(`${fontSize} ${fontFamily}`, this.view.showInvisible);
    }
    const { ruler } = this;
    this.wrappings = new Map(
      texts.map((text) => {
        const known = this.wrappings.get(text);
        return [text, known?.width === width && known.ruler === ruler ? known : new Wrapping(text, width, ruler)];
      }),
    );
    // Rows of several texts stand side by side, so the place in one says nothing about the others.
    const needed = texts.length > 1 ? Number.POSITIVE_INFINITY : this.place + WRAPPED_AHEAD;
    for (const wrapping of this.wrappings.values()) wrapping.extend(needed);
    clearTimeout(this.wrapTimer);
    if (this.unwrapped) this.wrapTimer = setTimeout(() => this.wrapMore(), 50);
  }

  get unwrapped() {
    return this.view.mode === "table" ? undefined : [...this.wrappings.values()].find((wrapping) => !wrapping.isDone);
  }

  get rowCount() {
    return Math.max(...[...this.wrappings.values()].map((wrapping) => wrapping.count));
  }

  wrapMore() {
    const wrapping = this.unwrapped;
    if (!wrapping) return;
    wrapping.extend(wrapping.reached + WRAPPED_AT_ONCE);
    // A scroll that is not yet handled would be lost by drawing, and finishes the work itself.
    if (!wrapping.isDone) this.wrapTimer = setTimeout(() => this.wrapMore());
    else if (!this.banks.some(({ scroller }) => scroller.hasMoved)) this.view.draw();
  }

  /** Scrolling may go anywhere, so it needs every row. */
  wrapAll() {
    if (this.view.mode === "table") return;
    this.unwrapped?.extend(Number.POSITIVE_INFINITY);
    for (const { scroller } of this.banks) scroller.count = this.rowCount;
  }

  /**
   * @param {Panel[]} panels
   * @param {number} row
   * @param {Row} [old]
   * @returns {Row}
   */
  drawRow(panels, row, old) {
    /** @type {Map<Uint8Array, Grapheme[]>} */
    const graphemes = new Map();
    const cells = panels.map((panel) => {
      const { text } = panel;
      const edges = this.wrappings.get(text)?.edges ?? [];
      if (row + 1 >= edges.length) return [];
      const own = graphemes.get(text) ?? graphemesOf(text, edges[row], edges[row + 1], this.view.showInvisible);
      graphemes.set(text, own);
      return cellsOf(panel, own, edges[row], edges[row + 1] === text.length);
    });
    const shared = this.view.mode === "aligned" ? sharedCuts(cells) : null;
    const looks = this.view.showIds
      ? null
      : this.view.mode + panels.map((panel) => panel.title + panel.colour) + looksOf(cells, shared);
    if (looks && old?.looks === looks) {
      const nodes = cellNodes(old);
      for (const [i, cell] of cells.flat().entries()) nodes[i].cell = cell;
      return old;
    }
    const lanes = cells.map((own) => drawLine(own, { showIds: this.view.showIds, shared }));
    const parts = lanes.flatMap((lane, i) => (shared ? [nameOf(panels[i]), lane] : lane));
    return Object.assign(element("div", row ? "row" : "row first", ...parts), { looks });
  }

  /** @param {Spot} spot */
  rowOf({ text, panel, token, start }) {
    const { tablePanel } = this.view;
    if (this.view.mode !== "table" || !tablePanel) return this.wrappings.get(text)?.rowAt(start) ?? 0;
    if (panel === tablePanel && token !== undefined) return token;
    return tokenAt(tablePanel, start).index;
  }

  /** @param {number} row */
  startOf(row) {
    const { lead } = this.view;
    if (!lead) return 0;
    if (this.view.mode === "table") return row < lead.count ? lead.starts[row] : lead.covered;
    return this.wrappings.get(lead.text)?.edges[row] ?? lead.text.length;
  }

  /** The bytes on screen. */
  get shown() {
    const { top, drawn } = this.banks[0].scroller;
    return { start: this.startOf(Math.floor(top)), end: this.startOf(Math.floor(top) + drawn.size) };
  }

  /** @param {Spot} spot */
  shows(spot) {
    return this.banks[0]?.scroller.drawn.has(this.rowOf(spot)) ?? false;
  }

  notePlace() {
    this.place = this.shown.start;
    this.lift = this.banks[0].scroller.top % 1;
    this.view.waiting = null;
    this.view.decorate();
  }

  /**
   * Scrolls to a spot unless it is in full view.
   * @param {Spot} spot
   */
  reveal(spot) {
    if (!this.banks.length) return;
    if (!this.shows(spot)) this.wrapAll();
    const row = this.rowOf(spot);
    const moved = this.banks.map(({ scroller }) => scroller.reveal(row));
    if (moved.includes(true)) this.notePlace();
  }

  /**
   * Puts a spot near the top, unless it is on screen. The table turns to the tokenizer that the spot is in.
   * @param {Spot} spot
   */
  goTo(spot) {
    const { model, tablePanel } = this.view;
    if (!model || !this.banks.length) return;
    const turns =
      this.view.mode === "table" && (spot.panel ? spot.panel !== tablePanel : spot.text !== tablePanel?.text);
    if (turns)
      this.view.tableIndex = model.panels.findIndex((p) => (spot.panel ? p === spot.panel : p.text === spot.text));
    if (turns || this.isResized) this.view.draw();
    if (!this.shows(spot)) {
      this.wrapAll();
      const top = Math.max(0, this.rowOf(spot) - (this.view.mode === "aligned" ? 0 : 2));
      for (const { scroller } of this.banks) scroller.scrollTo(top);
      this.notePlace();
    }
    this.reveal(spot);
    this.view.decorate();
  }
}
