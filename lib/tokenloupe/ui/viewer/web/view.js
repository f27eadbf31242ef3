// The token view: a toolbar, then banks of panels. A bank is a row of cards over one scroller.

import { cellNodes, cellsOf, drawLine, drawTableRow, looksOf, sharedCuts, TABLE_HEADINGS } from "./cells.js";
import { element, firstWhere, replaceIfChanged, unpack } from "./columns.js";
import { drawCard, drawRemarks, isWholeText, nameOf } from "./details.js";
import { Finder } from "./finder.js";
import { FINGERPRINT_BYTES, fingerprintOf, openEnclosed, Reporter } from "./memory.js";
import { Pointer } from "./pointer.js";
import { graphemesOf, Ruler, Wrapping } from "./rows.js";
import { Scroller } from "./scroller.js";
import { Strip } from "./strip.js";
import { assignChanged, MODES, Toolbar } from "./toolbar.js";

/** @typedef {{ scroller: Scroller, head: HTMLElement, node: HTMLElement }} Bank */

const NARROWEST_PANEL = 185; // pixels; more panels than fit go into a second bank
const LABEL_WIDTH = 132;
const LONG_TEXT = 6000; // bytes over all panels: about two screens
const WRAPPED_AHEAD = 30_000; // bytes past the place that are wrapped before the first paint
const WRAPPED_AT_ONCE = 250_000; // bytes for each later step, which takes a few milliseconds

