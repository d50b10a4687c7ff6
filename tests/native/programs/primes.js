// Looks for primes, for as many milliseconds as its argument says.
function countPrimes(limit) {
  let found = 0;
  for (let number = 2; number < limit; number++) {
    let divisor = 2;
    while (divisor * divisor <= number && number % divisor) divisor++;
    if (divisor * divisor > number) found++;
  }
  return found;
}

function serve(end) {
  const answers = [];
  while (Date.now() < end) answers[0] = JSON.stringify({ primes: countPrimes(30000) });
  return answers;
}

serve(Date.now() + Number(process.argv[2] ?? 500));
