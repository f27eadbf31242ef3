// Looks through whole texts and columns. All offsets are in UTF-8 bytes, as the tokens' spans are.

import { firstWhere } from "./columns.js";

const encoder = new TextEncoder();
/** @type {Record<string, string[]>} A search box holds no line end or tab. */
const ESCAPES = { "\\n": ["\r\n", "\n", "\r"], "\\t": ["\t"] };

/**
 * The byte strings that may stand for one character of a query.
 * @param {string} character
 */
function formsOf(character) {
  const upper = character.toUpperCase();
  const forms = ESCAPES[character] ?? [
    character.toLowerCase(),
    upper,
    upper.toLowerCase(),
    upper === "Σ" ? "ς" : upper,
  ];
  return [...new Set([character, ...forms])].map((form) => encoder.encode(form));
}

/**
 * Where the first of the forms that stands at an offset ends, or -1.
 * @param {Uint8Array} text
 * @param {number} at
 * @param {Uint8Array[]} forms
 */
function endOfForm(text, at, forms) {
  for (let each = 0; each < forms.length; each++) {
    const form = forms[each];
    let same = 0;
    while (same < form.length && text[at + same] === form[same]) same++;
    if (same === form.length) return at + same;
  }
  return -1;
}

/**
 * @param {Uint8Array} text
 * @param {string} query
 * @returns {Hits}
 */
function findText(text, query) {
  const characters = (query.match(/\\[nt]|./gsu) ?? []).map(formsOf);
  const mayStart = new Uint8Array(256);
  for (const form of characters[0]) mayStart[form[0]] = 1;
  const starts = [];
  const ends = [];
  for (let at = 0; at < text.length; at++) {
    if (!mayStart[text[at]]) continue;
    let end = at;
    for (let i = 0; i < characters.length && end >= 0; i++) end = endOfForm(text, end, characters[i]);
    if (end < 0) continue;
    starts.push(at);
    ends.push(end);
    at = end - 1;
  }
  return { text, starts, ends };
}

/**
 * @param {Panel} panel
 * @param {number[]} wanted
 * @returns {Hits}
 */
function findIds(panel, wanted) {
  const tokens = [];
  for (const id of wanted) {
    for (let i = panel.ids.indexOf(id); i >= 0; i = panel.ids.indexOf(id, i + 1)) tokens.push(i);
  }
  if (wanted.length > 1) tokens.sort((a, b) => a - b);
  const starts = tokens.map((i) => panel.starts[i]);
  return { text: panel.text, panel, tokens, starts, ends: tokens.map((i) => panel.ends[i]) };
}

/**
 * The ids of a token, which is named by its spelling in the vocabulary or by its text.
 * @param {Panel} panel
 * @param {string} query
 */
function idsNamed(panel, query) {
  const hexes = [query, query.replaceAll("\\n", "\n").replaceAll("\\t", "\t")].map((text) =>
    Array.from(encoder.encode(text), (byte) => byte.toString(16).padStart(2, "0")).join(""),
  );
  return [...panel.used].filter((_, i) => panel.spellings[i] === query || hexes.includes(panel.hex[i]));
}

/**
 * A whole number as people write one, or else NaN.
 * @param {string} typed
 */
export const wholeNumber = (typed) =>
  /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(typed.trim()) ? Number(typed.replace(/\D/g, "")) : Number.NaN;

/**
 * The matches in each text, or for a token or an id in each panel.
 * @param {Panel[]} panels
 * @param {string} kind
 * @param {string} query
 */
export function findAll(panels, kind, query) {
  if (!query) return [];
  if (kind === "text") return [...new Set(panels.map((panel) => panel.text))].map((text) => findText(text, query));
  return panels.map((panel) => findIds(panel, kind === "id" ? [wholeNumber(query)] : idsNamed(panel, query)));
}

/**
 * How many matches come before one. They are in the order of their starts, then of their panels.
 * @param {Hits[]} found
 * @param {number} list
 * @param {number} index
 */
