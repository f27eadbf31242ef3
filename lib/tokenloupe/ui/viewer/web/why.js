// How a clicked token came about: the stages before the model, then the model's own account of the word.

import { visible } from "./cells.js";
import { element, number } from "./columns.js";
import { explained } from "./details.js";

/** @param {string} text */
const chip = (text, own = false) => element("bdi", own ? "chip own" : "chip", visible(text));

/** @param {Explanation} found */
export function drawWhy(found) {
  /**
   * @param {string} label
   * @param {...Child} parts
   */
  const stage = (label, ...parts) => [element("small", "", label), element("div", "chips", ...parts)];
  /** @param {string} text */
  const plain = (text) => element("bdi", "", visible(text));
  const stages = element("div", "stages");
  if (found.words.length) {
    stages.append(
      ...stage("Text", plain(found.text)),
      ...stage(
        "Normalized",
        found.normalized === found.text ? element("small", "", "unchanged") : plain(found.normalized),
      ),
      ...stage("Words", ...found.words.map((word, i) => chip(word, i === found.word))),
    );
  }
  const account = element("div", "account");
  if (found.merges.length) account.append(drawForest(found));
  if (found.segmentations.length) account.append(drawRivals(found));
  if (found.matches.length) account.append(drawMatches(found));
  const reason = element("div", "reason", element("b", "", "Why this token? "), found.reason);
  return { story: element("div", "story", reason, stages), account };
}

/** @param {Explanation} found */
function drawForest({ merges, place }) {
  /**
   * @param {Merge} merge
   * @returns {HTMLElement}
   */
  const grow = ({ piece, rank, parts }, own = false) => {
    const node = chip(piece, own);
    if (rank !== null) node.append(explained("rank", String(rank), `Rank ${number(rank)}. Lower ranks merge first.`));
    return element(
      "div",
      "tree",
      node,
      parts.length ? element("div", "parts", ...parts.map((part) => grow(part))) : "",
    );
  };
  return element(
    "div",
    "forest",
    ...merges.map((tree, i) => element("div", i === place ? "" : "neighbour", grow(tree, i === place))),
  );
}

/**
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
function drawSteps(headings, rows) {
  /**
   * @param {"th" | "td"} tag
   * @param {(Child | Child[])[]} cells
   */
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", ...[cell].flat())));
  return element("table", "steps", line("th", headings), ...rows.map((cells) => line("td", cells)));
}

/** @param {Explanation} found */
function drawRivals({ segmentations, place }) {
  const rows = segmentations.map(({ pieces, scores, total, chosen }) => {
    const chips = pieces.map((piece, i) => chip(piece, chosen && i === place));
    for (const [i, node] of chips.entries()) node.append(element("span", "score", scores[i].toFixed(1)));
    return [total.toFixed(2) + (chosen ? " ✓" : ""), chips];
  });
  return drawSteps(["Sum", "Pieces, with their log probabilities"], rows);
}

/** @param {Explanation} found */
function drawMatches({ matches, place }) {
  const rows = matches.map(({ rest, too_long, piece, shorter }, i) => [
    visible(rest),
    explained("", too_long.length ? `${too_long.length} missing` : "none", too_long.join(" ")),
    chip(piece, i === place),
    visible(shorter.join(" "), false),
  ]);
  return drawSteps(["Rest of the word", "Longer", "Taken", "Shorter, passed over"], rows);
}
