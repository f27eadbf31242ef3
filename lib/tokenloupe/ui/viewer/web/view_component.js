// Mounts the view in Streamlit, which calls this again whenever the data or the theme changes.

import { TokenView } from "./view.js";

/** @param {Mounting<Uint8Array, { clicked: Click | null }> & { parentElement: { tokenView?: TokenView } }} mounting */
export default function ({ data, parentElement, setStateValue }) {
  parentElement.tokenView ??= new TokenView(parentElement);
  const view = parentElement.tokenView;
  view.onSelect = (token) => setStateValue("clicked", token);
  view.open(data);
  return () => {
    view.close();
    delete parentElement.tokenView;
  };
}
