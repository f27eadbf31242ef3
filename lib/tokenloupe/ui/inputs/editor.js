// The live editor. The browser owns the text while the user types: the server's copy is written back
// only when its revision changes, that is, when a sample or a file replaced the text.

/** @typedef {{ text: string, revision: string, pastedReturns: boolean, serial: number }} Edit */
/** @typedef {{ courier?: Courier, revision?: string, edited?: boolean, pastedReturns?: boolean }} Kept */
/**
 * @typedef {object} EditorData What editor.py sends.
 * @property {string} text
 * @property {string} revision
 * @property {boolean} opening
 * @property {number} serial
 * @property {string} live
 * @property {boolean} drawsLive
 * @property {boolean} readOnly
 * @property {number} longest
 * @property {string} label
 * @property {string} placeholder
 * @property {string} status
 */

/** @param {number | null} offset */
const tellCaret = (offset) => window.dispatchEvent(new CustomEvent("tokenloupe-caret", { detail: offset }));

const PAUSE = 400; // milliseconds without a key, after which the rest of the page catches up

/** Sends edits to the server: each by the live route if there is one, and the last by a rerun. */
class Courier {
  serial = 0;
  busy = false;
  /** @type {Edit | null} */
  forRerun = null;
  /** @type {{ edit: Edit, live: string } | null} */
  waiting = null;
  /** @type {(edit: Edit) => void} */
  rerun = () => {};
  /** @type {(edit: Edit, answer: Uint8Array) => void} */
  answered = () => {};

  /**
   * @param {Omit<Edit, "serial">} typed
   * @param {string | null} live
   * @param {boolean} drawsLive Whether the route's answer redraws the view, so that the rerun can wait.
   */
  send(typed, live, drawsLive) {
    const edit = { ...typed, serial: ++this.serial };
    this.forRerun = edit;
    clearTimeout(this.timer);
    if (live && drawsLive) this.timer = setTimeout(() => this.flush(), PAUSE);
    else this.flush();
    if (!live) return;
    this.waiting = { edit, live };
    if (!this.busy) this.ask();
  }

  flush() {
    clearTimeout(this.timer);
    if (this.forRerun) this.rerun(this.forRerun);
    this.forRerun = null;
  }

  /** One request at a time, so that a slow answer skips keystrokes instead of queueing them. */
  async ask() {
    this.busy = true;
    while (this.waiting) {
      const { edit, live } = this.waiting;
      this.waiting = null;
      const answer = await fetch(live, { method: "POST", body: JSON.stringify(edit) })
        .then((response) =>
          response.headers.get("Content-Type") === "application/octet-stream" ? response.arrayBuffer() : null,
        )
        .catch(() => null);
      if (answer) this.answered(edit, new Uint8Array(answer));
      else this.flush();
    }
    this.busy = false;
  }
}

/** @param {Mounting<EditorData, { edit: Edit }>} mounting */
export default function ({ data, parentElement, setStateValue }) {
  /** @type {(HTMLTextAreaElement & Kept) | null} The box outlasts each call, so it holds the state. */
  const box = parentElement.querySelector("textarea");
  const status = parentElement.querySelector(".status");
  const clear = parentElement.querySelector("button");
  if (!box || !status || !clear) throw new Error("The editor's HTML is not what its script expects.");
  box.courier ??= new Courier();
  const { courier } = box;
  courier.serial = Math.max(courier.serial, data.serial);
  courier.rerun = (edit) => setStateValue("edit", edit);
  courier.answered = (edit, bytes) => {
    if (edit.revision !== box.revision || !box.isConnected || !bytes.length) return;
    const lineEnd = bytes.indexOf(10);
    status.textContent = new TextDecoder().decode(bytes.subarray(0, lineEnd));
    window.dispatchEvent(new CustomEvent("tokenloupe-typed", { detail: bytes.subarray(lineEnd + 1) }));
  };
  /** @param {string} text */
  const send = (text, pastedReturns = false) => {
    box.edited = true;
    const live = text.length <= data.longest ? data.live : null;
    courier.send({ text, revision: data.revision, pastedReturns }, live, data.drawsLive);
  };
  if (box.revision !== data.revision) {
    box.revision = data.revision;
    // A restarted server offers its opening text; what the user typed matters more.
    if (data.opening && box.edited) send(box.value);
    else {
      box.value = data.text;
      box.edited = false;
      box.scrollTop = 0;
    }
  }
  box.readOnly = data.readOnly;
  if (box.placeholder !== data.placeholder) box.placeholder = data.placeholder;
  box.setAttribute("aria-label", data.label);
  status.textContent = data.status;

  box.oninput = () => {
    send(box.value, box.pastedReturns);
    box.pastedReturns = false;
    tellCaret(new TextEncoder().encode(box.value.slice(0, box.selectionEnd)).length);
  };
  clear.hidden = !data.readOnly;
  clear.onclick = () => {
    box.value = "";
    send("");
    courier.flush();
    box.focus();
  };
  box.onblur = () => {
    tellCaret(null);
    courier.flush();
  };
  box.onpaste = (event) => {
    const pasted = event.clipboardData?.getData("text/plain") ?? "";
    box.pastedReturns = pasted.includes("\r");
    if (pasted.length <= data.longest || box.readOnly) return;
    // Laying out megabytes in a text area freezes the page.
    event.preventDefault();
    box.pastedReturns = false;
    tellCaret(null);
    send(box.value.slice(0, box.selectionStart) + pasted + box.value.slice(box.selectionEnd));
  };
}
