// Hover, click and arrow keys on the tokens of a view.

/** @import { TokenView } from "./view.js" */
import { cellNodes, rangesOf } from "./cells.js";
import { element, firstWhere } from "./columns.js";
import { drawDetails, drawTip } from "./details.js";
import { drawWhy } from "./why.js";

/** @typedef {{ panel: Panel, index: number }} Token */

/**
 * The token that holds a byte, or else the next, or else the last.
 * @param {Panel} panel
 * @param {number} byte
 * @returns {Token}
 */
export function tokenAt(panel, byte) {
  return { panel, index: firstWhere(panel.count - 1, (i) => panel.ends[i] > byte || panel.starts[i] >= byte) };
}

export class Pointer {
  /** @type {Token | null} */
  selected = null;
  /** @type {ViewState} A selected token that its panel has not reached yet. */
  awaited = {};
  /** Whether the view should follow the selection. One that was restored leaves the place alone. */
  followed = false;
  /** @type {Cell | undefined} The one under the pointer. */
  cell;
  /** @type {number | undefined} */
  index;

  /** @param {TokenView} view */
  constructor(view) {
    this.view = view;
    this.tip = element("div", "tip");
    this.details = element("div", "details");
    this.details.setAttribute("aria-live", "polite");
    this.why = element("div", "why");
    const body = view.sheet.node;
    body.onpointermove = (event) => this.hover(event);
    body.onpointerleave = () => this.hover(null);
    body.onclick = (event) => {
      const { cell, index } = this.under(event);
      if (cell && index !== undefined) this.select({ panel: cell.panel, index });
    };
  }

  /** @returns {Spot | null} */
  get spot() {
    if (!this.selected) return null;
    const { panel, index } = this.selected;
    return { text: panel.text, panel, token: index, start: panel.starts[index], end: panel.ends[index] };
  }

  /**
   * The selected token in a form that outlasts its panel.
   * @returns {ViewState}
   */
  get named() {
    if (!this.selected) return this.awaited;
    const { panel, index } = this.selected;
    return { panel: panel.title, token: index, id: panel.ids[index] };
  }

  /**
   * Selects a named token in new panels, if it is still there. In an incomplete one it may yet come.
   * @param {ViewState} state
   */
  reselect({ panel: title, token = -1, id }) {
    const namesakes = this.view.model?.panels.filter((each) => each.title === title) ?? [];
    const panel = namesakes.find((each) => token >= 0 && token < each.count && each.ids[token] === id);
    this.select(panel ? { panel, index: token } : null, { byUser: false });
    if (!panel && namesakes.some((each) => !each.whole)) this.awaited = { panel: title, token, id };
  }

  /**
   * Where several tokens share a character, each owns a stripe of it.
   * @param {MouseEvent | null} event
   * @returns {{ cell?: Cell, index?: number }}
   */
  under(event) {
    if (!(event?.target instanceof Element)) return {};
    /** @type {CellNode | null} */
    const node = event.target.closest(".cell");
    if (!node) return {};
    const { left, width } = node.getBoundingClientRect();
    const { tokens } = node.cell;
    const stripe = Math.floor(((event.clientX - left) / (width || 1)) * tokens.length);
    return { cell: node.cell, index: tokens[Math.max(0, Math.min(tokens.length - 1, stripe))] };
  }

  /** @param {MouseEvent | null} event */
  hover(event) {
    const { cell, index } = this.under(event);
    if (cell !== this.cell || index !== this.index) {
      this.cell = cell;
      this.index = index;
      this.light(cell, index);
      this.tip.replaceChildren(...(cell && this.view.mode !== "table" ? drawTip(cell, index) : []));
    }
    if (!cell || !event) return;
    const frame = this.view.root.getBoundingClientRect();
    const x = Math.min(event.clientX - frame.left + 10, frame.width - this.tip.offsetWidth);
    this.tip.style.transform = `translate(${Math.max(0, x)}px, ${event.clientY - frame.top - this.tip.offsetHeight - 16}px)`;
  }

