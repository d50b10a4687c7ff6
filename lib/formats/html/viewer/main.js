// Opens the page's payload in the viewer, or says why it cannot.

import { connectInput } from "./input.js";
import { showFailure, unpack } from "./packed.js";
import { readPayload } from "./payload.js";
import { Viewer } from "./viewer.js";

async function start() {
  const profile = readPayload(await unpack("flame-payload"));
  document.body.className = "ready";
  connectInput(new Viewer(profile));
}

start().catch(showFailure);
