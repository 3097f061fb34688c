"""Seeded programs for comparing compiled code with the interpreter.

Each has hot loops over edge values, types that change, errors and fiber switches, and prints every
number down to its last bit. `python3 hot_programs.py SEED` prints one, and
`python3 hot_programs.py FIRST COUNT [FLAG...]` compares that many.
"""

import random
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import run

words = str.split
WHOLE = words("""
    0 1 2 3 5 7 8 10 31 32 33 100 255 1000 65536 16807 2147483647
""")
EDGES = words("""
    (-0) (-1) (-2) (-7) 0.5 (-0.5) 1.5 (-2.25) 0.1 1e-320 1e300 (-1e300) (0/0) (1/0) (-1/0)
    2147483648 (-2147483648) (-2147483649) 4294967295 4294967296 67108864 94906267
    4503599627370495 4503599627370496 (-4503599627370496) 4503599627370497 9007199254740991
    9007199254740992 (-9007199254740992) 9223372036854775808 (-9223372036854775808) 1e19
""")
OTHERS = words("""
    null true false "" "a" "ab" "ac" "abcdefgh" "abcdefgi" "abcdefghi" "é" (1..3) (3...0) Num
    Shape0
""")
# Where a number is expected. A string or a list that is not empty would be repeated by `*`.
NOT_NUMBERS = words('null true false "" [] (1..3) Num Shapes[1]')
STRAY_BYTE = r"ab\x80cdefgh"
SHAPES = 11

