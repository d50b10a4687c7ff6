// Opens the page's payload in the viewer, or says why it cannot.

import { connectInput } from "./input.js";
import { Model } from "./model.js";
import { showFailure, unpack } from "./packed.js";
import { readPayload } from "./payload.js";
import { Viewer } from "./viewer.js";

/** @param {import("./sample-tools.js").SampleTools | null} tools */
export async function start(tools) {
  try {
    const packedSamples = tools && unpack("flame-samples");
    const [payload, samples] = await Promise.all([unpack("flame-payload"), packedSamples]);
    const profile = readPayload(payload);
    const model = new Model(profile, tools && samples && tools.readSamples(samples, profile), tools);
    document.body.className = "ready";
    connectInput(new Viewer(model));
  } catch (error) {
    showFailure(/** @type {Error} */ (error));
  }
}
