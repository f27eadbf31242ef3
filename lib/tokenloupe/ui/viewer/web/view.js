// The token view: a toolbar, then banks of panels. A bank is a row of cards over one scroller.

import { cellNodes, cellsOf, drawLine, drawTableRow, looksOf, sharedCuts, TABLE_HEADINGS } from "./cells.js";
import { element, firstWhere, replaceIfChanged, unpack } from "./columns.js";
import { drawCard, drawRemarks, nameOf } from "./details.js";
import { Pointer } from "./pointer.js";
import { graphemesOf, Ruler, wrap } from "./rows.js";
import { Scroller } from "./scroller.js";

/** @typedef {{ scroller: Scroller, head: HTMLElement, node: HTMLElement }} Bank */

/** @type {[Mode, string][]} */
const MODES = [
  ["side", "Side by side"],
  ["aligned", "Aligned"],
  ["table", "Table"],
];
const NARROWEST_PANEL = 185; // pixels; more panels than fit go into a second bank
const LABEL_WIDTH = 132;

export class TokenView {
  showIds = false;
  showInvisible = false;
  tableIndex = 0;
  /** @type {Mode} */
  mode = "side";
  /** @type {Model | undefined} */
  model;
  /** @type {Edition | null} */
  edition = null;
  /** @type {Bank[]} */
  banks = [];
  /** @type {{ mode: Mode, node: HTMLButtonElement }[]} */
  modeButtons = [];
  /** @type {Map<Uint8Array, number[]>} Where each text's rows start. */
  edges = new Map();
  /** @type {Ruler | null} */
  ruler = null;
  /** @type {number | null} The editor's, in bytes, while the user types. */
  caret = null;
  /** @type {(click: Click | null) => void} */
  onSelect = () => {};

  /** @param {ParentNode} parent */
  constructor(parent) {
    this.body = element("div", "body");
    this.remarks = element("div", "remarks");
    this.hint = element("span", "hint");
    this.root = element("div", "view");
    this.pointer = new Pointer(this);
    const frame = element("div", "frame", this.body, this.pointer.details, this.pointer.why);
    this.root.append(this.drawToolbar(), frame, this.remarks, this.pointer.tip);
    parent.append(this.root);
    this.observer = new ResizeObserver(() => this.size !== this.measure() && this.draw());
    this.observer.observe(this.body);
    // Rows were measured in a stand-in font if the real one was still on its way.
    this.onFonts = () => {
      this.ruler = null;
      this.draw();
    };
    /** @param {WindowEventMap["tokenloupe-caret"]} event */
    this.onCaret = (event) => {
      this.caret = event.detail;
    };
    /** @param {WindowEventMap["tokenloupe-why"]} event */
    this.onWhy = (event) => this.pointer.explain(event.detail);
    /** @param {WindowEventMap["tokenloupe-typed"]} event */
    this.onTyped = (event) => this.edition && this.update(event.detail, { live: true });
    window.addEventListener("tokenloupe-why", this.onWhy);
    window.addEventListener("tokenloupe-typed", this.onTyped);
    document.fonts.addEventListener("loadingdone", this.onFonts);
    window.addEventListener("tokenloupe-caret", this.onCaret);
  }

  close() {
    this.observer.disconnect();
    document.fonts.removeEventListener("loadingdone", this.onFonts);
    window.removeEventListener("tokenloupe-caret", this.onCaret);
    window.removeEventListener("tokenloupe-why", this.onWhy);
    window.removeEventListener("tokenloupe-typed", this.onTyped);
    this.root.remove();
  }

  measure() {
    return `${this.body.clientWidth} ${this.body.clientHeight}`;
  }

  get tablePanel() {
    return this.model?.panels[this.tableIndex] ?? this.model?.panels[0];
  }

