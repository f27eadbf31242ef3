// The Copy link button. It also keeps the tab's name in the address, by which a reload finds the tab's work.

/** @param {HTMLInputElement} box */
async function copyFrom(box) {
  box.select();
  try {
    await navigator.clipboard.writeText(box.value);
    return true;
  } catch {
    return document.execCommand("copy"); // plain http, off localhost, has no clipboard API
  }
}

/**
 * @param {Mounting<{ tab: string, query: string, about: string }>
 *   & { setTriggerValue(name: "asked" | "named", value: number): void }} mounting
 */
export default function ({ data, parentElement, setTriggerValue }) {
  const button = parentElement.querySelector("button");
  const box = parentElement.querySelector("input");
  /** @type {HTMLElement | null} */
  const answer = parentElement.querySelector(".answer");
  const status = parentElement.querySelector("[role=status]");
  if (!button || !box || !answer || !status) throw new Error("The link's HTML is not what its script expects.");

  const own = `?tab=${data.tab}`;
  // Back may lead to the address from before a reload. Streamlit would keep it, and reconnect to that older work.
  const outdated = ![own, ""].includes(location.search);
  // Replacing, so that Back still leaves the page.
  if (location.search !== own) history.replaceState(history.state, "", own);
  if (outdated || box.dataset.tab !== data.tab) setTriggerValue("named", Date.now());
  box.dataset.tab = data.tab;

  button.onclick = () => {
    answer.hidden = true;
    setTriggerValue("asked", Date.now());
  };
  // The link is a snapshot, so it goes when the user moves on.
  box.onblur = () => setTimeout(() => (answer.hidden = !box.matches(":focus")), 200);
  if (!data.about) return;
  answer.hidden = false;
  box.value = data.query && `${location.origin}${location.pathname}?${data.query}`;
  box.focus();
  status.textContent = data.query ? "" : data.about;
  if (data.query) {
    copyFrom(box).then((copied) => {
      status.textContent = `${copied ? "Copied." : "Press Ctrl+C or ⌘C to copy it."} ${data.about}`;
    });
  }
}
