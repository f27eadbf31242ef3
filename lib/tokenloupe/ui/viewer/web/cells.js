// Draws one panel's share of a row. A cell is a run of whole graphemes that the same tokens cover.
// Cells are inline boxes with no padding or border, because browsers shape text across only those.

import { element, entryOf, firstWhere, KIND_WORDS, number, touches, utf8 } from "./columns.js";
import { maskClass, maskWord } from "./mask.js";
import { glyphsOf } from "./rows.js";
import { cutStart } from "./search.js";

const HUES = 6;
const FATES = /** @type {const} */ (["lost", "changed"]);
const FLOWING_SCRIPT = /[\u0590-\u08ff\u1800-\u18af\ufb1d-\ufdff\ufe70-\ufefc]/; // joined, or right to left

/**
 * @param {Panel} panel
 * @param {Grapheme[]} graphemes
 * @param {number} start
 * @param {boolean} isLastRow
 */
export function cellsOf(panel, graphemes, start, isLastRow) {
  const { starts, ends, count } = panel;
  const end = graphemes.at(-1)?.end ?? start;
  const marks = panel.marks.filter((mark) => mark.start < end && mark.end > start);
  /** @type {Cell[]} */
  const cells = [];
  /** @param {number} index */
  const addEmpty = (index) =>
    cells.push({ panel, tokens: [index], graphemes: [], marks: [], start: starts[index], end: starts[index] });
  let next = firstWhere(count, (i) => ends[i] > start || starts[i] >= start);
  /** @type {number[]} */
  let open = [];
  for (const grapheme of graphemes) {
    open = open.filter((index) => ends[index] > grapheme.start);
    for (; next < count && starts[next] < grapheme.end; next++) {
      if (starts[next] === ends[next]) addEmpty(next);
      else open.push(next);
    }
    const fate =
      grapheme.start >= panel.covered
        ? "pending"
        : FATES.find((name) => touches(panel[name], grapheme.start, grapheme.end));
    const own = marks.filter((mark) => mark.start < grapheme.end && mark.end > grapheme.start);
    const key = `${open} ${fate} ${own.map((mark) => marks.indexOf(mark))}`;
    const last = cells.at(-1);
    if (last?.key === key) {
      last.graphemes.push(grapheme);
      last.end = grapheme.end;
    } else {
      cells.push({
        panel,
        key,
        fate,
        tokens: [...open],
        marks: own,
        graphemes: [grapheme],
        start: grapheme.start,
        end: grapheme.end,
      });
    }
  }
  for (; isLastRow && next < count; next++) addEmpty(next);
  return cells;
}

/**
 * Names a token by the visible text it covers, so that keeping or skipping a leading space is no difference.
 * @param {Panel} panel
 * @param {number} index
 */
const cutOf = (panel, index) => `${cutStart(panel, index)}-${panel.ends[index]}`;

/**
 * The cuts that every panel makes in a row.
 * @param {Cell[][]} cellsByPanel
 */
export function sharedCuts(cellsByPanel) {
  const sets = cellsByPanel.map(
    (cells) => new Set(cells.flatMap((cell) => cell.tokens.map((index) => cutOf(cell.panel, index)))),
  );
  return new Set([...sets[0]].filter((cut) => sets.every((set) => set.has(cut))));
}

/**
 * @param {Cell} cell
 * @param {number} index
 * @param {Set<string> | null} [shared]
 */
function tintOf(cell, index, shared) {
  /** @param {string} colour */
  const tint = (colour, strength = index % 2 ? 26 : 44) => `color-mix(in srgb, ${colour} ${strength}%, transparent)`;
  const { trained } = cell.panel;
  if (trained && !trained[index]) return cell.marks.length ? tint(cell.marks[0].colour, 9) : "transparent";
  if (trained) return tint("var(--trained-tint)");
  if (cell.marks.length) return tint(cell.marks[0].colour);
  if (cell.panel.marks.length || shared?.has(cutOf(cell.panel, index))) return "var(--quiet)";
  return shared ? tint(cell.panel.colour) : `var(--hue-${index % HUES})`;
}

/** @param {Cell} cell */
const tagOf = (cell) => cell.marks.findLast((mark) => mark.tag && mark.start >= cell.start)?.tag;

/** @param {Cell} cell */
function isStruck({ graphemes, marks, panel, start }) {
  if (graphemes.length) return marks.some((mark) => mark.struck);
  return panel.marks.some((mark) => mark.struck && mark.start <= start && start <= mark.end);
}

/**
 * Makes a node stand for a cell, so that the pointer can find its tokens.
 * @param {HTMLElement} node
 * @param {Cell} cell
 * @returns {CellNode}
 */
function withCell(node, cell) {
  node.classList.add("cell");
  return Object.assign(node, { cell });
}

/**
 * @param {HTMLElement} parent
 * @param {".cell" | ".selected"} selector
 */
export const cellNodes = (parent, selector = ".cell") =>
  /** @type {NodeListOf<CellNode>} */ (parent.querySelectorAll(selector));

/**
 * A range for each of a cell's graphemes that passes the test.
 * @param {CellNode} node
 * @param {(grapheme: Span) => boolean} test
 */
export function rangesOf({ cell, firstChild }, test) {
  const ranges = [];
  let offset = 0;
  for (const grapheme of cell.graphemes) {
    const start = offset;
    offset += grapheme.glyphs.length;
    if (!firstChild || !test(grapheme)) continue;
    const range = new Range();
    range.setStart(firstChild, start);
    range.setEnd(firstChild, offset);
    ranges.push(range);
  }
  return ranges;
}

