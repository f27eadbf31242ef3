// Hands a clicked token's explanation to the view, which draws it.

/** @param {Mounting<Explanation | string>} mounting */
export default function ({ data }) {
  window.dispatchEvent(
    new CustomEvent("tokenloupe-why", { detail: typeof data === "string" ? JSON.parse(data) : data }),
  );
}
