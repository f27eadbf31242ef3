// The Find bar: search, go to a place, and jump to lost text or to a difference.

/** @import { TokenView } from "./view.js" */
import { cellNodes, rangesOf } from "./cells.js";
import { element, firstWhere, number } from "./columns.js";
import { isWholeText } from "./details.js";
import { findAll, lineAt, matchAt, matchesBefore, nextDifference, nextLost, wholeNumber } from "./search.js";

/** @type {Record<string, string>} */
const PLACEHOLDERS = { text: "Any case; \\n ends a line", token: "Its text or spelling", id: "A number" };
const LONGEST_QUERY = 200;
const SO_FAR = " in the part split so far";

/**
 * @param {string} label
 * @param {string[]} choices
 */
function selectOf(label, choices) {
  const options = choices.map((choice) => new Option(choice, choice.toLowerCase()));
  return Object.assign(element("select", "", ...options), { ariaLabel: label });
}

/**
 * @param {string} text
 * @param {string} label
 * @param {() => void} onclick
 */
const labelledButton = (text, label, onclick) =>
  Object.assign(element("button", "", text), { ariaLabel: label, title: label, onclick });

/**
 * Highlights belong to the page, so all its views share them.
 * @param {string} name
 */
function highlightNamed(name) {
  const highlight = CSS.highlights.get(name) ?? new Highlight();
  CSS.highlights.set(name, highlight);
  return highlight;
}

export class Finder {
  /** @type {Hits[]} */
  found = [];
  /** @type {number | null} Which match the spot is, if it is one. */
  rank = null;
  /** @type {Spot | null} Where the last jump led. */
  spot = null;
  /** @type {{ highlight: Highlight, range: Range }[]} */
  lit = [];
  marked = false;

