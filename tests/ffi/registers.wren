import "ffi" for Callback
import "./support" for Fixture, Libc

var types = "float, int8_t, double, uint16_t, float, int, double, bool, double, long, float, uint32_t, double, float"
var weigh = Fixture.function("weigh_registers", "double(%(types))")
System.print(weigh.call(0.5, -2, 3, 65535, 5, -6, 7, true, 9, -1e10, 11, 4e9, 13, 14)) // expect: -51999737241.5

// A narrow integer fills its register, on which code from Clang relies.
System.print(Libc.function("labs", "long(int8_t)").call(-5)) // expect: 5

// libffi 3.4.4 would overwrite the first argument of each of these.
var Mixed = "{long, double}"
var five = "int, int, int, int, int"
var last = Fixture.function("mixed_last", "double(double, %(five), %(Mixed), double)")
System.print(last.call(7, 1, 2, 3, 4, 5, [6, 0.25], 0.5)) // expect: 7021000.75
var variadic = Fixture.function("mixed_variadic", "double(double, %(five), ..., %(Mixed))")
System.print(variadic.call(7, 1, 2, 3, 4, 5, [6, 0.25])) // expect: 7021000.25
var Four = "{double[4]}"
var after = Fixture.function("mixed_after_others",
  "%(Four)(float, %(Mixed), %(Four), int, int, int, {short[2], {float, float}}, %(Mixed))")
System.print(after.call(1.5, [1, 20], [[0, 0, 0, 300]], 1, 2, 3, [[7, 8], [0.5, 0.25]], [9, 99]))
// expect: [[1.5, 326, 8.75, 99]]

var callback = Callback.new("double(double, %(five), %(Mixed))") {|x, a, b, c, d, e, mixed|
  return x + mixed[0] + mixed[1]
}
System.print(Fixture.function("relay_mixed", "double(pointer)").call(callback)) // expect: 7.75
