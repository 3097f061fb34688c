// Permutations in lexical order: count the derangements of ten things, and their ascents.

function swap(items, i, j) {
  const item = items[i];
  items[i] = items[j];
  items[j] = item;
}

function nextPermutation(items) {
  let pivot = items.length - 2;
  while (pivot >= 0 && items[pivot] > items[pivot + 1]) pivot--;
  if (pivot < 0) return false;
  let larger = items.length - 1;
  while (items[larger] < items[pivot]) larger--;
  swap(items, pivot, larger);
  for (let low = pivot + 1, high = items.length - 1; low < high; low++, high--) {
    swap(items, low, high);
  }
  return true;
}

function isDerangement(items) {
  for (let i = 0; i < items.length; i++) {
    if (items[i] === i) return false;
  }
  return true;
}

function countAscents(items) {
  let count = 0;
  for (let i = 1; i < items.length; i++) {
    if (items[i - 1] < items[i]) count++;
  }
  return count;
}

const items = Array.from({ length: 10 }, (_, i) => i);
let derangements = 0;
let ascents = 0;
while (nextPermutation(items)) {
  if (isDerangement(items)) {
    derangements++;
    ascents += countAscents(items);
  }
}
console.log(`${derangements} ${ascents}`);
