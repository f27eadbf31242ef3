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

export default function ({ data, parentElement, setStateValue }) {
  const box = parentElement.querySelector("textarea");
  const send = (text, pastedReturns = false) => {
    box.edited = true;
    setStateValue("edit", { text, revision: box.revision, pastedReturns });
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
  parentElement.querySelector(".status").textContent = data.status;

  box.oninput = () => {
    send(box.value, box.pastedReturns);
    box.pastedReturns = false;
    tellCaret(new TextEncoder().encode(box.value.slice(0, box.selectionEnd)).length);
  };
  const clear = parentElement.querySelector("button");
  clear.hidden = !data.readOnly;
  clear.onclick = () => {
    send((box.value = ""));
    box.focus();
  };
  box.onblur = () => tellCaret(null);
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
