// Methods whose symbols share their low bits are all found, whatever their kind, also when they are
// inherited or reached by `super`; and a symbol that a class lacks finds none of them.
import "meta" for Meta

// Mentioning 1,024 signatures in order gives them consecutive symbols.
Meta.compile((0...1024).map {|n| "null.m%(n)" }.join("\n"))
Meta.eval("
class Base {
  construct new() { _field = 1 }
  m0 { 10 + _field }
  m256 { _field }
  m512 { 12 }
  static m0 { 20 }
  static m256 { 21 }
}
class Derived is Base {
  construct new() { super() }
  m768 { [super.m0, super.m256, super.m512] }
  m512 { 13 }
  m1 { super.m768 }
}
var it = Derived.new()
System.print([it.m0, it.m256, it.m512, it.m768, Base.m0, Base.m256])
System.print(Fiber.new { Base.new().m768 }.try())
System.print(Fiber.new { Base.m512 }.try())
System.print(Fiber.new { it.m1 }.try())
")
// expect: [11, 1, 13, [11, 1, 12], 20, 21]
// expect: Base does not implement 'm768'.
// expect: Base metaclass does not implement 'm512'.
// expect: Base does not implement 'm768'.
