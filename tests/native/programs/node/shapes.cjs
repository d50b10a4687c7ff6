// Usage: shapes.cjs SHAPE. Each is a way in which V8's code is hard to name.
const { Worker, isMainThread } = require("node:worker_threads");

function repeat(work, milliseconds = 400) {
  const end = process.cpuUsage().user + 1000 * milliseconds;
  while (process.cpuUsage().user < end) work();
}

function leaf(value) {
  return ((value * 7) % 13) + ((value * value) % 11);
}

function middle() {
  let sum = 0;
  for (let i = 0; i < 20000; i++) sum = (sum + leaf(i)) & 0xffff;
  return sum;
}

function churn() {
  const items = Array.from({ length: 200 }, (_, index) => index);
  for (let round = 0; round < 50; round++) {
    items.map(function wrap(item) {
      return new Array(20).fill(item).length;
    });
    items.filter(function keep(item) {
      return new Array(20).fill(item).length;
    });
  }
}

// Each function is collected before the next is compiled, which then gets its addresses.
function replace() {
  for (let turn = 0; turn < 8; turn++) {
    const body = `let sum = ${turn}; for (let i = 0; i < 1e5; i++) sum = (sum + i) % 7; return sum;`;
    repeat(new Function(`return function turn${turn}() { ${body} }`)(), 60);
    globalThis.gc();
    globalThis.gc();
  }
}

function match() {
  return /(a|b)*c/.test("ab".repeat(200));
}

function nap() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
}

const shapes = {
  nap,
  calls: () => repeat(middle),
  closures: () => repeat(churn),
  replaced: replace,
  pattern: () => repeat(match),
  worker: () => new Worker(__filename),
  endless() {
    console.log("ready");
    repeat(middle, 60000);
  },
};
shapes[isMainThread ? process.argv[2] : "calls"]();