  drawToolbar() {
    /**
     * @param {string} label
     * @param {() => void} act
     */
    const button = (label, act) => {
      const node = element("button", "", label);
      node.onclick = () => {
        act();
        this.draw();
      };
      return node;
    };
    /**
     * @param {string} label
     * @param {"showIds" | "showInvisible"} name
     */
    const toggle = (label, name) => {
      const node = button(label, () => {
        this[name] = !this[name];
        node.setAttribute("aria-pressed", String(this[name]));
      });
      node.setAttribute("aria-pressed", "false");
      return element("div", "buttons", node);
    };
    this.modeButtons = MODES.map(([mode, label]) => {
      const node = button(label, () => {
        this.mode = mode;
      });
      return { mode, node };
    });
    const modes = element("div", "buttons", ...this.modeButtons.map(({ node }) => node));
    return element("div", "toolbar", modes, toggle("Ids", "showIds"), toggle("Whitespace", "showInvisible"), this.hint);
  }

  /**
   * Whether an edition is behind the one shown. On a tie the rerun wins, as it may bring other tokenizers too.
   * @param {Edition | null} edition
   * @param {boolean} live
   */
  isBehind(edition, live) {
    if (!edition || edition.revision !== this.edition?.revision) return live;
    return live ? edition.serial <= this.edition.serial : edition.serial < this.edition.serial;
  }

  /** @param {Uint8Array} payload */
  update(payload, { live = false } = {}) {
    const model = unpack(payload);
    const old = this.model;
    if (this.isBehind(model.edition, live)) return;
    const replaced = model.edition?.revision !== this.edition?.revision;
    this.edition = model.edition;
    if (model.mode !== old?.mode) this.mode = model.mode;
    if (model.digest === old?.digest) return;
    if (model.height !== old?.height) this.root.style.setProperty("--height", model.height);
    this.model = model;
    this.pointer.select(null);
    // Typing keeps the place, and follows the caret. Another text starts from its top.
    const caret = replaced ? null : this.caret;
    const typed = caret !== null;
    const sameLength = model.texts[0].length === old?.texts[0].length;
    this.draw(typed || sameLength ? undefined : 0);
    if (typed && this.tablePanel) this.reveal(this.tablePanel, caret);
    replaceIfChanged(this.remarks, drawRemarks(model.panels));
    this.root.dataset.whole = String(model.panels.every((panel) => panel.whole));
    this.root.dataset.bytes = String(model.texts[0].length);
  }

  draw(share = this.banks[0]?.scroller.share ?? 0) {
    const fullWidth = this.body.clientWidth;
    if (!this.model || !fullWidth) return;
    const { panels, texts } = this.model;
    const alone = panels.length === 1;
    if (this.mode === "aligned" && (alone || texts.length > 1)) this.mode = "side";
    replaceIfChanged(this.modeButtons[0].node, [new Text(alone ? "Text" : MODES[0][1])]);
    for (const { mode, node } of this.modeButtons) {
      const pressed = String(mode === this.mode);
      if (node.ariaPressed !== pressed) node.ariaPressed = pressed;
      node.disabled = mode === "aligned" && texts.length > 1;
      node.hidden = mode === "aligned" && alone;
    }
    if (this.root.dataset.mode !== this.mode) this.root.dataset.mode = this.mode;
    const hint = {
      side: alone ? "Click a token for details" : "Hover to compare, click for details",
      aligned: "Grey: all cut alike. Coloured: they differ",
      table: alone ? "" : "Click a tokenizer to list its tokens",
    }[this.mode];
    if (this.hint.textContent !== hint) this.hint.textContent = hint;
    const fitting = Math.max(1, Math.floor(fullWidth / NARROWEST_PANEL));
    const columns = Math.ceil(panels.length / Math.ceil(panels.length / fitting));
    const perBank = this.mode === "side" ? columns : panels.length;
    this.root.style.setProperty("--columns", String(columns));
    this.setBanks(Math.ceil(panels.length / perBank));
    const groups = this.banks.map((_, i) => panels.slice(i * perBank, (i + 1) * perBank));
    for (const [i, bank] of this.banks.entries()) this.drawHead(bank, groups[i], panels);
    this.size = this.measure();
    if (this.mode === "table") {
      const panel = this.tablePanel ?? panels[0];
      this.banks[0].scroller.show(panel.count, (index) => drawTableRow(panel, index, this.showInvisible), share);
    } else {
      const width = this.banks[0].scroller.node.clientWidth;
      // Ids widen the tokens, so their rows wrap again: longer rows leave fewer half-empty lines.
      const stretch = this.showIds ? 2 : 1;
      const count = this.wrapTexts(
        texts,
        this.mode === "side" ? (width / columns - 30) * stretch : width - LABEL_WIDTH - 40,
      );
      for (const [i, bank] of this.banks.entries()) {
        bank.scroller.show(count, (row, old) => this.drawRow(groups[i], row, old), share);
      }
    }
    this.pointer.hover(null);
    this.pointer.markSelected();
  }

