// Wraps a text into rows, and a row into graphemes. Every panel of a text shares its rows, so they stay level.

import { firstWhere, utf8 } from "./columns.js";

const LONGEST_ROW = 1500; // bytes; bounds a row of marks that have no width
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}\u0080-\u009f\u2028\u2029]/u;
const CLINGS_BACK = /[\p{M}\p{Emoji_Modifier}\p{Regional_Indicator}\p{Join_Control}\u1160-\u11ff\u{e0020}-\u{e007f}]/u;
const CLINGS_ON = /[\u200d\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d]/u; // the joiner, and viramas that form conjuncts
const segmenter = new Intl.Segmenter();

/** @param {string} character */
const pointOf = (character) => character.codePointAt(0) ?? 0;

/** @param {string} character */
export const hexPoint = (character) => pointOf(character).toString(16).toUpperCase().padStart(4, "0");

/**
 * How one grapheme is drawn. It is the same in every panel, which keeps the aligned view aligned.
 * @param {string} grapheme
 * @param {boolean} reveal
 */
export function glyphsOf(grapheme, reveal) {
  if (grapheme === " ") return reveal ? "·" : " ";
  if (grapheme === "\n") return reveal ? "↵" : " ";
  if (grapheme === "\r") return reveal ? "␍" : " ";
  if (grapheme === "\t") return reveal ? "→   " : "    ";
  if (grapheme < " ") return String.fromCharCode(0x2400 + grapheme.charCodeAt(0));
  if (grapheme < "\x7f") return grapheme;
  if (grapheme === "\x7f") return "␡";
  const characters = [...grapheme];
  /** @param {string[]} some */
  const names = (some) => some.map((character) => `‹${hexPoint(character)}›`).join("");
  // A direction override stays inert, and a token of invisible text keeps a width to point at.
  if (characters.every((character) => INVISIBLE.test(character))) return reveal ? names(characters) : " ";
  if (!reveal) return grapheme;
  if (/^\p{Zs}$/u.test(grapheme)) return names(characters);
  return grapheme + names(characters.filter((character) => INVISIBLE.test(character)));
}

/** @typedef {{ width: number, clingsBack: boolean, clingsOn: boolean }} Shape */

/** Measures each code point once. */
export class Ruler {
  /**
   * @param {string} font
   * @param {boolean} reveal
   */
  constructor(font, reveal) {
    this.context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
    this.context.font = font;
    this.reveal = reveal;
    /** @type {Shape[]} Made at full size, as a sparse array becomes a slower hash table. */
    this.known = new Array(0x10000);
    /** @type {Map<number, Shape>} */
    this.astral = new Map();
  }

  /**
   * @param {number} point
   * @returns {Shape}
   */
  measure(point) {
    const character = String.fromCodePoint(point);
    // A text can hold tens of thousands of different ideographs, and all are equally wide.
    if (point > 0x4e00 && point <= 0x9fff) return this.of(0x4e00);
    if (point > 0xac00 && point <= 0xd7a3) return this.of(0xac00);
    const width = /\p{Mn}/u.test(character) ? 0 : this.context.measureText(glyphsOf(character, this.reveal)).width;
    return { width, clingsBack: CLINGS_BACK.test(character), clingsOn: CLINGS_ON.test(character) };
  }

  /** @param {number} point */
  of(point) {
    if (point > 0xffff) {
      const shape = this.astral.get(point) ?? this.measure(point);
      this.astral.set(point, shape);
      return shape;
    }
    this.known[point] ??= this.measure(point);
    return this.known[point];
  }
}

/** A text's rows, found only as far as they are asked for. */
export class Wrapping {
  /** The byte offset at which each row starts, then where the last one ends. */
  edges = [0];

  /**
   * @param {Uint8Array} text
   * @param {number} width
   * @param {Ruler} ruler
   */
  constructor(text, width, ruler) {
    this.text = text;
    this.width = width;
    this.ruler = ruler;
  }

  get reached() {
    return this.edges[this.edges.length - 1];
  }

  get isDone() {
    return this.edges.length > 1 && this.reached === this.text.length;
  }

  /** An estimate, until all rows are found. */
  get count() {
    const known = this.edges.length - 1;
    return this.isDone ? known : Math.ceil((known * this.text.length) / this.reached);
  }

  /** @param {number} until */
  extend(until) {
    if (!this.isDone && this.reached < until) wrap(this.text, Math.max(40, this.width), this.ruler, this.edges, until);
  }

  /** @param {number} offset */
  rowAt(offset) {
    return firstWhere(this.edges.length - 2, (i) => this.edges[i + 1] > offset);
  }
}

/**
 * Adds rows to `edges` until one ends at `until` or later. Rows break before a space where they can.
 * @param {Uint8Array} text
 * @param {number} width
 * @param {Ruler} ruler
 * @param {number[]} edges
 * @param {number} until
 */
function wrap(text, width, ruler, edges, until) {
  let start = edges[edges.length - 1],
    used = 0,
    space = 0,
    boundary = 0,
    glued = false;
  for (let at = start; at < text.length; ) {
    const lead = text[at];
    const size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    let point = size === 1 ? lead : lead & (0xff >> (size + 1));
    for (let i = 1; i < size; i++) point = (point << 6) | (text[at + i] & 0x3f);
    const shape = ruler.of(Math.min(point, 0x10ffff));
    if (!shape.clingsBack && !glued) boundary = at;
    if (lead === 32 && used > width / 3) space = at;
    glued = shape.clingsOn;
    used += shape.width;
    const full = (used > width && lead !== 10 && lead !== 13) || at - start > LONGEST_ROW;
    if (full && at > start) at = space > start ? space : boundary > start ? boundary : at;
    else {
      at += size;
      if (lead !== 10 || at >= text.length) continue;
    }
    start = at;
    edges.push(start);
    if (start >= until) return;
    used = 0;
    glued = false;
  }
  edges.push(text.length);
}

/**
 * @param {Uint8Array} text
 * @param {number} start
 * @param {number} end
 * @param {boolean} reveal
 * @returns {Grapheme[]}
 */
export function graphemesOf(text, start, end, reveal) {
  const row = utf8.decode(text.subarray(start, end));
  const parts =
    row.length === end - start
      ? [...row]
      : [...segmenter.segment(row)].flatMap(({ segment }) => (segment === "\r\n" ? ["\r", "\n"] : segment));
  return parts.map((part) => {
    const grapheme = { start, end: start, blank: !part.trim(), glyphs: glyphsOf(part, reveal) };
    for (const character of part) {
      const point = pointOf(character);
      start += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    }
    grapheme.end = start;
    return grapheme;
  });
}
