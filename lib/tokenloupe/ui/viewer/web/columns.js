// Reads the payload that payload.py writes, and holds the helpers that the other files share.

export const KIND_WORDS = {
  ORDINARY: "ordinary",
  PARTIAL: "part of a character",
  SPECIAL: "special",
  ADDED: "added by the model",
  UNKNOWN: "unknown",
};
export const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
export const number = new Intl.NumberFormat("en-US").format;

/**
 * Strings become text nodes, so nothing from a user is ever read as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Child} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * Leaves equal nodes alone, which spares their styling, layout and painting. Only for nodes with no handlers.
 * @param {Node & ParentNode} parent
 * @param {ChildNode[]} fresh
 * @returns {void}
 */
export function replaceIfChanged(parent, fresh) {
  const old = [...parent.childNodes];
  if (old.length !== fresh.length) return parent.replaceChildren(...fresh);
  fresh.forEach((node, i) => {
    const before = old[i];
    if (before.isEqualNode(node)) return;
    const sameShell =
      before instanceof Element && node.hasChildNodes() && before.cloneNode().isEqualNode(node.cloneNode());
    if (sameShell) replaceIfChanged(before, [...node.childNodes]);
    else before.replaceWith(node);
  });
}

/**
 * The first index below `count` that passes a test which stays true from there on; else `count`.
 * @param {number} count
 * @param {(index: number) => boolean} test
 */
export function firstWhere(count, test) {
  let low = 0;
  while (low < count) {
    const middle = (low + count) >>> 1;
    if (test(middle)) count = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {Uint8Array} payload
 * @returns {Model}
 */
export function unpack(payload) {
  // Typed arrays must be aligned, and a slice of a network message may not be.
  const bytes = payload.byteOffset % 4 ? new Uint8Array(payload) : payload;
  const buffer = /** @type {ArrayBuffer} */ (bytes.buffer);
  const size = new DataView(buffer, bytes.byteOffset).getUint32(0, true);
  const types = { uint8: Uint8Array, uint16: Uint16Array, int32: Int32Array };
  const base = bytes.byteOffset + 4 + size;
  /** @param {ColumnPlace} place */
  const open = ({ column, offset, length, steps }) => {
    const stored = new types[column](buffer, base + offset, length);
    if (!steps) return stored;
    const sums = new Int32Array(stored);
    for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
    return sums;
  };
  /** @type {Header} */
  const header = JSON.parse(utf8.decode(bytes.subarray(4, 4 + size)));
  const texts = header.texts.map(({ offset, length }) => new Uint8Array(buffer, base + offset, length));
  const panels = header.panels.map((packed) => {
    const starts = open(packed.starts);
    const kinds = open(packed.kinds);
    /** @type {[string[], string[]] | undefined} */
    let parsed;
    const words = () => {
      parsed ??= /** @type {[string[], string[]]} */ (JSON.parse(utf8.decode(open(packed.words))));
      return parsed;
    };
    return {
      ...packed,
      text: texts[packed.text],
      ids: open(packed.ids),
      kinds,
      starts,
      ends: packed.ends ? open(packed.ends) : starts.subarray(1),
      trained: packed.trained && open(packed.trained),
      lost: open(packed.lost),
      changed: open(packed.changed),
      used: open(packed.used),
      get spellings() {
        return words()[0];
      },
      get hex() {
        return words()[1];
      },
      twins: packed.twins.map(open),
      count: packed.ids.length,
      kind: (/** @type {number} */ index) => header.kinds[kinds[index]],
    };
  });
  return { ...header, texts, panels };
}

/**
 * What the vocabulary says about a panel's token.
 * @param {Panel} panel
 * @param {number} index
 */
export function entryOf(panel, index) {
  const id = panel.ids[index];
  const place = firstWhere(panel.used.length, (i) => panel.used[i] >= id);
  return {
    id,
    spelling: panel.spellings[place],
    bytes: panel.hex[place].match(/../g) ?? [],
    twins: panel.twins.map((column) => column[place]),
  };
}

/**
 * Whether sorted ranges, stored flat as start, end, start, end…, touch the bytes from start to end.
 * @param {Column} ranges
 * @param {number} start
 * @param {number} end
 */
export function touches(ranges, start, end) {
  const next = firstWhere(ranges.length / 2, (i) => ranges[2 * i + 1] > start);
  return ranges[2 * next] < end;
}