function rankOf(found, list, index) {
  const start = found[list].starts[index];
  return found.reduce((rank, { starts }, other) => {
    if (other === list) return rank + index;
    return rank + firstWhere(starts.length, (i) => (other < list ? starts[i] > start : starts[i] >= start));
  }, 0);
}

/**
 * @param {Hits[]} found
 * @param {number} rank
 * @returns {Spot | null}
 */
export function matchAt(found, rank) {
  for (const [list, { text, panel, tokens, starts, ends }] of found.entries()) {
    const index = firstWhere(starts.length, (i) => rankOf(found, list, i) >= rank);
    if (index < starts.length && rankOf(found, list, index) === rank)
      return { text, panel, token: tokens?.[index], start: starts[index], end: ends[index] };
  }
  return null;
}

/**
 * @param {Hits[]} found
 * @param {number} offset
 */
export const matchesBefore = (found, offset) =>
  found.reduce((sum, { starts }) => sum + firstWhere(starts.length, (i) => starts[i] >= offset), 0);

/**
 * The line of this number, counting from 1, or else how many lines there are. A line ends with LF or CRLF.
 * @param {Uint8Array} text
 * @param {number} wanted
 * @returns {Span | number}
 */
export function lineAt(text, wanted) {
  for (let line = 1, start = 0; ; line++) {
    const end = text.indexOf(10, start) + 1 || text.length;
    if (line === wanted) return { start, end };
    if (end === text.length) return line;
    start = end;
  }
}

/**
 * The first lost text that starts at an offset or after it.
 * @param {Panel[]} panels
 * @param {number} from
 * @returns {Spot | undefined}
 */
export function nextLost(panels, from) {
  const spots = panels.flatMap((panel) => {
    const { lost, text } = panel;
    const next = 2 * firstWhere(lost.length / 2, (i) => lost[2 * i] >= from);
    return next < lost.length ? { text, panel, start: lost[next], end: lost[next + 1] } : [];
  });
  return spots.sort((a, b) => a.start - b.start)[0];
}

/**
 * Where a token's visible text starts: keeping or skipping a leading space is no difference.
 * @param {Panel} panel
 * @param {number} index
 */
export function cutStart({ text, starts, ends }, index) {
  const start = starts[index];
  return text[start] === 32 && ends[index] > start + 1 ? start + 1 : start;
}

/**
 * The first token from an offset on that not all panels of a text have, which the aligned view colours.
 * @param {Panel[]} panels
 * @param {number} from
 * @returns {Spot | undefined}
 */
export function nextDifference(panels, from) {
  const { text } = panels[0];
  const limit = Math.min(...panels.map((panel) => panel.covered));
  const next = panels.map((panel) => firstWhere(panel.count, (i) => cutStart(panel, i) >= from));
  for (let passed = from; ; ) {
    let start = limit;
    let end = 0;
    let alike = true;
    for (let each = 0; each < panels.length; each++) {
      const panel = panels[each];
      const { starts, ends, count } = panel;
      let i = next[each];
      while (i < count && (ends[i] <= passed || starts[i] === ends[i])) i++;
      next[each] = i;
      const ownStart = i < count ? cutStart(panel, i) : limit;
      const ownEnd = i < count ? ends[i] : limit;
      if (each && (ownStart !== start || ownEnd !== end)) alike = false;
      if (ownStart < start || (ownStart === start && ownEnd > end)) {
        start = ownStart;
        end = ownEnd;
      }
    }
    if (start >= limit) return undefined;
    if (!alike) return { text, start, end: commonEdge(panels, end) };
    passed = end;
  }
}

/**
 * The first offset from this one on that lies inside no token.
 * @param {Panel[]} panels
 * @param {number} offset
 */
function commonEdge(panels, offset) {
  for (let before = -1; before !== offset; ) {
    before = offset;
    for (const panel of panels) {
      const i = firstWhere(panel.count, (each) => panel.ends[each] > offset);
      if (i < panel.count && cutStart(panel, i) < offset) offset = panel.ends[i];
    }
  }
  return offset;
}
