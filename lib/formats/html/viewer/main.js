// The viewer of a page that has samples.

import { SAMPLE_TOOLS } from "./sample-tools.js";
import { start } from "./start.js";

start(SAMPLE_TOOLS);
