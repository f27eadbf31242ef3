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

/** Strings become text nodes, so nothing from a user is ever read as HTML. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** Leaves equal nodes alone, which spares their styling, layout and painting. Only for nodes with no handlers. */
export function replaceIfChanged(parent, fresh) {
  const old = [...parent.childNodes];
  if (old.length !== fresh.length) return parent.replaceChildren(...fresh);
  fresh.forEach((node, i) => {
    if (old[i].isEqualNode(node)) return;
    if (node.hasChildNodes() && old[i].cloneNode().isEqualNode(node.cloneNode())) replaceIfChanged(old[i], [...node.childNodes]);
    else old[i].replaceWith(node);
  });
}

/** The first index below `count` that passes a test which stays true from there on; else `count`. */
export function firstWhere(count, test) {
  let low = 0;
  while (low < count) {
    const middle = (low + count) >>> 1;
    if (test(middle)) count = middle;
    else low = middle + 1;
  }
  return low;
}

export function unpack(payload) {
  // Typed arrays must be aligned, and a slice of a network message may not be.
  const bytes = payload.byteOffset % 4 ? new Uint8Array(payload) : payload;
  const size = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const types = { uint8: Uint8Array, uint16: Uint16Array, int32: Int32Array };
  const base = bytes.byteOffset + 4 + size;
  const open = (value) => {
    if (!value?.column) return value;
    const stored = new types[value.column](bytes.buffer, base + value.offset, value.length);
    if (!value.steps) return stored;
    const sums = new Int32Array(stored);
    for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
    return sums;
  };
  const model = JSON.parse(utf8.decode(bytes.subarray(4, 4 + size)));
  model.texts = model.texts.map(open);
  for (const panel of model.panels) {
    for (const name in panel) panel[name] = open(panel[name]);
    panel.twins = panel.twins.map(open);
    panel.text = model.texts[panel.text];
    panel.ends ??= panel.starts.subarray(1);
    panel.count = panel.ids.length;
    panel.kind = (index) => model.kinds[panel.kinds[index]];
  }
  return model;
}

/** What the vocabulary says about a panel's token. */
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

/** Whether sorted ranges, stored flat as start, end, start, end…, touch the bytes from start to end. */
export function touches(ranges, start, end) {
  const next = firstWhere(ranges.length / 2, (i) => ranges[2 * i + 1] > start);
  return ranges[2 * next] < end;
}
