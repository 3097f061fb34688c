"""--coverage: which lines count, the table, and the LCOV file that runs add to."""

import re
import shutil
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run, run_command, start, write_script
from hot_programs import generate
from whole_files import read_lcov

# A line that ends in `//+` runs, one in `//-` is missed, and any other has no code.
MARKED = {
    "branches": """
        var n = 1 //+
        if (n > 1) { //+
          System.print("many") //-
        } else if (n == 1) { //+
          if (n < 0) { //+
            n = 0 //-
          }
        } else {
          n = 2 //-
        }

        while (n > 5) { //+
          n = n - 1 //-
        }
        for (i in 1..3) { //+
          if (i == 1) continue //+
          if (i == 2) { //+
            break //+
          }
          n = i //-
        }
        // The end of a script is no line.
    """,
    "expressions over several lines": """
        var no = false //+
        var a = no && //+
          no.toString //-
        var b = no && //+
          no.toString || 1 //+
        var c = no ? //+
          "yes" : "no" //+
        var d = no ? //+
          "yes" : //-
          "no" //+
        if (no) { //+
          if (no) no = 1 //-
        } else no = 2 //+
    """,
    "methods": """
        class Point { //+
          construct new(x) {
            _x = x //+
          }
          construct origin() {} //-
          x { _x } //+
          x=(value) { _x = value } //+
          y { _y } //-
          sign {
            if (_x < 0) { //+
              return -1 //-
            } else {
              return 1 //+
            }
          }
          static unused() {
            var block = Fn.new { //-
              System.print("never") //-
            }
          }
        }
        var p = Point.new(1) //+
        for (i in 1..3) p.x = p.x + p.sign //+
    """,
    "copies of a class": """
        var make = Fn.new { //+
          class Local { //+
            static pick(first) {
              if (first) return 1 //+
              if (first == null) { //+
                return 2 //-
              }
              return 3 //+
            }
          }
          return Local //+
        }
        make.call().pick(true) //+
        make.call().pick(false) //+
    """,
    "fibers, threads and errors": """
        import "thread" for Thread //+
        Fiber.new { //+
          Fiber.yield() //+
          System.print("never resumed") //-
        }.call() //+
        Fiber.new { //+
          Fiber.abort("stop") //+
          System.print("after the error") //-
        }.try() //+
        var threads = (1..4).map {|n| //+
          return Thread.start { //+
            if (n == 4) { //+
              return n //+
            }
          }
        }.toList //+
        for (thread in threads) thread.join() //+
    """,
    "a line first reached from hot code": """
        class Hot { //+
          construct new() { _n = 0 } //+
          n { _n } //+
          static step(i) {
            if (i == 30000) { //+
              return Hot.new().n //+
            }
            if (i < 0) { //+
              return 0 //-
            }
            return 1 //+
          }
        }
        var sum = 0 //+
        for (i in 0...40000) { //+
          sum = sum + Hot.step(i) //+
          if (i == 39999) { //+
            sum = 0 //+
          }
        }
    """,
}

CHOICE = """
    import "os" for Process
    class Choice {
      static pick(a, b) {
        if (a == "left") {
          return 1
        }
        return 2
      }
      static pick(a, b, c) { 3 }
    }
    Choice.pick(Process.arguments[0], 0)
"""
FOREIGN = "TN:c\nSF:/src/a.c\nFN:1,main\nFNDA:7,main\nBRDA:2,0,0,-\nDA:2,7,Zm9v\nend_of_record\n"


@pytest.mark.parametrize("jit", ["off", "on", "always"])
@pytest.mark.parametrize("name", MARKED)
def test_exactly_the_lines_that_ran(tmp_path: Path, name: str, jit: str) -> None:
    script = write_script(tmp_path, MARKED[name])
    run(f"--jit={jit}", "--coverage=c.info", script, cwd=tmp_path)
    lines = enumerate(script.read_text().splitlines(), 1)
    expected = {n: int(text[-1] == "+") for n, text in lines if text.endswith(("//+", "//-"))}
    files = read_lcov(tmp_path / "c.info")
    assert {path: file.lines for path, file in files.items()} == {str(script): expected}


def test_the_table_has_each_file_of_the_users_and_its_missed_lines(tmp_path: Path) -> None:
    write_script(tmp_path, MARKED["methods"], "lib/point.wren")
    source = 'import "./lib/point"\nimport "meta" for Meta\nMeta.eval("1 + 1")'
    result = run("--coverage", write_script(tmp_path, source), cwd=tmp_path)
    assert result.stderr == textwrap.dedent("""\
        Coverage
                      Lines            Methods  File
             3/3     100.0%     0/0          -  main.wren
             8/13     61.5%     4/7      57.1%  lib/point.wren: missed 5, 8, 11, 17-18
            11/16     68.7%     4/7      57.1%  in all
        Texts left out, since they were compiled into a module after its first: 1
    """)


def add_run(folder: Path, side: str, status: int = 0) -> str:
    return run("--coverage=c.info", "main.wren", side, cwd=folder, status=status).stderr


