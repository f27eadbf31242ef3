// Streamlit keeps a number that is out of range in the browser, and the server goes on with the last good one.
// So only the browser can hold back a button that would start a job.

/** @type {Element | null} */
let misread = null;

// Leaving a box for whole numbers turns 1e6 or 1.5 into 1, and that happens before the click arrives.
function noteMisread() {
  const box = document.activeElement;
  const isNumber = box instanceof HTMLInputElement && box.type === "number";
  const isCut = isNumber && Number.isInteger(Number(box.step)) && !/^-?\d*$/.test(box.value);
  misread = isNumber && (isCut || box.validity.badInput) ? box : null;
}

/** @param {MouseEvent} click */
function holdBack(click) {
  if (!(click.target instanceof Element) || !click.target.closest(".st-key-start-job button")) return;
  if (click.detail > 1) return click.stopPropagation(); // the second of a double click
  const boxes = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input[type=number]:enabled"));
  for (const box of boxes) {
    const { badInput, rangeOverflow, rangeUnderflow } = box.validity;
    if (!(box === misread || badInput || rangeOverflow || rangeUnderflow || box.ariaInvalid === "true")) continue;
    click.stopPropagation();
    misread = null;
    const fold = box.closest("details");
    if (fold && !fold.open) fold.querySelector("summary")?.click();
    box.scrollIntoView({ block: "center" });
    box.focus();
    box.reportValidity();
    return;
  }
}

export default function () {
  const mounted = new AbortController();
  document.addEventListener("pointerdown", noteMisread, { capture: true, signal: mounted.signal });
  document.addEventListener("click", holdBack, { capture: true, signal: mounted.signal });
  return () => mounted.abort();
}
