// Starts the view in a downloaded page, which holds its payload compressed and in Base64.

import { TokenView } from "./view.js";

const packed = atob(document.getElementById("payload")?.textContent ?? "");
const deflated = new Uint8Array(packed.length).map((_, i) => packed.charCodeAt(i));
const inflating = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
new TokenView(document.body).open(new Uint8Array(await new Response(inflating).arrayBuffer()));
