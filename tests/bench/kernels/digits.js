// Digit loops with `%` and `floor`: palindromes in two bases, and numbers that their digits' sum
// divides.

function digitSum(n) {
  let total = 0;
  while (n > 0) {
    total += n % 10;
    n = Math.floor(n / 10);
  }
  return total;
}

function reverse(n, base) {
  let reversed = 0;
  while (n > 0) {
    reversed = reversed * base + (n % base);
    n = Math.floor(n / base);
  }
  return reversed;
}

let divisible = 0;
let palindromes = 0;
for (let n = 1; n <= 2000000; n++) {
  if (n % digitSum(n) === 0) divisible++;
  if (reverse(n, 10) === n || reverse(n, 7) === n) palindromes++;
}
console.log(`${divisible} ${palindromes}`);