export class TokenView {
  showIds = false;
  showInvisible = false;
  tableIndex = 0;
  /** The byte at the top of the screen. Only scrolling and jumping move it, so changing the view cannot drift. */
  place = 0;
  /** How much of the place's row is scrolled out of sight. */
  lift = 0;
  /** @type {ViewState | null} A place and a selection that wait for enough text to be checked against. */
  waiting = null;
  /** @type {Mode} */
  mode = "side";
  /** @type {Model | undefined} */
  model;
  /** @type {Edition | null} */
  edition = null;
  /** @type {Bank[]} */
  banks = [];
  /** @type {Map<Uint8Array, Wrapping>} */
  wrappings = new Map();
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
    this.root = element("div", "view");
    this.pointer = new Pointer(this);
    this.finder = new Finder(this);
    this.strip = new Strip(this);
    this.toolbar = new Toolbar(this);
    this.reporter = new Reporter(() => this.snapshot());
    const stage = element("div", "stage", this.body, this.strip.node);
    const frame = element("div", "frame", this.finder.node, stage, this.pointer.details, this.pointer.why);
    this.root.append(this.toolbar.node, frame, this.remarks, this.pointer.tip);
    this.root.onkeydown = (event) => this.press(event);
    this.root.onpointerleave = () => this.reporter.now(); // the next click may ask for a link or a download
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
    this.onLeave = () => this.reporter.now();
    window.addEventListener("pagehide", this.onLeave);
    window.addEventListener("tokenloupe-why", this.onWhy);
    window.addEventListener("tokenloupe-typed", this.onTyped);
    document.fonts.addEventListener("loadingdone", this.onFonts);
    window.addEventListener("tokenloupe-caret", this.onCaret);
  }

  close() {
    this.reporter.now();
    this.finder.unlight();
    clearTimeout(this.wrapTimer);
    this.observer.disconnect();
    window.removeEventListener("pagehide", this.onLeave);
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

  /** The panel whose text the place and the strip refer to. */
  get lead() {
    if (this.mode === "table") return this.tablePanel;
    return this.model?.panels.reduce((longest, panel) => (panel.text.length > longest.text.length ? panel : longest));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const inFinder = event.target instanceof Node && this.finder.node.contains(event.target);
    // Streamlit cannot see that the key was typed into a box, and would take R and C for its shortcuts.
    if (inFinder) event.stopPropagation();
    if (event.key === "f" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.finder.setOpen(true);
    } else if (event.key === "Escape" && this.finder.isOpen && (inFinder || !this.pointer.selected)) {
      this.finder.setOpen(false);
    } else this.pointer.press(event);
  }

  /** @returns {ViewState | null} */
  snapshot() {
    if (!this.model) return null;
    const { panels, texts } = this.model;
    const { text, size, place, panel, token, id } = this.waiting ?? {
      text: fingerprintOf(texts[0]),
      size: isWholeText(texts[0], panels) ? texts[0].length : undefined,
      place: this.place,
      ...this.pointer.named,
    };
    const find = this.finder.isOpen ? { find: this.finder.query.value, findKind: this.finder.kind.value } : {};
    const switches = { mode: this.mode, ids: this.showIds, whitespace: this.showInvisible };
    return { ...switches, table: this.tablePanel?.title, text, size, place, panel, token, id, ...find };
  }

  /**
   * Takes on a saved state's settings.
   * @param {ViewState} state
   * @param {Model} model
   */
  restore(state, model) {
    this.mode = MODES.find((mode) => mode === state.mode) ?? model.mode;
    this.showIds = state.ids ?? false;
    this.showInvisible = state.whitespace ?? false;
    this.tableIndex = Math.max(
      0,
      model.panels.findIndex((panel) => panel.title === state.table),
    );
    this.lift = 0;
    this.finder.restore(state);
  }

  /**
   * Takes on a state's place and selection if they are of this text, and returns whether they are.
   * @param {ViewState} state
   * @param {Model} model
   */
  resume(state, { texts: [text], panels }) {
    const whole = isWholeText(text, panels);
    this.waiting = !whole && text.length < FINGERPRINT_BYTES ? state : null;
    const same = state.text === fingerprintOf(text) && (!whole || (state.size ?? text.length) === text.length);
    this.place = same ? Math.max(0, state.place ?? 0) : 0;
    if (!same) this.lift = 0;
    this.pointer.reselect(same ? state : {});
    return same;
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

  /** @param {Uint8Array} data A payload as `view_state.enclosed` gives it. */
  open(data) {
    const { opening, payload } = openEnclosed(data);
    this.update(payload, { saved: this.reporter.begin(opening) });
  }

  /**
   * @param {Uint8Array} payload
   * @param {{ live?: boolean, saved?: ViewState | null }} options
   */
  update(payload, { live = false, saved = null } = {}) {
    const arrived = unpack(payload);
    const old = this.model;
    const behind = this.isBehind(arrived.edition, live);
    if (behind && !saved) return;
    const model = old && (behind || arrived.digest === old.digest) ? old : arrived;
    const replaced = arrived.edition?.revision !== this.edition?.revision;
    const edited = !arrived.edition || arrived.edition.serial !== this.edition?.serial;
    if (!behind) this.edition = arrived.edition;
    if (model === old && !saved) return;
    const state = saved ?? this.snapshot() ?? {};
    if (model.mode !== old?.mode) this.mode = model.mode;
    if (model.height !== old?.height) this.root.style.setProperty("--height", model.height);
    this.model = model;
    if (saved) this.restore(saved, model);
    // Typing keeps the place, and follows the caret. Another text starts from its top.
    const caret = edited && !replaced && !saved ? this.caret : null;
    if (caret !== null) {
      this.waiting = null;
      this.pointer.select(null);
    }
    this.finder.refresh({ keepSpot: caret === null && this.resume(state, model) });
    this.draw();
    const { tablePanel } = this;
    if (caret !== null && tablePanel && (tablePanel.whole || caret <= tablePanel.text.length))
      this.reveal({ text: tablePanel.text, start: caret, end: caret });
    replaceIfChanged(this.remarks, drawRemarks(model.panels));
    const whole = String(model.panels.every((panel) => panel.whole));
    if (this.root.dataset.whole !== whole) this.root.dataset.whole = whole;
    this.root.dataset.bytes = String(model.texts[0].length);
  }

  /**
   * Changes a setting. A match or a selected token that was on screen stays there.
   * @param {() => void} change
   */
  rearrange(change) {
    const watched = [this.finder.spot, this.pointer.spot].find((spot) => spot && this.shows(spot));
    change();
    this.lift = 0;
    this.draw();
    if (watched) this.reveal(watched);
    this.reporter.now();
  }

  draw() {
    if (!this.model) return;
    const { panels, texts } = this.model;
    const isLong = panels.reduce((bytes, panel) => bytes + panel.text.length, 0) >= LONG_TEXT;
    assignChanged(this.strip.node, { hidden: !isLong });
    if (!this.body.clientWidth) return;
    if (this.mode === "aligned" && (panels.length === 1 || texts.length > 1)) this.mode = "side";
    this.toolbar.draw(this.model, isLong);
    if (this.root.dataset.mode !== this.mode) this.root.dataset.mode = this.mode;
    const fitting = Math.max(1, Math.floor(this.root.clientWidth / NARROWEST_PANEL));
    const columns = Math.ceil(panels.length / Math.ceil(panels.length / fitting));
    const perBank = this.mode === "side" ? columns : panels.length;
    this.root.style.setProperty("--columns", String(columns));
    this.setBanks(Math.ceil(panels.length / perBank));
    const groups = this.banks.map((_, i) => panels.slice(i * perBank, (i + 1) * perBank));
    for (const [i, bank] of this.banks.entries()) this.drawHead(bank, groups[i], panels);
    this.size = this.measure();
    if (this.mode === "table") {
      const panel = this.tablePanel ?? panels[0];
      const top = this.rowOf({ text: panel.text, start: this.place, end: this.place }) + this.lift;
      this.banks[0].scroller.show(panel.count, (index) => drawTableRow(panel, index, this.showInvisible), top);
    } else {
      const width = this.banks[0].scroller.node.clientWidth;
      // Ids widen the tokens, so their rows wrap again: longer rows leave fewer half-empty lines.
      const stretch = this.showIds ? 2 : 1;
      this.wrapTexts(texts, this.mode === "side" ? (width / columns - 30) * stretch : width - LABEL_WIDTH - 40);
      const { text } = this.lead ?? panels[0];
      const top = this.rowOf({ text, start: this.place, end: this.place }) + this.lift;
      for (const [i, bank] of this.banks.entries()) {
        bank.scroller.show(this.rowCount, (row, old) => this.drawRow(groups[i], row, old), top);
      }
    }
    this.decorate();
  }

  /** Brings all that depends on the rows on screen up to date. */
  decorate() {
    this.strip.draw(this.shown);
    this.pointer.hover(null);
    this.pointer.markSelected();
    this.finder.mark(this.body);
    this.reporter.soon();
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
      card.onclick = () => this.rearrange(() => Object.assign(this, { tableIndex: i }));
    });
  }

  /**
   * Wraps as far as the screen needs now, and the rest between frames.
   * @param {Uint8Array[]} texts
   * @param {number} width
   */
  wrapTexts(texts, width) {
    if (this.ruler?.reveal !== this.showInvisible) {
      const { fontSize, fontFamily } = getComputedStyle(this.banks[0].scroller.rows);
      this.ruler = new Ruler(`${fontSize} ${fontFamily}`, this.showInvisible);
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
    return this.mode === "table" ? undefined : [...this.wrappings.values()].find((wrapping) => !wrapping.isDone);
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
    else if (!this.banks.some(({ scroller }) => scroller.hasMoved)) this.draw();
  }

  /** Scrolling may go anywhere, so it needs every row. */
  wrapAll() {
    if (this.mode === "table") return;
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
      const own = graphemes.get(text) ?? graphemesOf(text, edges[row], edges[row + 1], this.showInvisible);
      graphemes.set(text, own);
      return cellsOf(panel, own, edges[row], edges[row + 1] === text.length);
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

  /** @param {Spot} spot */
  rowOf({ text, panel, token, start }) {
    const { tablePanel } = this;
    if (this.mode !== "table" || !tablePanel) return this.wrappings.get(text)?.rowAt(start) ?? 0;
    if (panel === tablePanel && token !== undefined) return token;
    return firstWhere(tablePanel.count - 1, (i) => tablePanel.ends[i] > start || tablePanel.starts[i] >= start);
  }

  /** @param {number} row */
  startOf(row) {
    const { lead } = this;
    if (!lead) return 0;
    if (this.mode === "table") return row < lead.count ? lead.starts[row] : lead.covered;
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
    this.waiting = null;
    this.decorate();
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
    const { model, tablePanel } = this;
    if (!model || !this.banks.length) return;
    const turns = this.mode === "table" && (spot.panel ? spot.panel !== tablePanel : spot.text !== tablePanel?.text);
    if (turns) this.tableIndex = model.panels.findIndex((p) => (spot.panel ? p === spot.panel : p.text === spot.text));
    if (turns || this.size !== this.measure()) this.draw();
    if (!this.shows(spot)) {
      this.wrapAll();
      const top = Math.max(0, this.rowOf(spot) - (this.mode === "aligned" ? 0 : 2));
      for (const { scroller } of this.banks) scroller.scrollTo(top);
      this.notePlace();
    }
    this.reveal(spot);
    this.decorate();
  }
}
