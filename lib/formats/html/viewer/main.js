// Opens the page's payload in the viewer, or says why it cannot.

import { connectInput } from "./input.js";
import { Model } from "./model.js";
import { showFailure, unpack } from "./packed.js";
import { readPayload } from "./payload.js";
import { readSamples } from "./samples.js";
import { Viewer } from "./viewer.js";

async function start() {
  const packedSamples = document.getElementById("flame-samples") && unpack("flame-samples");
  const [payload, samples] = await Promise.all([unpack("flame-payload"), packedSamples]);
  const profile = readPayload(payload);
  const model = new Model(profile, samples && readSamples(samples, profile));
  document.body.className = "ready";
  connectInput(new Viewer(model));
}

start().catch(showFailure);
