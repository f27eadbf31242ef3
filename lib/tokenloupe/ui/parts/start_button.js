// Streamlit keeps a number that is out of range in the browser, and the server goes on with the last good one.
// So only the browser can hold back a button that would start a job.

/** @param {MouseEvent} click */
function holdBack(click) {
  if (!(click.target instanceof Element) || !click.target.closest(".st-key-start-job button")) return;
  if (click.detail > 1) return click.stopPropagation(); // the second of a double click
  const boxes = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input[type=number]:enabled"));
  for (const box of boxes) {
    const { badInput, rangeOverflow, rangeUnderflow } = box.validity;
    if (!(badInput || rangeOverflow || rangeUnderflow || box.ariaInvalid === "true")) continue;
    click.stopPropagation();
    const fold = box.closest("details");
    if (fold && !fold.open) fold.querySelector("summary")?.click();
    box.scrollIntoView({ block: "center" });
    box.focus();
    box.reportValidity();
    return;
  }
}

export default function () {
  document.addEventListener("click", holdBack, true);
  return () => document.removeEventListener("click", holdBack, true);
}