def test_runs_add_up_even_at_the_same_moment(tmp_path: Path) -> None:
    script = write_script(tmp_path, CHOICE)
    with ExitStack() as stack:
        sides = ["left"] * 3 + ["right"] * 5
        runs = [start("--coverage=c.info", script, side, cwd=tmp_path) for side in sides]
        assert [stack.enter_context(each).finish().returncode for each in runs] == [0] * 8
    file = read_lcov(tmp_path / "c.info")[str(script)]
    assert file.lines == {1: 8, 2: 8, 4: 8, 5: 3, 7: 5, 9: 0, 11: 8}
    assert file.methods == {"Choice.pick(_;_)": 8, "Choice.pick(_;_;_)": 0}


def test_an_edited_file_starts_again_and_all_other_records_stay(tmp_path: Path) -> None:
    script = write_script(tmp_path, CHOICE)
    same_file = f"SF:{script}\r\nDA:1,40\r\nend_of_record\r\n"
    (tmp_path / "c.info").write_bytes((FOREIGN + same_file).encode())
    run("--coverage=c.info", write_script(tmp_path, "1 + 1", "other.wren"), cwd=tmp_path)
    kept = (tmp_path / "c.info").read_bytes()
    assert kept.startswith((FOREIGN + same_file).encode())
    add_run(tmp_path, "left")
    script.write_text("// A new first line.\n" + script.read_text())
    assert f"{script} has changed, so its coverage starts again" in add_run(tmp_path, "right")
    content = (tmp_path / "c.info").read_bytes()
    assert content.startswith(kept)
    assert re.findall(rb"^DA:(\d+),0", content[len(kept) :], re.M) == [b"6", b"10"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"This is make.info, produced by makeinfo.\n", "line 1 is not LCOV"),
        (b"\x00\xff\x7fELF", "line 1 is not LCOV"),
        (FOREIGN.encode()[:-14], "its last record is cut short"),
        (b"SF:a\nDA:1,-1\nend_of_record\n", "line 2 is not LCOV"),
        (b"SF:a\nDA:1,99999999999999999999\nend_of_record\n", "line 2 is not LCOV"),
        (b"SF:a\nSF:b\nend_of_record\n", "line 2 is not LCOV"),
        (b"DA:1,1\n", "line 1 is not LCOV"),
    ],
)
def test_what_is_not_lcov_is_refused_before_the_run(
    tmp_path: Path, content: bytes, cause: str
) -> None:
    write_script(tmp_path, 'Fiber.abort("ran")')
    (tmp_path / "c.info").write_bytes(content)
    assert add_run(tmp_path, "", 74) == f"nestbox: cannot add coverage to c.info: {cause}\n"
    assert (tmp_path / "c.info").read_bytes() == content


def test_a_file_damaged_during_the_run_is_kept_and_so_is_the_run(tmp_path: Path) -> None:
    source = 'import "io" for File\nFile.create("c.info") {|file| file.writeBytes("oops") }'
    script = write_script(tmp_path, source)
    assert "c.info is damaged (line 1 is not LCOV); kept it as" in add_run(tmp_path, "")
    assert (tmp_path / "c.info.damaged").read_text() == "oops"
    assert read_lcov(tmp_path / "c.info")[str(script)].lines == {1: 1, 2: 1}


def test_another_extension_is_refused(tmp_path: Path) -> None:
    result = run("--coverage=c.html", "-e", "1", cwd=tmp_path, status=64)
    assert "the name must end in .info" in result.stderr


def test_all_the_vms_of_a_host_add_to_a_file_of_version_1(tmp_path: Path) -> None:
    path = Path(shutil.copy(ROOT / "tests/stored/version1.info", tmp_path))
    source = (ROOT / "tests/stored/covered.wren").read_text()
    before = read_lcov(path)["main.wren"]
    assert set(before.lines.values()) == {0, 1}
    options = {"NESTBOX_OPTIONS": f"--coverage={path}"}
    run_command([BUILD / "tests/host", "exit", source, source], cwd=tmp_path, env=options)
    assert [file.name for file in tmp_path.iterdir()] == [path.name]
    after = read_lcov(path)["main.wren"]
    assert after.lines == {line: 3 * runs for line, runs in before.lines.items()}
    assert after.methods == {name: 3 * runs for name, runs in before.methods.items()}


@pytest.mark.skipif(BUILD.name == "asan", reason="its malloc cannot be forked")
def test_forked_children_add_to_their_parents_file(tmp_path: Path) -> None:
    source = 'var Finish = Fn.new {\n"parent".count\n}\nvar Work = Fn.new {\n"child".count\n}'
    host = BUILD / "tests/forking_host"
    run_command([host, 2, "--coverage=c.info", source, "Work.call()"], cwd=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["c.info"]
    assert read_lcov(tmp_path / "c.info")["main.wren"].lines == {1: 3, 2: 1, 4: 3, 5: 2}


@pytest.mark.parametrize("seed", range(3))
def test_compiled_code_covers_what_the_interpreter_does(tmp_path: Path, seed: int) -> None:
    script = write_script(tmp_path, generate(seed))
    for jit in "off", "on", "always":
        flags = f"--jit={jit}", f"--coverage={jit}.info", "--max-depth=1000"
        run(*flags, script, cwd=tmp_path, status=70)
    expected = read_lcov(tmp_path / "off.info")
    assert read_lcov(tmp_path / "on.info") == read_lcov(tmp_path / "always.info") == expected