/**
 * @param {Cell} cell
 * @param {Set<string> | null} shared
 */
function drawCell(cell, shared) {
  const { panel, tokens } = cell;
  const node = withCell(element("span", "", cell.graphemes.map((grapheme) => grapheme.glyphs).join("")), cell);
  if (isStruck(cell)) node.classList.add("struck");
  if (maskClass(panel, tokens)) node.classList.add(maskClass(panel, tokens));
  if (tagOf(cell)) node.dataset.tag = tagOf(cell);
  if (!cell.graphemes.length) {
    node.classList.add("empty");
    node.dataset.label = entryOf(panel, tokens[0]).spelling;
    return node;
  }
  if (cell.fate) node.classList.add(cell.fate);
  if (cell.graphemes.every((grapheme) => grapheme.blank)) node.classList.add("blank");
  if (!tokens.length) return node;
  if (panel.starts[tokens[0]] >= cell.start) node.classList.add("cut");
  if (tokens.some((index) => panel.kind(index) === "SPECIAL")) node.classList.add("special");
  if (tokens.length === 1) node.style.backgroundColor = tintOf(cell, tokens[0], shared);
  else {
    const share = 100 / tokens.length;
    const stripes = tokens.map((index, i) => `${tintOf(cell, index, shared)} ${i * share}% ${(i + 1) * share}%`);
    node.style.backgroundImage = `linear-gradient(90deg, ${stripes})`;
    node.dataset.count = String(tokens.length);
  }
  if (cell.marks.length > 1) {
    node.classList.add("overlap");
    node.style.setProperty("--second", cell.marks[1].colour);
  }
  return node;
}

/**
 * Everything that decides how a row's cells look, to tell whether the row must be drawn again.
 * @param {Cell[][]} cellsByPanel
 * @param {Set<string> | null} shared
 */
export function looksOf(cellsByPanel, shared) {
  /** @param {Cell} cell */
  const describe = (cell) => {
    const { panel, graphemes, tokens, fate, marks, start } = cell;
    const each = tokens.map((i) => `${panel.ids[i]} ${panel.starts[i] >= start} ${tintOf(cell, i, shared)}`);
    each.push(maskClass(panel, tokens));
    return `${graphemes.map((grapheme) => grapheme.glyphs)} ${each} ${fate} ${marks[1]?.colour} ${tagOf(cell)} ${isStruck(cell)}`;
  };
  return cellsByPanel.map((cells) => cells.map(describe).join("\n")).join("\0");
}

/**
 * `shared` is given in the aligned view only.
 * @param {Cell[]} cells
 * @param {{ showIds: boolean, shared: Set<string> | null }} options
 */
export function drawLine(cells, { showIds, shared }) {
  const nodes = cells.map((cell) => drawCell(cell, shared));
  const line = element("div", "line", ...nodes);
  if (!showIds) return element("div", "lane", line);
  /** @param {Cell} cell */
  const begun = (cell) => cell.tokens.filter((index) => cell.panel.starts[index] >= cell.start);
  // An id under its token needs a box round the token, which would undo joining, direction and alignment.
  if (!shared && !FLOWING_SCRIPT.test(line.textContent)) {
    line.replaceChildren(
      ...nodes.map((node) => {
        const ids = begun(node.cell).map((index) => node.cell.panel.ids[index]);
        return element("span", "stack", node, element("span", "id", ids.join(" ")));
      }),
    );
    return element("div", "lane", line);
  }
  const chips = cells.flatMap((cell) =>
    begun(cell).map((index) => {
      const chip = element("span", "id", String(cell.panel.ids[index]));
      chip.style.backgroundColor = tintOf(cell, index, shared);
      return withCell(chip, { ...cell, tokens: [index], graphemes: [] });
    }),
  );
  return element("div", "lane", line, element("div", "ids", ...chips));
}

export const TABLE_HEADINGS = ["#", "Token", "Id", "Text", "Span (bytes)", "Bytes", "Kind"];

/**
 * @param {Panel} panel
 * @param {number} index
 * @param {boolean} reveal
 */
export function drawTableRow(panel, index, reveal) {
  const { id, spelling, bytes } = entryOf(panel, index);
  const start = panel.starts[index],
    end = panel.ends[index];
  const cell = { panel, tokens: [index], graphemes: [], marks: [], start, end };
  const source = utf8.decode(panel.text.subarray(start, Math.min(end, start + 200)));
  /** @param {number} at */
  const whole = (at) => (panel.text[at] & 0xc0) !== 0x80;
  const text = element("span", "piece", whole(start) && whole(end) ? visible(source, reveal) : "…");
  if (panel.trained) text.classList.add(maskClass(panel, [index]));
  text.style.backgroundColor = tintOf(cell, index);
  const values = [number(index), visible(spelling, reveal), String(id), text, `${start}–${end}`, bytes.join(" ")];
  const kind = [maskWord(panel, index), KIND_WORDS[panel.kind(index)]].filter(Boolean).join(", ");
  const row = element("div", "record", ...[...values, kind].map((v) => element("span", "", v)));
  return withCell(row, cell);
}

/** @param {string} text */
export function visible(text, reveal = true) {
  return [...text].map((character) => glyphsOf(character, reveal)).join("");
}
