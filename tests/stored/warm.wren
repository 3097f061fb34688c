// version1.jit is this script's --jit-profile.
class Square {
  construct new() {}
  area { 4 }
}
class Circle {
  construct new() {}
  area { Num.pi }
}
class Yard {
  static area(shapes) {
    var sum = 0
    for (shape in shapes) {
      sum = sum + shape.area
    }
    return sum
  }
}
var shapes = [Square.new(), Circle.new()]
for (i in 1..1e5) Yard.area(shapes)
