// Mounts the view in Streamlit, which calls this again whenever the data or the theme changes.

import { TokenView } from "./view.js";

export default function ({ data, parentElement, setStateValue }) {
  const view = (parentElement.tokenView ??= new TokenView(parentElement));
  view.onSelect = (token) => setStateValue("clicked", token);
  view.update(data);
  return () => {
    view.close();
    delete parentElement.tokenView;
  };
}
