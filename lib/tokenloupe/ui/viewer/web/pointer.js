// Hover, click and arrow keys on the tokens of a view.

import { element } from "./columns.js";
import { drawDetails, drawTip } from "./details.js";
import { drawWhy } from "./why.js";

export class Pointer {
  constructor(view) {
    this.view = view;
    this.tip = element("div", "tip");
    this.details = element("div", "details");
    this.details.setAttribute("aria-live", "polite");
    this.why = element("div", "why");
    const { body } = view;
    body.onpointermove = (event) => this.hover(event);
    body.onpointerleave = () => this.hover(null);
    body.onclick = (event) => {
      const { cell, index } = this.under(event);
      if (index !== undefined) this.select({ panel: cell.panel, index });
    };
    view.root.onkeydown = (event) => this.press(event);
  }

  /** Where several tokens share a character, each owns a stripe of it. */
  under(event) {
    const node = event?.target.closest(".cell");
    if (!node) return {};
    const { left, width } = node.getBoundingClientRect();
    const { tokens } = node.cell;
    const stripe = Math.floor(((event.clientX - left) / (width || 1)) * tokens.length);
    return { cell: node.cell, index: tokens[Math.max(0, Math.min(tokens.length - 1, stripe))] };
  }

  hover(event) {
    const { cell, index } = this.under(event);
    if (cell !== this.cell || index !== this.index) {
      Object.assign(this, { cell, index });
      this.light(cell, index);
      this.tip.replaceChildren(...(cell && this.view.mode !== "table" ? drawTip(cell, index) : []));
    }
    if (!cell) return;
    const frame = this.view.root.getBoundingClientRect();
    const x = Math.min(event.clientX - frame.left + 10, frame.width - this.tip.offsetWidth);
    this.tip.style.transform = `translate(${Math.max(0, x)}px, ${event.clientY - frame.top - this.tip.offsetHeight - 16}px)`;
  }

  /** Outlines the tokens that touch the hovered one in every panel, and lights exactly its characters. */
  light(hovered, index) {
    const [start, end] = index === undefined ? [hovered?.start, hovered?.end] : [hovered.panel.starts[index], hovered.panel.ends[index]];
    const inside = (part) => part.start < end && part.end > start;
    const ranges = [];
    for (const node of this.view.body.querySelectorAll(".cell")) {
      const { cell } = node;
      const lit = cell === hovered || (cell.panel.text === hovered?.panel.text && inside(cell));
      node.classList.toggle("lit", lit);
      let offset = 0;
      for (const grapheme of lit ? cell.graphemes : []) {
        const range = new Range();
        range.setStart(node.firstChild, offset);
        range.setEnd(node.firstChild, (offset += grapheme.glyphs.length));
        if (inside(grapheme)) ranges.push(range);
      }
    }
    CSS.highlights?.set("tokenloupe", new Highlight(...ranges));
  }

  select(token) {
    const { model, onSelect } = this.view;
    if (token && token.panel === this.selected?.panel && token.index === this.selected.index) return;
    const changed = token || this.selected;
    // The last explanation holds its place until the next arrives.
    if (token) this.why.classList.add("stale");
    else if (changed) this.why.replaceChildren();
    this.selected = token;
    this.details.replaceChildren(...(token ? drawDetails(model.panels, token.panel, token.index, () => this.select(null)) : []));
    this.markSelected();
    if (token) this.details.scrollIntoView({ block: "nearest" });
    if (changed && model.reportClicks) onSelect(token && { panel: model.panels.indexOf(token.panel), token: token.index, digest: model.digest });
  }

  explain(found) {
    const { view, why } = this;
    const { panel, index } = this.selected ?? {};
    if (panel !== view.model?.panels[found.panel] || index !== found.index || panel.ids[index] !== found.id) return;
    if (why.hasChildNodes() && !why.classList.contains("stale")) return;
    why.classList.remove("stale");
    why.replaceChildren(...drawWhy(found));
    const account = why.querySelector(".account"), own = account.querySelector(".forest .own");
    if (own) account.scrollLeft = own.getBoundingClientRect().left - account.getBoundingClientRect().left - account.clientWidth / 2;
    why.scrollIntoView({ block: "nearest" });
    // The text has less room now, and the token must stay in it.
    view.draw();
    view.reveal(panel, panel.starts[index], index);
  }

  markSelected() {
    const { panel, index } = this.selected ?? {};
    for (const node of this.view.body.querySelectorAll(panel ? ".cell" : ".selected")) {
      node.classList.toggle("selected", node.cell.panel === panel && node.cell.tokens.includes(index));
    }
  }

  press(event) {
    if (event.key === "Escape") this.select(null);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !event.target.matches(".scroller")) return;
    event.preventDefault();
    const { panel, index } = this.selected ?? { panel: this.view.tablePanel, index: -step };
    if (index + step < 0 || index + step >= panel.count) return;
    this.select({ panel, index: index + step });
    this.view.reveal(panel, panel.starts[index + step], index + step);
  }
}