PRELUDE = """\
import "meta" for Meta
var Log = []
var Steady = 3
var Moving = 1
class Show {
  static of(x) {
    if (x is List && x.count > 9) return "%(x.count) items"
    if (x is List) return x.map {|y| y is List ? "list" : of(y) }.join(",")
    if (x is Map) return "%(x.count) keys"
    if (!(x is Num) || x.isNan) return x.toString
    return "%(x)+%(x.isInfinity || x.abs > 1e307 ? 0 : x - Num.fromString(x.toString))"
  }
  static log(x) {
    if (Log.count < 60) Log.add(x) else Log[(__next = (__next || 0) + 1) % 60] = x
    if (x is Num && x.abs < 1e15) __sum = (__sum || 0) * 0.75 + x
    return x
  }
  static flush() {
    System.print("%(of(__sum)) " + Log.map {|x| of(x) }.join(" "))
    Log.clear()
  }
  static dive(n) { n == 0 ? 0 : 1 + via(n - 1) }
  static via(n) { dive(__depth = n) }
  static depth { __depth }
}
class Count is Sequence {
  construct new(n) { _n = n }
  iterate(i) { i == null ? 0 : i + 1 < _n ? i + 1 : false }
  iteratorValue(i) { i * 2 }
}
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.oddness = self.random.choice([0.0, 0.003, 0.02])
        self.edginess = self.random.choice([0.02, 0.15, 0.4])
        self.numbers: list[str] = []  # Names that usually hold one, and may be assigned to.
        self.counters: list[str] = []
        self.anys: list[str] = []
        self.callees: list[str] = []
        self.names = 0
        self.loop_depth = 0
        self.may_break = False

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, choices: Sequence[str]) -> str:
        return self.random.choice(choices)

    def one_of(self, *makers: Callable[[], str]) -> str:
        return self.random.choice(makers)()

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def literal(self) -> str:
        return self.pick(EDGES if self.chance(self.edginess) else WHOLE)

    def index(self, depth: int) -> str:
        if self.chance(self.oddness * 3):
            return self.number(depth)
        return self.one_of(
            lambda: f"({self.number(depth)} & 7)",
            lambda: f"({self.pick(self.counters)} % 8)",
            lambda: f"({self.pick(self.counters)} % 8 - {self.pick(['0', '4', '0'])}).max(-8)",
            lambda: self.pick(["0", "3", "7", "-1", "-8"]),
        )

    def number(self, depth: int) -> str:
        if self.chance(self.oddness):
            return self.pick(NOT_NUMBERS)
        if depth <= 0:
            return self.one_of(
                self.literal, *[lambda: self.pick(self.numbers + self.counters + ["Steady"])] * 3
            )

        def x() -> str:
            return self.number(depth - self.random.randint(1, 2))

        unary = ["floor", "ceil", "truncate", "abs", "sqrt", "round", "sign", "fraction", "sin"]
        return self.one_of(
            *[lambda: f"({x()} {self.pick('++--**/%')} {x()})"] * 6,
            lambda: f"({x()} {self.pick(['&', '|', '^', '<<', '>>'])} {x()})",
            lambda: f"({x()} {self.pick('%%/')} {self.literal()})",
            lambda: f"({x()} / {self.literal()}).{self.pick(['floor', 'truncate'])}",
            lambda: f"({self.pick(self.counters)} / {x()}).{self.pick(['floor', 'truncate'])}",
            lambda: f"({self.pick('-~')}{x()})",
            lambda: f"{x()}.{self.pick(unary)}",
            lambda: f"{x()}.{self.pick(['min', 'max', 'pow'])}({x()})",
            lambda: f"({self.condition(depth - 1)} ? {x()} : {x()})",
            lambda: f"({self.pick(self.numbers)} = {x()})",
            lambda: f"Items[{self.index(depth - 1)}]",
            lambda: f"Text.{self.pick(['bytes', 'codePoints'])}[{self.index(depth - 1)}]",
            lambda: f"(Table[{self.index(depth - 1)}] || {x()})",
            lambda: f"{self.a_range(depth - 1)}.{self.pick(['from', 'to'])}",
            lambda: f"({self.a_range(depth - 1)}.iterate({x()}) || {x()})",
            lambda: f"Num.{self.pick(['pi', 'nan', 'infinity', 'maxSafeInteger', 'smallest'])}",
            lambda: f"{self.pick(['Items', 'Table', 'Text', 'Log', f'[{x()}, {x()}]'])}.count",
            lambda: f"{self.shape()}.{self.pick(['size', f'area({x()})', f'mix({x()}, {x()})'])}",
            lambda: f"({self.shape()} + {x()})",
            lambda: f"Blocks[{self.pick(self.counters)} % Blocks.count].call({x()})",
            lambda: f"Fn.new {{|p| p + {x()} }}.call({x()})",
            lambda: f"{self.pick(self.callees)}({x()}, {x()}, n)" if self.callees else x(),
        )

    def a_range(self, depth: int) -> str:
        return f"({self.number(depth)}{self.pick(['..', '...'])}{self.number(depth)})"

    def shape(self) -> str:
        return self.one_of(
            lambda: f"Shapes[{self.pick(self.counters)} % {self.random.randint(1, SHAPES)}]",
            lambda: f"Shape{self.random.randrange(SHAPES)}.new({self.number(0)})",
        )

    def anything(self, depth: int) -> str:
        if depth <= 0:
            return self.pick(OTHERS + self.anys * 6)
        return self.one_of(
            lambda: self.number(depth - 1),
            lambda: self.condition(depth - 1),
            lambda: self.anything(0),
            self.shape,
            lambda: self.a_range(depth - 1),
            lambda: self.pick(["Num.name", "Num.supertype"]),
            lambda: f"Mixed[{self.pick(self.counters)} % {self.pick(['2', '5', 'Mixed.count'])}]",
            lambda: f"Text[{self.index(0)}]",
            lambda: f'"%({self.number(depth - 1)})%({self.pick(["Steady", "Shapes[1]"])})"',
            lambda: f"[{self.number(depth - 1)}, {self.anything(depth - 1)}]",
            lambda: f"({self.anything(depth - 1)} {self.pick(['&&', '||'])} {self.anything(0)})",
            lambda: f"{self.anything(depth - 1)}.type",
        )

    def condition(self, depth: int) -> str:
        order = ["<", "<=", ">", ">=", "==", "!="]
        classes = ["Num", "String", "Shape0", "Shape3", "Sequence", "Class"]
        return self.one_of(
            *[lambda: f"({self.number(depth)} {self.pick(order)} {self.number(depth)})"] * 3,
            lambda: f"({self.pick(self.counters)} % {self.pick(['2', '3', '50'])} == 1)",
            lambda: f"({self.number(depth)} {self.pick(['==', '!='])} {self.literal()})",
            lambda: f"({self.anything(depth)} {self.pick(['==', '!='])} {self.anything(depth)})",
            lambda: f"({self.anything(depth)} {self.pick(['==', '!='])} null)",
            lambda: f"({self.anything(depth)} is {self.pick(classes)})",
            lambda: f"(!{self.anything(depth)})",
            lambda: f"{self.number(depth)}.{self.pick(['isInteger', 'isNan'])}",
            lambda: f"Table.containsKey({self.number(depth)})",
            lambda: f"({self.condition(0)} {self.pick(['&&', '||'])} {self.anything(depth)})",
        )

    def block(self, depth: int) -> str:
        saved = self.numbers[:], self.anys[:]
        lines = [self.statement(depth) for _ in range(self.random.randint(1, 4))]
        self.numbers, self.anys = saved
        return "{\n" + "\n".join(lines) + "\n}"

    def declaration(self) -> str:
        names, value = (
            (self.numbers, self.number) if self.chance(0.7) else (self.anys, self.anything)
        )
        text = f"var {(name := self.name())} = {value(2)}"
        names.append(name)
        return text

    def loop(self, depth: int) -> str:
        if self.loop_depth >= 2:
            return self.declaration()
        name, end = self.name(), f"({self.number(1)} & 3)"
        start = self.pick(["0", "2", "(-1)", "(-0)", "0.5", end, "4503599627370494"])
        end = f"({start} + {end} - 1)" if len(start) > 9 else end
        sequences = [f"{start}{self.pick(['..', '...'])}{end}"] * 6 + [
            f"({start}..{end})",
            "Items",
            "Count.new(3)",
            f"({start}..{end}).skip(0)",
            "Items.map {|p| p + 1 }.skip(5)",
            '"ab".bytes',
            "Text.map {|p| p.bytes[0] }",
            "{1: 2, 3: 4}.keys",
            f"Sequences[{self.pick(self.counters)} % Sequences.count]",
        ]
        is_for, could_break = self.chance(0.75), self.may_break
        names = self.numbers if is_for and self.chance(0.5) else self.counters
        head = f"for ({name} in {self.pick(sequences)})"
        if is_for and names is self.counters:
            head = f"for ({name} in {self.pick(['0...3', '3..1', 'Count.new(2)'])})"
        elif not is_for:
            head = f"var {name} = 0\nwhile (({name} = {name} + 1) < 4)"
        names.append(name)
        self.loop_depth, self.may_break = self.loop_depth + 1, True
        body = self.block(depth - 1)
        self.loop_depth, self.may_break = self.loop_depth - 1, could_break
        for scope in (self.numbers, self.counters):
            if name in scope:
                scope.remove(name)
        return f"{head} {body}"

    def rarity(self) -> str:
        deed = self.pick(
            [
                'Fiber.abort("Enough.")',
                "System.gc()",
                'Meta.eval("Steady = Steady + 1")',
                "Fiber.new { Show.dive(1e9) }.try() && Show.log(Show.depth)",
                "Show.log(Show.dive(600))",
                f"{self.pick(self.numbers)} = {self.pick(NOT_NUMBERS)}",
            ]
        )
        return f"if (n == {self.random.randrange(700)}) {deed}"

    def statement(self, depth: int) -> str:
        simple = [
            *[lambda: f"{self.pick(self.numbers)} = {self.number(3)}"] * 3,
            *[self.declaration, lambda: f"Show.log({self.number(3)})"] * 2,
            lambda: f"Show.log({self.anything(2)})",
            lambda: f"{self.pick(self.anys)} = {self.anything(2)}",
            lambda: f"{self.pick(['Items', 'Table'])}[{self.index(1)}] = {self.number(2)}",
            lambda: f"Items.swap({self.index(1)}, {self.index(1)})",
            lambda: f"{self.shape()}.size = {self.number(2)}",
            lambda: f"{self.pick(self.numbers)} = Fiber.yield({self.number(1)})",
            lambda: f"Show.log(Fiber.new {{ {self.number(2)} }}.try())",
            lambda: 'System.write("")',
            lambda: "for (character in Text) Show.log(character)",
            self.rarity,
            lambda: (
                f"if ({self.condition(1)}) "
                + self.pick(
                    ["break", "continue"] if self.may_break else [f"return {self.number(1)}"]
                )
            ),
        ]
        nested = [
            lambda: f"if ({self.condition(2)}) {self.block(depth - 1)}",
            lambda: (
                f"if ({self.condition(1)}) {self.block(depth - 1)} else {self.block(depth - 1)}"
            ),
            lambda: self.loop(depth),
        ]
        return self.one_of(*simple, *(nested * 3 if depth > 0 else []))

    def shape_class(self, number: int) -> str:
        parent = f" is Shape{self.random.randrange(number)}" if number and self.chance(0.5) else ""
        operator = self.pick("+-*")
        extras = ["==(o) { o is Num }", "!=(o) { 0 }", "! { _size }", "is(c) { null }", "", "", ""]
        return f"""class Shape{number}{parent} {{
  construct new(size) {{
    {"super(size)" if parent else ""}
    _size = size
  }}
  size {{ _size }}
  size=(value) {{ _size = value }}
  area(x) {{ {"super(x)" if parent else "x"} {operator} _size }}
  mix(x, y) {{
    if (x < y) return Fn.new {{ _size {operator} x }}.call()
    return area(y) {operator} {self.literal()}
  }}
  +(x) {{ x {operator} {number} }}
  toString {{ "shape {number}" }}
  {self.pick(extras)}
}}"""

    def method(self, number: int, is_leaf: bool) -> str:
        self.numbers, self.anys = ["a", "b", "a", "b", "Moving", "_x", "__y"], ["c"]
        self.counters = ["n"]
        self.loop_depth = 1 if is_leaf else 0
        extra = [self.declaration() for _ in range(self.random.choice([0, 1, 3, 3, 14]))]
        body = [self.statement(0 if is_leaf else 2) for _ in range(self.random.randint(1, 4))]
        if is_leaf and self.chance(0.5):
            return f"m{number}(a, b, n) {{ a {self.pick('+-*')} b }}"
        lines = ["var c = null", *extra, *body, f"return {self.number(2)}"]
        return f"m{number}(a, b, n) {{\n" + "\n".join(lines) + "\n}"

    def program(self) -> str:
        parts = [PRELUDE] + [self.shape_class(number) for number in range(SHAPES)]
        shapes = ", ".join(f"Shape{number}.new({self.literal()})" for number in range(SHAPES))
        blocks = ", ".join(
            f"Fn.new {{|p| p {self.pick('+-*/')} {self.literal()} }}"
            for _ in range(self.random.randint(1, 11))
        )
        inputs = ", ".join(self.literal() for _ in range(13))
        parts.append(f"""var Shapes = [{shapes}]
