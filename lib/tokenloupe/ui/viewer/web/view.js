// The token view: it takes in payloads and saved states, holds the settings, and joins its parts.

import { element, replaceIfChanged, unpack } from "./columns.js";
import { drawRemarks, isWholeText } from "./details.js";
import { Finder } from "./finder.js";
import { FINGERPRINT_BYTES, fingerprintOf, openEnclosed, Reporter } from "./memory.js";
import { Pointer } from "./pointer.js";
import { Sheet } from "./sheet.js";
import { Strip } from "./strip.js";
import { assignChanged, MODES, Toolbar } from "./toolbar.js";

const LONG_TEXT = 6000; // bytes over all panels: about two screens

export class TokenView {
  showIds = false;
  showInvisible = false;
  tableIndex = 0;
  /** @type {ViewState | null} A place and a selection that wait for enough text to be checked against. */
  waiting = null;
  /** @type {Mode} */
  mode = "side";
  /** @type {Model | undefined} */
  model;
  /** @type {Edition | null} */
  edition = null;
  /** @type {number | null} The editor's, in bytes, while the user types. */
  caret = null;
  /** @type {(click: Click | null) => void} */
  onSelect = () => {};

  /** @param {ParentNode} parent */
  constructor(parent) {
    this.sheet = new Sheet(this);
    this.remarks = element("div", "remarks");
    this.root = element("div", "view");
    this.pointer = new Pointer(this);
    this.finder = new Finder(this);
    this.strip = new Strip(this);
    this.toolbar = new Toolbar(this);
    this.reporter = new Reporter(() => this.snapshot());
    const stage = element("div", "stage", this.sheet.node, this.strip.node);
    const frame = element("div", "frame", this.finder.node, stage, this.pointer.details, this.pointer.why);
    this.root.append(this.toolbar.node, frame, this.remarks, this.pointer.tip);
    this.root.onkeydown = (event) => this.press(event);
    this.root.onpointerleave = () => this.reporter.now(); // the next click may ask for a link or a download
    parent.append(this.root);
    // Rows were measured in a stand-in font if the real one was still on its way.
    this.onFonts = () => {
      this.sheet.ruler = null;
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
    this.sheet.close();
    window.removeEventListener("pagehide", this.onLeave);
    document.fonts.removeEventListener("loadingdone", this.onFonts);
    window.removeEventListener("tokenloupe-caret", this.onCaret);
    window.removeEventListener("tokenloupe-why", this.onWhy);
    window.removeEventListener("tokenloupe-typed", this.onTyped);
    this.root.remove();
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
      place: this.sheet.place,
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
    this.sheet.lift = 0;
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
    this.sheet.place = same ? Math.max(0, state.place ?? 0) : 0;
    if (!same) this.sheet.lift = 0;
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
      this.sheet.reveal({ text: tablePanel.text, start: caret, end: caret });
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
    const watched = [this.finder.spot, this.pointer.spot].find((spot) => spot && this.sheet.shows(spot));
    change();
    this.sheet.lift = 0;
    this.draw();
    if (watched) this.sheet.reveal(watched);
    this.reporter.now();
  }

  draw() {
    if (!this.model) return;
    const { panels, texts } = this.model;
    const isLong = panels.reduce((bytes, panel) => bytes + panel.text.length, 0) >= LONG_TEXT;
    assignChanged(this.strip.node, { hidden: !isLong });
    if (!this.sheet.node.clientWidth) return;
    if (this.mode === "aligned" && (panels.length === 1 || texts.length > 1)) this.mode = "side";
    this.toolbar.draw(this.model, isLong);
    if (this.root.dataset.mode !== this.mode) this.root.dataset.mode = this.mode;
    this.sheet.draw(this.model);
    this.decorate();
  }

  /** Brings all that depends on the rows on screen up to date. */
  decorate() {
    this.strip.draw(this.sheet.shown);
    this.pointer.hover(null);
    this.pointer.markSelected();
    this.finder.mark(this.sheet.node);
    this.reporter.soon();
  }
}