  /** @param {number} count */
  setBanks(count) {
    while (this.banks.length > count) this.banks.pop()?.node.remove();
    while (this.banks.length < count) {
      const scroller = new Scroller((moved) => {
        for (const bank of this.banks) if (bank.scroller !== moved) bank.scroller.share = moved.share;
        this.pointer.hover(null);
        this.pointer.markSelected();
      });
      const head = element("div", "head");
      const node = element("div", "bank", head, scroller.node);
      this.banks.push({ scroller, head, node });
      this.body.append(node);
    }
    this.root.style.setProperty("--banks", String(count));
  }

  /**
   * @param {Bank} bank
   * @param {Panel[]} panels
   * @param {Panel[]} all
   */
  drawHead(bank, panels, all) {
    const cards = panels.map((panel) => drawCard(panel, all));
    if (this.mode !== "table") return replaceIfChanged(bank.head, [element("div", "cards", ...cards)]);
    bank.head.replaceChildren(element("div", "cards", ...cards));
    bank.head.append(element("div", "record headings", ...TABLE_HEADINGS.map((text) => element("span", "", text))));
    cards.forEach((card, i) => {
      Object.assign(card, { tabIndex: 0, role: "button", ariaPressed: String(panels[i] === this.tablePanel) });
      card.onkeydown = (event) => {
        if (event.key === "Enter") card.click();
      };
      card.onclick = () => {
        this.tableIndex = i;
        this.draw();
      };
    });
  }

  /**
   * Returns the number of rows in the longest text.
   * @param {Uint8Array[]} texts
   * @param {number} width
   */
  wrapTexts(texts, width) {
    if (this.ruler?.reveal !== this.showInvisible) {
      const { fontSize, fontFamily } = getComputedStyle(this.banks[0].scroller.rows);
      this.ruler = new Ruler(`${fontSize} ${fontFamily}`, this.showInvisible);
    }
    const { ruler } = this;
    this.edges = new Map(texts.map((text) => [text, wrap(text, Math.max(40, width), ruler)]));
    return Math.max(...[...this.edges.values()].map((edges) => edges.length - 1));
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
      const edges = this.edges.get(text) ?? [];
      if (row + 1 >= edges.length) return [];
      const own = graphemes.get(text) ?? graphemesOf(text, edges[row], edges[row + 1], this.showInvisible);
      graphemes.set(text, own);
      return cellsOf(panel, own, edges[row], row + 2 === edges.length);
    });
    const shared = this.mode === "aligned" ? sharedCuts(cells) : null;
    const looks = this.showIds
      ? null
      : this.mode + panels.map((panel) => panel.title + panel.colour) + looksOf(cells, shared);
    if (looks && old?.looks === looks) {
      const nodes = cellNodes(old);
      for (const [i, cell] of cells.flat().entries()) nodes[i].cell = cell;
      return old;
    }
    const lanes = cells.map((own) => drawLine(own, { showIds: this.showIds, shared }));
    const parts = lanes.flatMap((lane, i) => (shared ? [nameOf(panels[i]), lane] : lane));
    return Object.assign(element("div", row ? "row" : "row first", ...parts), { looks });
  }

  /**
   * @param {Panel} panel
   * @param {number} offset
   */
  reveal(panel, offset, token = firstWhere(panel.count - 1, (i) => panel.ends[i] >= offset)) {
    if (!this.banks.length) return;
    const edges = this.edges.get(panel.text) ?? [];
    const row = this.mode === "table" ? token : firstWhere(edges.length - 2, (i) => edges[i + 1] > offset);
    for (const bank of this.banks) bank.scroller.reveal(row);
    this.pointer.markSelected();
  }
}
