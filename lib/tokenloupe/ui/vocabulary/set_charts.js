// The chart of intersections and the heat map. They are SVG of our own, since a keyboard cannot reach plotly's marks.

/**
 * @typedef {{ names: string[], exactly: boolean }} Choice
 * @typedef {object} Sets
 * @property {string[]} names
 * @property {string[]} colours
 * @property {{ tokenizers: string[], tokens: number }[]} intersections
 * @property {number[][]} shared
 * @property {Choice} choice
 * @typedef {Record<string, string | number>} Attributes
 */

const ACCENT = "#636eeb";
const ABSENT = { r: 3, fill: "#8a93a8", opacity: 0.35 };
const LINE = 14; // heights and widths are in pixels
const TITLE = 24;
const BARS = 104;
const COLUMN = 52;
const WIDEST_NAME = 270;
const MARGIN = 16; // around a saved picture

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
/** @type {WeakMap<Element, { first: number, shown: string }>} */
const views = new WeakMap();

/** @param {number} number */
const figure = (number) => number.toLocaleString("en-US");

/** Never rounds to all or nothing. @param {number} share */
function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** @param {Element} parent @param {string} tag @param {Attributes} attributes */
function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/** A name in lines that fit, broken at punctuation, else at capitals, else anywhere. @param {string} name @param {number} width */
function wrapped(name, width) {
  const fits = (/** @type {string} */ text) => ruler.measureText(text).width <= width;
  let parts = [name];
  for (const at of [/(?<=[-/_.:@ ])/, /(?<=[a-z])(?=[A-Z])/, /(?:)/u]) {
    parts = parts.flatMap((part) => (fits(part) ? [part] : part.split(at)));
  }
  const lines = [""];
  for (const part of parts) {
    if (fits(lines[lines.length - 1] + part)) lines[lines.length - 1] += part;
    else lines.push(part);
  }
  return lines;
}

/** @param {Element} parent @param {string[]} lines @param {number} top @param {Attributes} attributes */
function addLines(parent, lines, top, attributes) {
  for (const [place, line] of lines.entries()) add(parent, "text", { ...attributes, y: top + LINE * place + 11 }, line);
}

/** The names at the left of both charts. @param {Sets} sets @param {number} room */
function rowLabels(sets, room) {
  const labels = sets.names.map((name) => wrapped(name, Math.min(WIDEST_NAME, room / 3)));
  const width = Math.ceil(Math.max(...labels.flat().map((line) => ruler.measureText(line).width))) + 22;
  return { labels, width, height: LINE * Math.max(...labels.map((lines) => lines.length)) + 7 };
}

/** @param {Element} svg @param {Sets} sets @param {string[][]} labels @param {number} top @param {number} height */
function addRowLabels(svg, sets, labels, top, height) {
  for (const [row, lines] of labels.entries()) {
    const y = top + row * height;
    add(svg, "rect", { x: 0, y: y + 3, width: 4, height: height - 6, fill: sets.colours[row] });
    addLines(svg, lines, y + (height - LINE * lines.length) / 2, { x: 10 });
  }
}

/** @param {Element} svg @param {string} title @param {number} width @param {number} height */
function reset(svg, title, width, height) {
  svg.replaceChildren();
  svg.setAttribute("width", String(Math.max(width, ruler.measureText(title).width * 1.25)));
  svg.setAttribute("height", String(height + 2));
  add(svg, "text", { y: 14, "font-size": 14, "font-weight": 600 }, title);
}

/** @param {Choice} a @param {Choice} b */
function same(a, b) {
  return a.exactly === b.exactly && a.names.length === b.names.length && a.names.every((n) => b.names.includes(n));
}

/**
 * A button that covers a column or a cell, so that the smallest bar is as easy to hit as the largest.
 * @param {Element} svg @param {Sets} sets @param {Choice} choice @param {string} label @param {Attributes} box
 */
function addMark(svg, sets, choice, label, box) {
  const chosen = same(choice, sets.choice);
  const mark = add(svg, "rect", {
    ...box,
    rx: 5,
    fill: "transparent",
    stroke: chosen ? "currentColor" : "none",
    "stroke-width": 1.5,
    role: "button",
    tabindex: -1,
    "aria-label": label,
    "aria-pressed": String(chosen),
    "data-choice": JSON.stringify(choice),
  });
  add(mark, "title", {}, label);
}

/** @param {Sets} sets @param {number} room */
const columnsThatFit = (sets, room) => Math.max(1, Math.floor((room - rowLabels(sets, room).width) / COLUMN));