var Blocks = [{blocks}]
var Inputs = [{inputs}]
var Items = Inputs[0...8]
var Table = {{}}
var Text = "{self.pick(["abcdefgh", "abécdefgh", STRAY_BYTE])}"
var Mixed = [1, null, {", ".join(OTHERS)}, 2.5, [], {{}}] + Shapes
var Sequences = [[1], 1..2, Count.new(1), "a".bytes, "a".codePoints, {{1: 1}}.keys, {{1: 1}}.values,
  [1].map {{|p| p }}, [1].skip(0), [1].take(1), [1].where {{|p| p }}, [], 0.5..1]""")
        methods = []
        for number in range(6):
            methods.append(self.method(number, is_leaf=number < 3))
            self.callees = [f"m{leaf}" for leaf in range(min(number + 1, 3))]
        parts.append(
            "class Work {\nconstruct new() { _x = __y = 1 }\n" + "\n".join(methods) + "\n}"
        )
        parts.append("var work = Work.new()\nfor (i in 1..40000) {} // Warms the compiler up.")
        for number in range(3, 6):
            parts.append(f"""{{
  var n = 0
  while (n < {self.pick(["40", "700"])}) {{
    var fiber = Fiber.new {{
      for (turn in 1..{self.pick(["1", "30"])}) {{
        n = n + 1
        Show.log(work.m{number}(Inputs[n % 13], Inputs[(n / 13).floor % 13], n))
      }}
    }}
    while (!fiber.isDone) Show.log(fiber.try(n))
    if (fiber.error) Moving = 1
    if (fiber.error) work = Work.new()
    if (fiber.error) Items = Inputs[0...8]
    if (n % 60 == 0) Show.flush()
  }}
  Show.flush()
}}""")
        parts.append("for (i in 0..900) Shapes[2].mix(i, i < 900 ? 1 : null)")
        return "\n".join(parts) + "\n"


def generate(seed: int) -> str:
    return Generator(seed).program()


def compare(seed: int, folder: Path, flags: Sequence[str] = ()) -> None:
    """Fails unless the program gives the same output, trace and status in each mode."""
    script = folder / "main.wren"
    script.write_text(generate(seed))

    def outcome(mode: str) -> tuple[int, str, str]:
        result = run(f"--jit={mode}", "--max-depth=1000", *flags, script, status=None)
        return result.returncode, result.stderr, result.stdout

    expected = outcome("off")
    assert expected[0] == 70 and "mix(_,_)" in expected[1], f"seed {seed}: {expected[1]}"
    for mode in ("always", "on"):
        assert outcome(mode) == expected, f"seed {seed} differs with --jit={mode}"


def main() -> int:
    if len(sys.argv) == 2:
        print(generate(int(sys.argv[1])), end="")
        return 0
    first, count, failures = int(sys.argv[1]), int(sys.argv[2]), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            try:
                compare(seed, Path(folder), sys.argv[3:])
            except AssertionError as failure:
                print(failure, flush=True)
                failures += 1
    print(f"{count} programs, {failures} failures")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
