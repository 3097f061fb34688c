// Dynamic programming: the edit distances between random sequences, each in a full table.

function sequence(seed, length) {
  const items = [];
  for (let i = 0; i < length; i++) {
    seed = (seed * 16807) % 2147483647;
    items.push(seed % 4);
  }
  return items;
}

function distance(a, b) {
  const table = [];
  for (let i = 0; i <= a.length; i++) table.push(new Array(b.length + 1).fill(i));
  for (let j = 0; j <= b.length; j++) table[0][j] = j;
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      const replace = table[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
      table[i][j] = Math.min(replace, table[i - 1][j] + 1, table[i][j - 1] + 1);
    }
  }
  return table[a.length][b.length];
}

let total = 0;
for (let seed = 1; seed <= 60; seed++) {
  total += distance(sequence(seed, 400), sequence(seed + 100, 500));
}
console.log(total);