/** @param {Element} svg @param {Sets} sets @param {number} room @param {number} first */
function drawIntersections(svg, sets, room, first) {
  const { labels, width: left, height: row } = rowLabels(sets, room);
  const all = sets.intersections;
  const shown = all.slice(first, first + columnsThatFit(sets, room));
  const range = shown.length < all.length ? ` (${first + 1}–${first + shown.length} of ${all.length})` : "";
  const floor = TITLE + 18 + BARS;
  const top = floor + 4;
  const [right, bottom] = [left + shown.length * COLUMN, top + row * labels.length];
  reset(svg, `Tokens in these and no other${range}`, right, bottom);
  for (let place = 0; place < labels.length; place += 2) {
    add(svg, "rect", { y: top + place * row, width: right, height: row, opacity: 0.05 });
  }
  addRowLabels(svg, sets, labels, top, row);
  for (const [place, { tokenizers, tokens }] of shown.entries()) {
    const x = left + (place + 0.5) * COLUMN;
    const height = Math.max(2, (BARS * tokens) / shown[0].tokens);
    const members = tokenizers.map((name) => sets.names.indexOf(name));
    const middle = (/** @type {number} */ member) => top + (member + 0.5) * row;
    const fill = members.length === 1 ? sets.colours[members[0]] : "#8a93a8";
    add(svg, "rect", { x: x - 16, y: floor - height, width: 32, height, rx: 2, fill });
    add(svg, "text", { x, y: floor - height - 4, "text-anchor": "middle", "font-size": 12 }, figure(tokens));
    const [y1, y2] = [middle(Math.min(...members)), middle(Math.max(...members))];
    add(svg, "line", { x1: x, x2: x, y1, y2, stroke: "#8a93a8", "stroke-width": 2 });
    for (const [member, colour] of sets.colours.entries()) {
      const look = members.includes(member) ? { r: 6.5, fill: colour, opacity: 1 } : ABSENT;
      add(svg, "circle", { cx: x, cy: middle(member), ...look });
    }
    const box = { x: x - COLUMN / 2 + 1, y: TITLE, width: COLUMN - 2, height: bottom - TITLE };
    addMark(
      svg,
      sets,
      { names: tokenizers, exactly: true },
      `Only in ${tokenizers.join(", ")}: ${figure(tokens)}`,
      box,
    );
  }
}

/** @param {Element} svg @param {Sets} sets @param {number} room */
function drawHeatMap(svg, sets, room) {
  const { labels, width: left, height } = rowLabels(sets, room);
  const count = labels.length;
  const [width, row] = [Math.max(58, Math.min(92, Math.floor((room - left) / count))), Math.max(height, 36)];
  const headers = sets.names.map((name) => wrapped(name, width - 6));
  const top = TITLE + LINE * Math.max(...headers.map((lines) => lines.length)) + 10;
  reset(svg, "Shared tokens, and their share of the row", left + count * width, top + count * row);
  addRowLabels(svg, sets, labels, top, row);
  for (const [column, lines] of headers.entries()) {
    const x = left + column * width;
    addLines(svg, lines, top - 8 - LINE * lines.length, { x: x + width / 2, "text-anchor": "middle" });
    add(svg, "rect", { x: x + 4, y: top - 5, width: width - 8, height: 3, fill: sets.colours[column] });
  }
  for (const [one, counts] of sets.shared.entries()) {
    for (const [other, tokens] of counts.entries()) {
      const [x, y, share] = [left + other * width, top + one * row, tokens / (counts[one] || 1)];
      const box = { x: x + 1, y: y + 1, width: width - 2, height: row - 2 };
      const [a, b, own] = [sets.names[one], sets.names[other], one === other];
      add(svg, "rect", { ...box, rx: 5, fill: own ? "#8a93a8" : ACCENT, opacity: own ? 0.12 : 0.06 + 0.64 * share });
      const centred = { x: x + width / 2, "text-anchor": "middle" };
      add(svg, "text", { ...centred, y: y + row / 2 - 2, "font-weight": 600 }, figure(tokens));
      add(svg, "text", { ...centred, y: y + row / 2 + 12, "font-size": 12 }, own ? "in all" : percent(share));
      const label = own ? `All of ${a}: ${figure(tokens)}` : `${a} shares with ${b}: ${figure(tokens)}`;
      addMark(svg, sets, { names: own ? [a] : [a, b], exactly: false }, label, box);
    }
  }
}

