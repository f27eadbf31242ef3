// The live editor. The browser owns the text while the user types: the server's copy is written back
// only when its revision changes, that is, when a sample or a file replaced the text.

const tellCaret = (offset) => window.dispatchEvent(new CustomEvent("tokenloupe-caret", { detail: offset }));

function writeAddress({ tokenizers, text }) {
  const address = new URL(location.href);
  address.searchParams.delete("t");
  address.searchParams.delete("text");
  for (const spec of tokenizers) address.searchParams.append("t", spec);
  if (text !== null) address.searchParams.set("text", text);
  // Replacing, so that Back does not step through every keystroke.
  if (address.href !== location.href) history.replaceState(history.state, "", address);
}

const PAUSE = 400; // milliseconds without a key, after which the rest of the page catches up

/** Sends edits to the server: each by the live route if there is one, and the last by a rerun. */
class Courier {
  serial = 0;

  send(edit, live) {
    this.forRerun = edit = { ...edit, serial: ++this.serial };
    clearTimeout(this.timer);
    if (!live) return this.flush();
    this.timer = setTimeout(() => this.flush(), PAUSE);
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
        .then((response) => response.headers.get("Content-Type") === "application/octet-stream" && response.arrayBuffer())
        .catch(() => null);
      if (answer) this.answered(edit, new Uint8Array(answer));
      else this.flush();
    }
    this.busy = false;
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const box = parentElement.querySelector("textarea");
  const status = parentElement.querySelector(".status");
  const courier = (box.courier ??= new Courier());
  courier.serial = Math.max(courier.serial, data.serial);
  courier.rerun = (edit) => setStateValue("edit", edit);
  courier.answered = (edit, bytes) => {
    if (edit.revision !== box.revision || !box.isConnected) return;
    const lineEnd = bytes.indexOf(10);
    status.textContent = new TextDecoder().decode(bytes.subarray(0, lineEnd));
    window.dispatchEvent(new CustomEvent("tokenloupe-typed", { detail: bytes.subarray(lineEnd + 1) }));
  };
  const send = (text, pastedReturns = false) => {
    box.edited = true;
    courier.send({ text, revision: box.revision, pastedReturns }, text.length <= data.longestLive && data.live);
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
  const clear = parentElement.querySelector("button");
  clear.hidden = !data.readOnly;
  clear.onclick = () => {
    send((box.value = ""));
    courier.flush();
    box.focus();
  };
  box.onblur = () => {
    tellCaret(null);
    courier.flush();
  };
  box.onpaste = (event) => {
    const pasted = event.clipboardData.getData("text/plain");
    box.pastedReturns = pasted.includes("\r");
    if (pasted.length <= data.longest || box.readOnly) return;
    // Laying out megabytes in a text area freezes the page.
    event.preventDefault();
    box.pastedReturns = false;
    tellCaret(null);
    send(box.value.slice(0, box.selectionStart) + pasted + box.value.slice(box.selectionEnd));
  };

  clearTimeout(box.timer);
  if (data.address) box.timer = setTimeout(() => writeAddress(JSON.parse(data.address)), 500);
  return () => clearTimeout(box.timer);
}
