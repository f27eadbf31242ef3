// The words around the tokens: each tokenizer's card, the tip under the pointer, and a clicked token's details.

import { visible } from "./cells.js";
import { element, entryOf, KIND_WORDS, number, utf8 } from "./columns.js";
import { drawLegend, maskWord } from "./mask.js";
import { hexPoint } from "./rows.js";

const FATE_WORDS = {
  lost: "This text is lost: the ids do not hold it.",
  changed: "The tokenizer changes this text.",
  pending: "This text is not split yet.",
};

/** @param {Panel} panel */
export function nameOf(panel) {
  const name = element("span", "name", panel.title);
  name.style.setProperty("--own", panel.colour);
  name.title = `${panel.title} (${panel.about})`;
  return name;
}

/**
 * @param {string} className
 * @param {string} text
 * @param {string} explanation
 */
export function explained(className, text, explanation) {
  const node = element("span", className, text);
  node.title = explanation;
  return node;
}

/**
 * Until one of its panels is whole, the view may hold only the start of a text.
 * @param {Uint8Array} text
 * @param {Panel[]} panels
 */
export const isWholeText = (text, panels) => panels.some((panel) => panel.whole && panel.text === text);

/**
 * Every figure on a card is exact, so one that is not known yet is left out.
 * @param {Panel} panel
 * @param {Panel[]} panels
 */
export function drawCard(panel, panels) {
  const [first] = panels;
  const { total, summary } = panel;
  const figures = element("div", "figures");
  if (total === null) figures.append(element("span", "counting", "counting…"));
  else figures.append(element("b", "count", summary?.total ?? number(total)), total === 1 ? " token" : " tokens");
  if (!summary && panel !== first && total !== null && first.total && panel.text === first.text) {
    const more = total - first.total;
    const sign = more > 0 ? "+" : "−";
    const percent = Math.abs((100 * more) / first.total);
    const text = more ? `${sign}${percent.toFixed(percent < 10 ? 1 : 0)}%` : "same count";
    figures.append(
      explained("difference", text, `${more ? sign : ""}${number(Math.abs(more))} tokens against ${first.title}`),
    );
  }
  const facts = element("div", "facts");
  if (summary) facts.append(...summary.facts.map((fact) => element("span", "share", fact)));
  else if (total !== null && isWholeText(panel.text, panels)) {
    const density = total ? (panel.text.length / total).toFixed(2) : "–";
    facts.append(explained("", `${density} bytes/token`, "UTF-8 bytes for each token. Higher is more compact."));
  }
  if (panel.trained) facts.append(drawLegend(panel));
  if (panel.flag && panel.whole) {
    const flag = explained(
      `flag ${panel.warnings.length ? "warning" : ""}`,
      panel.flag,
      [...panel.warnings, ...panel.notes].join("\n"),
    );
    facts.append(flag);
  }
  const card = element("div", "card", nameOf(panel), figures, facts);
  card.style.setProperty("--own", panel.colour);
  return card;
}

/** @param {Panel[]} panels */
export function drawRemarks(panels) {
  return panels
    .filter((panel) => panel.whole && (panel.warnings.length || panel.notes.length))
    .map((panel) => {
      const warnings = panel.warnings.length ? element("span", "warnings", `⚠ ${panel.warnings.join(" ")} `) : "";
      return element("div", "remark", nameOf(panel), element("span", "", warnings, panel.notes.join(" ")));
    });
}

/**
 * @param {Cell} cell
 * @param {number | undefined} index
 */
export function drawTip(cell, index) {
  const fate = cell.fate && FATE_WORDS[cell.fate];
  const lines = cell.tokens.slice(0, 16).map((each) => {
    const { id, spelling, bytes } = entryOf(cell.panel, each);
    const parts = [
      element("b", "", String(id)),
      element("bdi", "", visible(spelling)),
      element("i", "", bytes.slice(0, 12).join(" "), bytes.length > 12 ? " …" : ""),
      maskWord(cell.panel, each),
    ];
    return element("div", each === index ? "entry" : "entry other", ...parts);
  });
  const remarks = [fate ?? (lines.length ? "" : "No token covers this."), ...cell.marks.map((mark) => mark.label)];
  return [...lines, ...remarks.filter(Boolean).map((text) => element("div", "", text))];
}

/**
 * @param {Panel[]} panels
 * @param {Panel} panel
 * @param {number} index
 * @param {() => void} onClose
 */
export function drawDetails(panels, panel, index, onClose) {
  const { id, spelling, bytes, twins } = entryOf(panel, index);
  const start = panel.starts[index],
    end = panel.ends[index];
  // Widened to whole characters, for a token that holds only a part of one.
  let from = start,
    to = end;
  while (from < to && (panel.text[from] & 0xc0) === 0x80) from--;
  while (from < to && (panel.text[to] & 0xc0) === 0x80) to++;
  const characters = [...utf8.decode(panel.text.subarray(from, to))];
  const points =
    characters
      .slice(0, 40)
      .map((character) => `U+${hexPoint(character)}`)
      .join(" ") + (characters.length > 40 ? " …" : "");
  /**
   * @param {string} label
   * @param {...Child} value
   */
  const fact = (label, ...value) => element("div", "fact", element("small", "", label), element("div", "", ...value));
  const others = panels.flatMap((other, i) =>
    other === panel
      ? []
      : element("span", twins[i] < 0 ? "twin absent" : "twin", nameOf(other), twins[i] < 0 ? "no" : `id ${twins[i]}`),
  );
  const close = element("button", "close", "✕");
  close.setAttribute("aria-label", "Close the details");
  close.onclick = onClose;
  return [
    fact(`Token ${number(index)} of ${panel.title}`, element("bdi", "spelling", visible(spelling))),
    fact("Id", String(id)),
    fact("Kind", KIND_WORDS[panel.kind(index)]),
    panel.trained ? fact("Loss", maskWord(panel, index)) : "",
    fact("Span", `${start}–${end}`),
    fact("Bytes", bytes.join(" ") || "none"),
    fact(from < start || to > end ? "Part of the code points" : "Code points in the text", points || "none"),
    others.length ? element("div", "twins", element("small", "", "The same bytes as one token in"), ...others) : "",
    close,
  ];
}
