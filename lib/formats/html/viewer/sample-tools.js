// All code that needs samples. Nothing else imports it, so that other pages can go without.

import { buildChart } from "./chart.js";
import { showLabels } from "./labels.js";
import { readSamples } from "./samples.js";
import { Selection, applySelection, withGroupFrames } from "./selection.js";
import { Timeline } from "./timeline.js";

/** @typedef {typeof SAMPLE_TOOLS} SampleTools */

export const SAMPLE_TOOLS = {
  readSamples,
  Selection,
  applySelection,
  withGroupFrames,
  buildChart,
  Timeline,
  showLabels,
};
