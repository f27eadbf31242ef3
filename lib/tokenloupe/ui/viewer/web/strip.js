// The strip beside a long text: the whole text from top to foot, with its cost, lost text and matches.
// Each has a column and a shape of its own. Drawing takes a few binary searches for each band, however long the text.

/** @import { TokenView } from "./view.js" */
import { element, firstWhere, touches } from "./columns.js";
import { matchesBefore, nextLost } from "./search.js";

const BAND = 6; // pixels
const BAR = 18;
const STRIP_LEGEND =
  "The whole text. A longer bar: more tokens for each byte. A cross: lost text. A dot: a match. Click to go there.";

/** @param {string} className */
function stripPath(className) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.classList.add(className);
  return path;
}

/**
 * Tokens for each byte, averaged over the panels that have got that far.
 * @param {Panel[]} panels
 * @param {Span} span
 */
function costOf(panels, { start, end }) {
  const ready = panels.filter((panel) => panel.covered >= end);
  let tokens = 0;
  for (const { starts, count } of ready)
    tokens += firstWhere(count, (i) => starts[i] >= end) - firstWhere(count, (i) => starts[i] >= start);
  return tokens && tokens / ready.length / (end - start);
}

export class Strip {
  /** @type {Span[]} */
  bands = [];
  /** @type {unknown[]} What the drawing was made from. */
  sources = [];
  costs = stripPath("costs");
  losses = stripPath("losses");
  matches = stripPath("matches");
  visible = element("div", "visible");

  /** @param {TokenView} view */
  constructor(view) {
    this.view = view;
    const drawing = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    drawing.append(this.costs, this.losses, this.matches);
    this.track = element("div", "track", drawing, this.visible);
    this.node = Object.assign(element("div", "strip", this.track), { role: "img", hidden: true });
    this.node.title = this.node.ariaLabel = STRIP_LEGEND;
    this.node.onpointerdown = (event) => {
      if (event.button) return;
      this.node.setPointerCapture(event.pointerId);
      this.follow(event, { snap: true });
    };
    this.node.onpointermove = (event) => {
      if (this.node.hasPointerCapture(event.pointerId) && event.movementY) this.follow(event, { snap: false });
    };
  }

  get panels() {
    const { lead, mode, model } = this.view;
    return model?.panels.filter((panel) => (mode === "table" ? panel === lead : panel.text === lead?.text)) ?? [];
  }

  get found() {
    const { panels } = this;
    return this.view.finder.found.filter(
      ({ text, panel }) => text === panels[0].text && (!panel || panels.includes(panel)),
    );
  }

  /** @param {Span} shown */
  draw(shown) {
    const { panels, view } = this;
    if (this.node.hidden || !panels.length) return;
    const size = panels[0].text.length;
    const height = this.track.clientHeight;
    const sources = [view.model, view.finder.found, height, panels[0], panels.length];
    if (sources.some((source, i) => source !== this.sources[i])) this.drawBands(size, height);
    this.sources = sources;
    this.visible.style.top = `min(${(100 * shown.start) / size}%, 100% - ${BAND}px)`;
    this.visible.style.height = `${(100 * (shown.end - shown.start)) / size}%`;
  }

  /**
   * @param {number} size
   * @param {number} height
   */
  drawBands(size, height) {
    const { panels, found } = this;
    const count = Math.max(1, Math.floor(height / BAND));
    const edge = (/** @type {number} */ i) => Math.round((size * i) / count);
    this.bands = Array.from({ length: count }, (_, i) => ({ start: edge(i), end: edge(i + 1) }));
    const costs = this.bands.map((band) => costOf(panels, band));
    const highest = Math.max(...costs) || 1;
    const step = height / count;
    const paths = { costs: "", losses: "", matches: "" };
    for (const [i, { start, end }] of this.bands.entries()) {
      const middle = (i + 0.5) * step;
      paths.costs += `M2 ${i * step}h${(BAR * costs[i]) / highest}v${step}H2z`;
      if (panels.some((panel) => touches(panel.lost, start, end))) paths.losses += `M22 ${middle - 2}l4 4m0 -4l-4 4`;
      if (matchesBefore(found, end) > matchesBefore(found, start)) paths.matches += `M32 ${middle}h0`;
    }
    this.costs.setAttribute("d", paths.costs);
    this.losses.setAttribute("d", paths.losses);
    this.matches.setAttribute("d", paths.matches);
  }

  /**
   * A band may stand for many screens, so a click on one with a mark goes to the mark itself.
   * @param {PointerEvent} event
   * @param {{ snap: boolean }} options
   */
  follow(event, { snap }) {
    const { panels, bands, view } = this;
    const { top, left, height } = this.track.getBoundingClientRect();
    const share = Math.min(1, Math.max(0, (event.clientY - top) / height));
    const { text } = panels[0];
    const band = bands[Math.min(bands.length - 1, Math.floor(share * bands.length))];
    const lost = nextLost(panels, band.start);
    const isLost = snap && lost && lost.start < band.end;
    const isMatched = snap && matchesBefore(this.found, band.end) > matchesBefore(this.found, band.start);
    const onDots = event.clientX - left > 28;
    if (isMatched && (onDots || !isLost)) view.finder.showMatch(matchesBefore(view.finder.found, band.start));
    else if (isLost) view.finder.show(lost, "");
    else view.sheet.goTo({ text, start: Math.floor(share * text.length), end: Math.floor(share * text.length) });
  }
}
