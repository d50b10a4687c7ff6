// Usage: shop.js MILLISECONDS [slower]. Spends three parts of that on pricing and one on packing.
function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function spin(milliseconds) {
  let sum = 0;
  for (const end = cpuTime() + milliseconds; cpuTime() < end; ) {
    for (let i = 0; i < 100000; i++) sum = (sum + i * 7) % 1000003;
  }
  return sum;
}

class Cart {
  constructor(milliseconds) {
    this.milliseconds = milliseconds;
  }

  get price() {
    return [this.milliseconds].map((part) => spin(part))[0];
  }
}

const größe𠀋 = function (milliseconds) {
  return spin(milliseconds);
};

function audit(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (sum + i * 7) % 1000003;
  return sum;
}

if (process.argv[3] === "slower") audit(1e8);
const milliseconds = Number(process.argv[2]);
const total = new Cart(0.75 * milliseconds).price + größe𠀋(0.25 * milliseconds);
if (total >= 0) console.log("sold");