/** Saves the chart as it stands, in the page's colours. @param {SVGSVGElement} svg @param {string} fileName */
async function savePicture(svg, fileName) {
  const style = getComputedStyle(svg);
  const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
  const [width, height] = [svg.width.baseVal.value + 2 * MARGIN, svg.height.baseVal.value + 2 * MARGIN];
  for (const mark of copy.querySelectorAll("[role=button]")) mark.remove();
  // A picture cannot load the page's font, so each label is held to the width that it has here.
  const widths = [...svg.querySelectorAll("text")].map((label) => label.getComputedTextLength());
  for (const [place, label] of [...copy.querySelectorAll("text")].entries()) {
    label.setAttribute("textLength", String(widths[place]));
    label.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
  copy.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${width} ${height}`);
  copy.setAttribute("width", String(width));
  copy.setAttribute("height", String(height));
  copy.style.cssText = `font: ${style.font}; fill: ${style.color}; background: ${style.backgroundColor}`;
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 2 * width, height: 2 * height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL("image/png"), download: fileName }).click();
}

/** @param {Element} svg */
const marksOf = (svg) => [.../** @type {NodeListOf<SVGElement>} */ (svg.querySelectorAll("[role=button]"))];

/**
 * A chart is one stop for Tab. Arrows move within it, and Enter or Space picks.
 * @param {SVGSVGElement} svg @param {number} perRow @param {(choice: Choice) => void} pick
 */
function listen(svg, perRow, pick) {
  /** @type {Record<string, number>} */
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -perRow, ArrowDown: perRow };
  const pickAt = (/** @type {Event} */ { target }) => {
    if (target instanceof SVGElement && target.dataset.choice) pick(JSON.parse(target.dataset.choice));
  };
  svg.onclick = pickAt;
  svg.onkeydown = (event) => {
    const marks = marksOf(svg);
    const place = marks.indexOf(/** @type {SVGElement} */ (event.target));
    if (event.key === "Enter" || event.key === " ") pickAt(event);
    else if (event.key in steps) marks[place + steps[event.key]]?.focus();
    else return;
    event.preventDefault();
  };
}

/** @param {Mounting<Sets> & { setTriggerValue(name: "picked", value: Choice): void }} mounting */
export default function ({ data: sets, parentElement, setTriggerValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".charts"));
  const [intersections, heatMap] = root.querySelectorAll("svg");
  const [larger, smaller, saveIntersections, saveHeatMap] = root.querySelectorAll("button");
  const view = views.get(root) ?? { first: 0, shown: "" };
  views.set(root, view);

  function draw() {
    const room = root.clientWidth;
    if (!room) return;
    ruler.font = getComputedStyle(heatMap).font;
    const columns = columnsThatFit(sets, room);
    const shown = JSON.stringify([sets.names, sets.choice, columns]);
    if (shown !== view.shown) {
      const place = sets.intersections.findIndex((each) =>
        same({ names: each.tokenizers, exactly: true }, sets.choice),
      );
      // It opens on the largest, and after that follows the user's choice.
      const wanted = view.shown && place >= 0 ? place : Math.min(view.first, sets.intersections.length - 1);
      Object.assign(view, { shown, first: Math.max(0, wanted - (wanted % columns)) });
    }
    const focused = root.querySelector("[role=button]:focus")?.getAttribute("aria-label");
    drawIntersections(intersections, sets, room, view.first);
    drawHeatMap(heatMap, sets, room);
    for (const marks of [intersections, heatMap].map(marksOf)) {
      (marks.find((mark) => mark.ariaPressed === "true") ?? marks[0])?.setAttribute("tabindex", "0");
      marks.find((mark) => mark.ariaLabel === focused)?.focus({ preventScroll: true });
    }
    larger.hidden = smaller.hidden = sets.intersections.length <= columns;
    larger.disabled = view.first === 0;
    smaller.disabled = view.first + columns >= sets.intersections.length;
    larger.onclick = () => turnTo(view.first - columns);
    smaller.onclick = () => turnTo(view.first + columns);
  }

  /** @param {number} first */
  function turnTo(first) {
    view.first = first;
    draw();
  }

  /** @param {Choice} choice */
  function pick(choice) {
    setTriggerValue("picked", choice);
    const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
    root.querySelector(".list-start")?.scrollIntoView({ block: "nearest", behavior });
  }

  listen(intersections, 1, pick);
  listen(heatMap, sets.names.length, pick);
  saveIntersections.onclick = () => savePicture(intersections, "intersections.png");
  saveHeatMap.onclick = () => savePicture(heatMap, "overlaps.png");
  draw();
  let drawnFor = root.clientWidth;
  const observer = new ResizeObserver(() => {
    if (root.clientWidth !== drawnFor) requestAnimationFrame(draw);
    drawnFor = root.clientWidth;
  });
  observer.observe(root);
  return () => observer.disconnect();
}