  /** @param {TokenView} view */
  constructor(view) {
    this.view = view;
    this.kind = selectOf("What to find", ["Text", "Token", "Id"]);
    this.query = Object.assign(element("input", "query"), { ariaLabel: "Find", maxLength: LONGEST_QUERY });
    Object.assign(this.query, { spellcheck: false, placeholder: PLACEHOLDERS.text });
    this.tally = Object.assign(element("span", "tally"), { role: "status" });
    this.unit = selectOf("Where to go", ["Line", "Token", "Byte"]);
    this.target = Object.assign(element("input", "target"), { ariaLabel: "Go to", inputMode: "numeric" });
    this.outcome = Object.assign(element("div", "outcome"), { role: "status" });
    this.toLost = labelledButton("Lost text", "Next lost text", () => this.jump("lost text", nextLost));
    this.toDifference = labelledButton("Difference", "Next difference", () => this.jump("difference", nextDifference));
    const previous = labelledButton("↑", "Previous match", () => this.step(-1));
    const next = labelledButton("↓", "Next match", () => this.step(1));
    this.jumps = element("div", "group", "Next", element("div", "buttons", this.toLost, this.toDifference));
    this.node = element(
      "div",
      "finder",
      element("div", "group search", element("div", "buttons", this.kind, this.query, this.tally, previous, next)),
      element("div", "group", "Go to", element("div", "buttons", this.unit, this.target)),
      this.jumps,
      this.outcome,
    );
    this.node.hidden = true;
    this.query.oninput = () => this.ask();
    this.kind.onchange = () => this.ask();
    this.unit.onchange = () => this.say("");
    this.query.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) this.step(event.shiftKey ? -1 : 1);
    };
    this.target.onkeydown = (event) => {
      if (event.key === "Enter") this.go();
    };
  }

  get isOpen() {
    return !this.node.hidden;
  }

  get total() {
    return this.found.reduce((sum, hits) => sum + hits.starts.length, 0);
  }

  get panels() {
    return this.view.model?.panels ?? [];
  }

  /** @param {boolean} open */
  setOpen(open) {
    this.node.hidden = !open;
    this.refresh();
    this.view.draw();
    if (open) this.query.select();
    (open ? this.query : this.view.sheet.banks[0]?.scroller.node)?.focus({ preventScroll: true });
  }

  /** @param {ViewState} state */
  restore({ find = "", findKind = "text" }) {
    this.kind.value = Object.hasOwn(PLACEHOLDERS, findKind) ? findKind : "text";
    this.query.value = find.slice(0, LONGEST_QUERY);
    this.node.hidden = !find;
  }

  /** Searches again without moving the view. In fuller panels of the same text, the spot stays. */
  refresh({ keepSpot = false } = {}) {
    const { panels, spot, rank } = this;
    this.found = findAll(panels, this.kind.value, this.isOpen ? this.query.value : "");
    this.rank = this.spot = null;
    if (keepSpot && spot && this.view.model?.texts.length === 1) {
      const panel = panels.find((each) => each.title === spot.panel?.title);
      this.spot = { ...spot, text: panels[0].text, panel };
      const first = matchesBefore(this.found, spot.start);
      const ranks = rank === null ? [] : panels.map((_, i) => first + i);
      const isSpot = (/** @type {Spot | null} */ match) => match?.start === spot.start && match.panel === panel;
      this.rank = ranks.find((each) => isSpot(matchAt(this.found, each))) ?? null;
    }
    if (!this.isOpen) return;
    this.query.placeholder = PLACEHOLDERS[this.kind.value];
    this.toLost.disabled = !panels.some((panel) => panel.lost.length);
    this.toDifference.hidden = panels.length < 2 || this.view.model?.texts.length !== 1;
    this.jumps.hidden = this.toLost.disabled && this.toDifference.hidden;
    this.say("");
  }

  /** @param {string} outcome */
  say(outcome) {
    const { panels, total, rank } = this;
    const query = this.query.value;
    const kind = this.kind.value;
    const whole = panels.every((panel) => (kind === "text" ? isWholeText(panel.text, panels) : panel.whole));
    const count = `${number(total)}${whole ? "" : "+"}`;
    const tally = rank === null ? `${count} ${count === "1" ? "match" : "matches"}` : `${number(rank + 1)} of ${count}`;
    this.tally.textContent = !query ? "" : total ? tally : whole ? "No matches" : "None so far";
    const notes = [outcome];
    if (query && kind === "id" && Number.isNaN(wholeNumber(query))) notes.push("An id is a whole number.");
    if (query && !whole) notes.push("Only a part has been searched: the rest is still being split.");
    this.outcome.textContent = notes.join(" ").trim();
  }

  /** The last spot if it is on screen, or else the top of the screen. */
  get origin() {
    return this.spot && this.view.sheet.shows(this.spot) ? this.spot : null;
  }

  ask() {
    const from = this.origin?.start ?? this.view.sheet.place;
    this.refresh();
    if (this.total) this.showMatch(matchesBefore(this.found, from));
    else this.view.decorate();
  }

  /** @param {1 | -1} direction */
  step(direction) {
    if (!this.total) return;
    if (this.rank !== null && this.origin) return this.showMatch(this.rank + direction);
    const next = matchesBefore(this.found, this.origin?.start ?? this.view.sheet.place);
    this.showMatch(direction > 0 ? next : next - 1);
  }

  /** @param {number} rank Past either end, it goes round. */
  showMatch(rank) {
    const wrapped = (rank + this.total) % this.total;
    const spot = matchAt(this.found, wrapped);
    if (spot) this.show(spot, "", wrapped);
  }

  /**
   * @param {Spot} spot
   * @param {string} outcome
   * @param {number | null} rank
   */
  show(spot, outcome, rank = null) {
    this.spot = spot;
    this.rank = rank;
    this.say(outcome);
    this.view.sheet.goTo(spot);
  }

  go() {
    const wanted = wholeNumber(this.target.value);
    const panel = this.view.pointer.selected?.panel ?? this.view.tablePanel;
    if (!panel) return;
    if (Number.isNaN(wanted)) return this.say("Type a whole number to go to.");
    const { text, title, count } = panel;
    const soFar = isWholeText(text, this.panels) ? "" : SO_FAR;
    if (this.unit.value === "line") {
      const line = lineAt(text, wanted);
      if (typeof line === "number") return this.say(`Lines run from 1 to ${number(line)}${soFar}.`);
      return this.show({ text, ...line }, "");
    }
    if (this.unit.value === "byte") {
      if (!text.length) return this.say(`There is no text${soFar}.`);
      if (wanted >= text.length) return this.say(`Bytes run from 0 to ${number(text.length - 1)}${soFar}.`);
      return this.show({ text, start: wanted, end: wanted + 1 }, "");
    }
    const range = count ? `Tokens of ${title} run from 0 to ${number(count - 1)}` : `${title} has no tokens`;
    if (wanted >= count) return this.say(`${range}${panel.whole ? "" : SO_FAR}.`);
    this.view.pointer.select({ panel, index: wanted });
    this.show({ text, panel, token: wanted, start: panel.starts[wanted], end: panel.ends[wanted] }, "");
  }

  /**
   * @param {string} what
   * @param {(panels: Panel[], from: number) => Spot | undefined} findNext
   */
  jump(what, findNext) {
    const { panels } = this;
    const ahead = findNext(panels, this.origin?.end ?? this.view.sheet.place);
    const spot = ahead ?? findNext(panels, 0);
    const soFar = panels.every((panel) => panel.whole) ? "" : SO_FAR;
    if (!spot) return this.say(`There is no ${what}${soFar}.`);
    this.show(spot, ahead ? "" : `There is no further ${what}${soFar}, so this is the first.`);
  }

  /**
   * Marks the matches among the cells on screen.
   * @param {HTMLElement} body
   */
  mark(body) {
    const { found, spot } = this;
    const wanted = Boolean(spot) || this.total > 0;
    if (!wanted && !this.marked) return;
    this.marked = wanted;
    this.unlight();
    for (const node of cellNodes(body)) {
      const { cell } = node;
      const matches = found.flatMap((hits) => matchesIn(hits, cell)).filter((match) => holds(cell, match));
      const current = spot && holds(cell, spot) ? [spot] : [];
      node.classList.toggle("found", matches.length > 0);
      node.classList.toggle("current", current.length > 0);
      this.light("tokenloupe-found", node, matches);
      this.light("tokenloupe-current", node, current);
    }
  }

  /**
   * @param {string} name
   * @param {CellNode} node
   * @param {Span[]} spans
   */
  light(name, node, spans) {
    if (!spans.length) return;
    const highlight = highlightNamed(name);
    highlight.priority = name === "tokenloupe-found" ? -2 : -1;
    for (const range of rangesOf(node, (part) =>
      spans.some(({ start, end }) => part.start < end && part.end > start),
    )) {
      highlight.add(range);
      this.lit.push({ highlight, range });
    }
  }

  unlight() {
    for (const { highlight, range } of this.lit.splice(0)) highlight.delete(range);
  }
}

/**
 * The matches that touch or border a cell.
 * @param {Hits} hits
 * @param {Cell} cell
 * @returns {Spot[]}
 */
function matchesIn({ text, panel, tokens, starts, ends }, cell) {
  const near = [];
  for (let i = firstWhere(ends.length, (each) => ends[each] >= cell.start); starts[i] <= cell.end; i++)
    near.push({ text, panel, token: tokens?.[i], start: starts[i], end: ends[i] });
  return near;
}

/**
 * @param {Cell} cell
 * @param {Spot} spot
 */
function holds(cell, { text, panel, token, start, end }) {
  if (panel ? panel !== cell.panel : text !== cell.panel.text) return false;
  return token === undefined ? cell.start < end && cell.end > start : cell.tokens.includes(token);
}