  /**
   * Outlines the tokens that touch the hovered one in every panel, and lights exactly its characters.
   * @param {Cell | undefined} hovered
   * @param {number | undefined} index
   */
  light(hovered, index) {
    const span =
      hovered && index !== undefined ? { start: hovered.panel.starts[index], end: hovered.panel.ends[index] } : hovered;
    /** @param {Span} part */
    const inside = (part) => span !== undefined && part.start < span.end && part.end > span.start;
    const ranges = [];
    for (const node of cellNodes(this.view.sheet.node)) {
      const { cell } = node;
      const lit = cell === hovered || (cell.panel.text === hovered?.panel.text && inside(cell));
      node.classList.toggle("lit", lit);
      if (lit) ranges.push(...rangesOf(node, inside));
    }
    CSS.highlights?.set("tokenloupe", new Highlight(...ranges));
  }

  /** @param {Token | null} token */
  select(token, { byUser = true } = {}) {
    const { model, onSelect } = this.view;
    if (!model) return;
    this.awaited = {};
    if (token && token.panel === this.selected?.panel && token.index === this.selected.index) return;
    const changed = token || this.selected;
    // The last explanation holds its place until the next arrives.
    if (token) this.why.classList.add("stale");
    else if (changed) this.why.replaceChildren();
    this.selected = token;
    this.followed = byUser;
    this.details.replaceChildren(
      ...(token ? drawDetails(model.panels, token.panel, token.index, () => this.select(null)) : []),
    );
    this.markSelected();
    if (changed && byUser) this.view.reporter.soon();
    if (token && byUser) this.details.scrollIntoView({ block: "nearest" });
    if (changed && model.reportClicks)
      onSelect(token && { panel: model.panels.indexOf(token.panel), token: token.index, digest: model.digest });
  }

  /** @param {Explanation} found */
  explain(found) {
    const { view, why } = this;
    if (!this.selected) return;
    const { panel, index } = this.selected;
    if (panel !== view.model?.panels[found.panel] || index !== found.index || panel.ids[index] !== found.id) return;
    if (why.hasChildNodes() && !why.classList.contains("stale")) return;
    why.classList.remove("stale");
    const { story, account } = drawWhy(found);
    why.replaceChildren(story, account);
    const own = account.querySelector(".forest .own");
    if (own)
      account.scrollLeft =
        own.getBoundingClientRect().left - account.getBoundingClientRect().left - account.clientWidth / 2;
    if (!this.followed) return;
    why.scrollIntoView({ block: "nearest" });
    // The text has less room now, and the token must stay in it.
    view.draw();
    if (this.spot) view.sheet.reveal(this.spot);
  }

  markSelected() {
    const { selected } = this;
    for (const node of cellNodes(this.view.sheet.node, selected ? ".cell" : ".selected")) {
      node.classList.toggle(
        "selected",
        node.cell.panel === selected?.panel && node.cell.tokens.includes(selected.index),
      );
    }
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.key === "Escape") this.select(null);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !(event.target instanceof Element && event.target.matches(".scroller"))) return;
    event.preventDefault();
    const token = this.stepped(step, event.shiftKey && this.view.mode !== "table");
    if (!token || token.index < 0 || token.index >= token.panel.count) return;
    this.select(token);
    if (this.spot) this.view.sheet.reveal(this.spot);
  }

  /**
   * The next token, or with `across` the one at the same place in the next panel. It starts at the top of the screen.
   * @param {number} step
   * @param {boolean} across
   * @returns {Token | undefined}
   */
  stepped(step, across) {
    const { model, tablePanel, sheet } = this.view;
    if (!this.selected) return tablePanel && tokenAt(tablePanel, sheet.place);
    const { panel, index } = this.selected;
    if (!across) return { panel, index: index + step };
    const other = model?.panels[model.panels.indexOf(panel) + step];
    return other && tokenAt(other, panel.starts[index]);
  }
}
