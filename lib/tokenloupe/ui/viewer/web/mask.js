// A loss mask: which tokens are trained on. Those have a bar below them, so that colour is not the only sign.

import { element, number } from "./columns.js";

/**
 * Nothing for a panel without a mask. Tokens that share a character may differ, and then it is "partly trained".
 * @param {Panel} panel
 * @param {number[]} tokens
 */
export function maskClass({ trained }, tokens) {
  if (!trained || !tokens.length) return "";
  const count = tokens.filter((index) => trained[index]).length;
  if (!count) return "untrained";
  return count === tokens.length ? "trained" : "partly-trained";
}

/**
 * @param {Panel} panel
 * @param {number} index
 */
export function maskWord({ trained }, index) {
  if (!trained) return "";
  return trained[index] ? "trained" : "not trained";
}

/**
 * A key to the two looks, with the count of each.
 * @param {Panel} panel
 */
export function drawLegend({ trained }) {
  if (!trained) return "";
  let count = 0;
  for (const flag of trained) count += flag;
  return element(
    "span",
    "legend",
    element("span", "trained", `${number(count)} trained`),
    element("span", "untrained", `${number(trained.length - count)} not trained`),
  );
}
