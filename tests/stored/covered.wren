// A host ran this as its module "main", to write version1.info. That must never be written again.

class Pair {
  static of(a, b) { [a, b] }
  static unused() {
    return 0
  }
}
Pair.of(1, 2)
