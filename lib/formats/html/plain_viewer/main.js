// The viewer of a page without samples, which is smaller for lacking all that needs them.

import { start } from "../viewer/start.js";

start(null);
