// The buttons above the view.

/** @import { TokenView } from "./view.js" */
import { element } from "./columns.js";

/** @type {Record<Mode, string>} */
const MODE_LABELS = { side: "Side by side", aligned: "Aligned", table: "Table" };
export const MODES = /** @type {Mode[]} */ (Object.keys(MODE_LABELS));

/**
 * Writing even an equal value would have the browser style the node again.
 * @template {HTMLElement} Node
 * @param {Node} node
 * @param {Partial<Node>} values
 */
export function assignChanged(node, values) {
  for (const name of /** @type {(keyof Node)[]} */ (Object.keys(values)))
    if (node[name] !== values[name]) Object.assign(node, { [name]: values[name] });
}

export class Toolbar {
  /** @param {TokenView} view */
  constructor(view) {
    this.view = view;
    /**
     * @param {string} label
     * @param {() => void} change
     */
    const button = (label, change) =>
      Object.assign(element("button", "", label), { onclick: () => view.rearrange(change) });
    this.modes = MODES.map((mode) => button(MODE_LABELS[mode], () => Object.assign(view, { mode })));
    this.ids = button("Ids", () => Object.assign(view, { showIds: !view.showIds }));
    this.whitespace = button("Whitespace", () => Object.assign(view, { showInvisible: !view.showInvisible }));
    this.find = Object.assign(element("button", "", "Find"), { title: "Find, or go to a place" });
    this.find.onclick = () => view.finder.setOpen(!view.finder.isOpen);
    this.hint = element("span", "hint");
    const groups = [this.modes, [this.ids], [this.whitespace], [this.find]];
    this.node = element("div", "toolbar", ...groups.map((group) => element("div", "buttons", ...group)), this.hint);
  }

  /**
   * @param {Model} model
   * @param {boolean} isLong
   */
  draw({ panels, texts, height }, isLong) {
    const { view } = this;
    const alone = panels.length === 1;
    for (const [i, mode] of MODES.entries()) {
      assignChanged(this.modes[i], {
        textContent: alone && mode === "side" ? "Text" : MODE_LABELS[mode],
        ariaPressed: String(mode === view.mode),
        disabled: mode === "aligned" && texts.length > 1,
        hidden: mode === "aligned" && alone,
      });
    }
    assignChanged(this.ids, { ariaPressed: String(view.showIds) });
    assignChanged(this.whitespace, { ariaPressed: String(view.showInvisible) });
    // A view of a fixed height is a part of another page, and offers Find only for a long text.
    const embedded = /^\d+px$/.test(height);
    const { isOpen } = view.finder;
    assignChanged(this.find, { ariaPressed: String(isOpen), hidden: embedded && !isLong && !isOpen });
    const hints = {
      side: alone ? "Click a token for details" : "Hover to compare, click for details",
      aligned: "Grey: all cut alike. Coloured: they differ",
      table: alone ? "" : "Click a tokenizer to list its tokens",
    };
    assignChanged(this.hint, { textContent: hints[view.mode] });
  }
}
