// The token view: a toolbar, then banks of panels. A bank is a row of cards over one scroller.

import { cellsOf, drawLine, drawTableRow, looksOf, sharedCuts, TABLE_HEADINGS } from "./cells.js";
import { element, firstWhere, replaceIfChanged, unpack } from "./columns.js";
import { drawCard, drawRemarks, nameOf } from "./details.js";
import { Pointer } from "./pointer.js";
import { graphemesOf, Ruler, wrap } from "./rows.js";
import { Scroller } from "./scroller.js";

const MODES = { side: "Side by side", aligned: "Aligned", table: "Table" };
const NARROWEST_PANEL = 185; // pixels; more panels than fit go into a second bank
const LABEL_WIDTH = 132;

export class TokenView {
  constructor(parent, onSelect) {
    Object.assign(this, { onSelect, showIds: false, showInvisible: false, banks: [], tableIndex: 0 });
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
    this.onCaret = (event) => (this.caret = event.detail);
    this.onWhy = (event) => this.pointer.explain(event.detail);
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
    return this.model.panels[this.tableIndex] ?? this.model.panels[0];
  }

  drawToolbar() {
    const button = (label, act) => {
      const node = element("button", "", label);
      node.onclick = () => {
        act(node);
        this.draw();
      };
      return node;
    };
    const toggle = (label, name) => {
      const node = button(label, () => node.setAttribute("aria-pressed", (this[name] = !this[name])));
      node.setAttribute("aria-pressed", false);
      return element("div", "buttons", node);
    };
    this.modeButtons = Object.entries(MODES).map(([mode, label]) => [mode, button(label, () => (this.mode = mode))]);
    const modes = element("div", "buttons", ...this.modeButtons.map(([, node]) => node));
    return element("div", "toolbar", modes, toggle("Ids", "showIds"), toggle("Whitespace", "showInvisible"), this.hint);
  }

  /** Whether an edition is behind the one shown. On a tie the rerun wins, as it may bring other tokenizers too. */
  isBehind(edition, live) {
    if (!edition || edition.revision !== this.edition?.revision) return live;
    return edition.serial < this.edition.serial + live;
  }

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
    const typed = this.caret != null && !replaced;
    const sameLength = model.texts[0].length === old?.texts[0].length;
    this.draw(typed || sameLength ? undefined : 0);
    if (typed) this.reveal(this.tablePanel, this.caret);
    replaceIfChanged(this.remarks, drawRemarks(model.panels));
    this.root.dataset.bytes = model.texts[0].length;
  }

  draw(share = this.banks[0]?.scroller.share ?? 0) {
    const fullWidth = this.body.clientWidth;
    if (!this.model || !fullWidth) return;
    const { panels, texts } = this.model;
    const alone = panels.length === 1;
    if (this.mode === "aligned" && (alone || texts.length > 1)) this.mode = "side";
    replaceIfChanged(this.modeButtons[0][1], [new Text(alone ? "Text" : MODES.side)]);
    for (const [mode, node] of this.modeButtons) {
      if (node.ariaPressed !== String(mode === this.mode)) node.ariaPressed = mode === this.mode;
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
    this.root.style.setProperty("--columns", columns);
    this.setBanks(Math.ceil(panels.length / perBank));
    const groups = this.banks.map((_, i) => panels.slice(i * perBank, (i + 1) * perBank));
    this.banks.forEach((bank, i) => this.drawHead(bank, groups[i]));
    this.size = this.measure();
    if (this.mode === "table") {
      const panel = this.tablePanel;
      this.banks[0].scroller.show(panel.count, (index) => drawTableRow(panel, index, this.showInvisible), share);
    } else {
      const width = this.banks[0].scroller.node.clientWidth;
      // Ids widen the tokens, so their rows wrap again: longer rows leave fewer half-empty lines.
      const stretch = this.showIds ? 2 : 1;
      const count = this.wrapTexts(this.mode === "side" ? (width / columns - 30) * stretch : width - LABEL_WIDTH - 40);
      this.banks.forEach((bank, i) => bank.scroller.show(count, (row, old) => this.drawRow(groups[i], row, old), share));
    }
    this.pointer.hover(null);
    this.pointer.markSelected();
  }

  setBanks(count) {
    while (this.banks.length > count) this.banks.pop().node.remove();
    while (this.banks.length < count) {
      const scroller = new Scroller((moved) => {
        for (const bank of this.banks) if (bank.scroller !== moved) bank.scroller.share = moved.share;
        this.pointer.hover(null);
        this.pointer.markSelected();
      });
      const head = element("div", "head");
      this.banks.push({ scroller, head, node: element("div", "bank", head, scroller.node) });
      this.body.append(this.banks.at(-1).node);
    }
    this.root.style.setProperty("--banks", count);
  }

  drawHead(bank, panels) {
    const cards = panels.map((panel) => drawCard(panel, this.model.panels[0]));
    if (this.mode !== "table") return replaceIfChanged(bank.head, [element("div", "cards", ...cards)]);
    bank.head.replaceChildren(element("div", "cards", ...cards));
    bank.head.append(element("div", "record headings", ...TABLE_HEADINGS.map((text) => element("span", "", text))));
    cards.forEach((card, i) => {
      Object.assign(card, { tabIndex: 0, role: "button", ariaPressed: String(card.panel === this.tablePanel) });
      card.onkeydown = (event) => event.key === "Enter" && card.click();
      card.onclick = () => {
        this.tableIndex = i;
        this.draw();
      };
    });
  }

  /** Returns the number of rows in the longest text. */
  wrapTexts(width) {
    if (this.ruler?.reveal !== this.showInvisible) {
      const { fontSize, fontFamily } = getComputedStyle(this.banks[0].scroller.rows);
      this.ruler = new Ruler(`${fontSize} ${fontFamily}`, this.showInvisible);
    }
    this.edges = new Map(this.model.texts.map((text) => [text, wrap(text, Math.max(40, width), this.ruler)]));
    return Math.max(...[...this.edges.values()].map((edges) => edges.length - 1));
  }

  drawRow(panels, row, old) {
    const graphemes = new Map();
    const cells = panels.map((panel) => {
      const { text } = panel;
      const edges = this.edges.get(text);
      if (row + 1 >= edges.length) return [];
      if (!graphemes.has(text)) graphemes.set(text, graphemesOf(text, edges[row], edges[row + 1], this.showInvisible));
      return cellsOf(panel, graphemes.get(text), edges[row], row + 2 === edges.length);
    });
    const shared = this.mode === "aligned" ? sharedCuts(cells) : null;
    const looks = this.showIds ? null : this.mode + panels.map((panel) => panel.title + panel.colour) + looksOf(cells, shared);
    if (looks && old?.looks === looks) {
      const nodes = old.querySelectorAll(".cell");
      cells.flat().forEach((cell, i) => (nodes[i].cell = cell));
      return old;
    }
    const lanes = cells.map((own) => drawLine(own, { showIds: this.showIds, shared }));
    const parts = lanes.flatMap((lane, i) => (shared ? [nameOf(panels[i]), lane] : lane));
    return Object.assign(element("div", row ? "row" : "row first", ...parts), { looks });
  }

  reveal(panel, offset, token = firstWhere(panel.count - 1, (i) => panel.ends[i] >= offset)) {
    if (!this.banks.length) return;
    const edges = this.edges?.get(panel.text);
    const row = this.mode === "table" ? token : firstWhere(edges.length - 2, (i) => edges[i + 1] > offset);
    for (const bank of this.banks) bank.scroller.reveal(row);
    this.pointer.markSelected();
  }
}
