// Long multiplication: a large power by repeated squaring, on lists of digits in base 10,000.

const BASE = 10000;

function multiply(a, b) {
  const product = new Array(a.length + b.length).fill(0);
  for (let i = 0; i < a.length; i++) {
    let carry = 0;
    for (let j = 0; j < b.length; j++) {
      const sum = product[i + j] + a[i] * b[j] + carry;
      product[i + j] = sum % BASE;
      carry = Math.floor(sum / BASE);
    }
    product[i + b.length] = carry;
  }
  while (product.length > 1 && product.at(-1) === 0) product.pop();
  return product;
}

function power(base, exponent) {
  if (exponent === 0) return [1];
  const half = power(base, Math.floor(exponent / 2));
  const square = multiply(half, half);
  return exponent % 2 === 0 ? square : multiply(square, base);
}

const digits = power([7], 40001);
let checksum = 0;
for (const digit of digits) checksum = (checksum * 31 + digit) % 1000003;
console.log(`${digits.length} ${digits.at(-1)} ${checksum}`);
