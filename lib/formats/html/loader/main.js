// Unpacks the viewer, which would otherwise be most of a small profile's file. The page's
// Content-Security-Policy lets it run only if it has the expected hash.

import { showFailure, unpack } from "../viewer/packed.js";

async function loadViewer() {
  const packed = await Promise.all(["flame-styles", "flame-viewer"].map(unpack));
  const [styles, code] = packed.map((bytes) => new TextDecoder().decode(bytes));
  document.adoptedStyleSheets = [await new CSSStyleSheet().replace(styles)];
  const script = document.createElement("script");
  script.textContent = code;
  document.body.append(script);
}

// This script stands ahead of the data, so that it runs even in a file that is cut short.
addEventListener("DOMContentLoaded", () => loadViewer().catch(showFailure));
