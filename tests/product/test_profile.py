"""--profile and --alloc-profile: do they tell the truth, and is the last batch always written?"""

import math
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest
from harness import NESTBOX, ROOT, Process, run, run_command, start, write_script
from profile_support import (
    ENDLESS,
    WORK,
    WORK_SHARES,
    Stacks,
    assert_known_order,
    read_folded,
    share_under,
    wait_until,
    weight_under,
)
from whole_files import read_prof

FAST = "--profile-interval=200us"
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


def profile(folder: Path, source: str, *options: str, flag: str = "--profile") -> Stacks:
    run(f"{flag}={folder / 'out.folded'}", *options, write_script(folder, source))
    return read_folded(folder / "out.folded")


def hottest_line(folder: Path, source: str) -> str:
    table = run("--profile", FAST, write_script(folder, source)).stderr
    first = re.search(r" line\n.*?%.*?% +\S+ +(.*)\n", table)
    assert first, table
    return first[1]


def assert_known_shares(stacks: Stacks) -> None:
    weights = {name: weight_under(stacks, name) for name in WORK_SHARES}
    assert_known_order(weights)
    assert sum(weights.values()) > 0.8 * stacks.total()


# Where the time goes.


def test_known_shares(tmp_path: Path) -> None:
    assert_known_shares(profile(tmp_path, WORK + "Work.all(40)"))


def test_known_shares_in_code_with_no_loop_or_call(tmp_path: Path) -> None:
    step = "x = x * 0.5 + 1\n"
    methods = "".join(
        f"static {name[5:]} {{\nvar x = __x = (__x || 0) + 1\n{step * 30 * share}}}\n"
        for name, share in WORK_SHARES.items()
    )
    source = f"""
        class Work {{\n{methods}}}
        for (turn in 0...20000) {{
          Work.sixty()
          Work.thirty()
          Work.ten()
        }}
    """
    assert_known_shares(profile(tmp_path, source, "--profile-interval=100us"))


def test_known_shares_across_two_threads(tmp_path: Path) -> None:
    source = f"""
        import "thread" for Thread
        {WORK}
        var other = Thread.start("other") {{ Work.all(20) }}
        Work.all(20)
        other.join()
    """.replace("__x = ", "")  # A shared field would make each slow the other down.
    stacks = profile(tmp_path, source)
    assert_known_shares(stacks)
    for name in ("other", "main"):  # They do the same work, but one core may be far slower.
        assert share_under(stacks, f"[thread {name}]") > 20


def test_total_is_the_cpu_time_used(tmp_path: Path) -> None:
    def children_us() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1e6 * (usage.ru_utime + usage.ru_stime)

    before_us = children_us()
    total_us = profile(tmp_path, WORK + "Work.all(20)").total()
    assert 0.5 < total_us / (children_us() - before_us) <= 1


NAPS = f"""
    import "timer" for Timer
    {WORK}
    for (i in 0...10) {{
      Work.all(1)
      Timer.sleep(30)
    }}
"""


def test_sleeping_takes_no_cpu_time(tmp_path: Path) -> None:
    assert share_under(profile(tmp_path, NAPS), "Work.all(_)") > 75


def test_sleeping_takes_wall_time(tmp_path: Path) -> None:
    stacks = profile(tmp_path, NAPS, "--profile-mode=wall")
    # Of 300 ms. A tick that comes late gives the end of a nap to the work after it.
    assert weight_under(stacks, "main.(script)", "Timer.sleep(_)") > 100_000


def test_a_sleeping_thread_beside_a_busy_one(tmp_path: Path) -> None:
    source = f"""
        import "thread" for Thread
        {WORK}
        var sleeper = Thread.daemon("sleeper") {{ Thread.sleep(1e6) }}
        while (sleeper.state != "sleeping") Thread.sleep(1)
        Work.spin(0.2)
    """
    assert share_under(profile(tmp_path, source), "[thread sleeper]") < 5
    assert share_under(profile(tmp_path, source, "--profile-mode=wall"), "Thread.sleep(_)") > 25


def test_the_dump_at_the_end_is_not_the_scripts_time(tmp_path: Path) -> None:
    source = "var kept = (1..1e6).map {|n| [n] }.toList"
    stacks = profile(tmp_path, source, f"--heap-dump={tmp_path / 'heap.hprof'}")
    assert share_under(stacks, "main.(script)") > 75


def test_samples_that_are_never_answered_are_misses(tmp_path: Path) -> None:
    source = """
        import "debug" for Debug
        import "thread" for Thread
        var texts = List.filled(4e6, "a" * 1e6 + "b")
        Thread.start { texts.indexOf("a" * 1e6 + "c") }  // Minutes, in one built-in method.
        while (true) {
          Debug.startProfile(null)
          Thread.sleep(20)
          Debug.stopProfile()
        }
    """
    with start(write_script(tmp_path, source)) as process:
        process.wait_for_line(r"^CPU profile: .*, \d+ missed$", stream="stderr")
        process.wait_for_line(r"\[unknown\]$", stream="stderr")


def test_stacks_go_through_calling_fibers(tmp_path: Path) -> None:
    source = "class Outer {\nstatic run() { Fiber.new { Work.all(10) }.call() }\n}"
    source += WORK + "Outer.run()"
    frames = ("main.(script)", "Outer.run()", "Outer.run().{2}", "Work.all(_)")
    assert share_under(profile(tmp_path, source), *frames) > 75


@pytest.mark.parametrize(
    ("setup", "statement", "turns", "frame"),
    [
        ("List.filled(2e6, 1)", "data.indexOf(2)", 60, "List.indexOf(_)"),
        ('"x" * 4e6', 'result = "%(data)!"', 200, "String.(interpolation)"),
        ("(1..1e5).map {|n| [n] }.toList", "System.gc()", 60, "[collector]"),
    ],
)
def test_c_code_has_a_frame_under_its_line(
    tmp_path: Path, setup: str, statement: str, turns: int, frame: str
) -> None:
    source = f"""
        class Job {{
          static run(data) {{
            var result = 0
            for (turn in 1..{turns}) {{
              {statement}
              result = 1
            }}
          }}
        }}
        Job.run({setup})
    """
    stacks = profile(tmp_path, source)
    assert weight_under(stacks, "Job.run(_)", frame) > 0.5 * weight_under(stacks, "Job.run(_)") > 0
    assert hottest_line(tmp_path, source) == statement


SPINNING_LIBRARY = """
    #include <nestbox.h>
    #include <unistd.h>
    static void spin(WrenVM *vm) { for (volatile int i = 0; i < 2000000; i++) {} }
    static void block(WrenVM *vm) { usleep(3000); }
    WrenForeignMethodFn nestboxBindForeignMethod(WrenVM *vm, const char *module,
        const char *className, bool isStatic, const char *signature) {
      return signature[0] == 's' ? spin : block;
    }
"""


def test_a_foreign_method_has_a_frame(tmp_path: Path) -> None:
    library = tmp_path / "spin.so"
    c_file = write_script(tmp_path, SPINNING_LIBRARY, "spin.c")
    run_command(["cc", "-shared", "-fPIC", f"-I{ROOT / 'include'}", c_file, "-o", library])
    source = """
        class Host {
          foreign static spin()
          foreign static block()
        }
        for (i in 0...60) {
          Host.spin()
          Host.block()
        }
    """
    stacks = profile(tmp_path, source, f"--native={library}", FAST)
    assert share_under(stacks, "main.(script)", "Host.spin()") > 50
    stacks = profile(tmp_path, source, f"--native={library}", "--profile-mode=wall")
    assert weight_under(stacks, "main.(script)", "Host.block()") > 45_000  # Of 180 ms.


def test_a_call_through_ffi_has_a_frame(tmp_path: Path) -> None:
    source = """
        import "ffi" for Library
        var libc = Library.open("libc.so.6")
        var Nap = libc.function("usleep", "int(int)")
        var Span = libc.function("strcspn", "long(string, string)")
        var Text = "a" * 4e6
        class Job {
          static compute() { Span.call(Text, "bcdefghijklmnopqrstuvwxyz") }
          static block() { Nap.call(2000) }
        }
        for (i in 0...100) {
          Job.compute()
          Job.block()
        }
    """
    cpu, wall = profile(tmp_path, source), profile(tmp_path, source, "--profile-mode=wall")
    in_call = sum(weight for stack, weight in cpu.items() if "Job.compute()" in stack[:-1])
    assert in_call > 0.3 * cpu.total()
    assert weight_under(wall, "Job.block()") > 50_000  # Of 200 ms.


def test_a_slow_statement_at_the_end_of_a_loop_is_not_blamed_on_the_loop(tmp_path: Path) -> None:
    source = """
        var text = "é" * 5000
        var key = 1
        for (i in 0...2e4) {
          key = key * 16807 % 2147483647
          text.count
        }
    """
    assert hottest_line(tmp_path, source) == "text.count"


def test_compiling_has_a_frame(tmp_path: Path) -> None:
    write_script(tmp_path, "var x = 1\n" + "x = x * 0.5 + 1\n" * 100_000, "big.wren")
    assert share_under(profile(tmp_path, 'import "./big"'), "main.(script)", "[compiler]") > 25


def test_a_thread_in_a_long_method_starves_no_other(tmp_path: Path) -> None:
    source = f"""
        import "thread" for Thread
        {WORK}
        var data = List.filled(2e7, 1)
        var done = false
        var searcher = Thread.start("searcher") {{
          while (!done) data.indexOf(2)
        }}
        Work.all(15)
        done = true
        searcher.join()
    """
    stacks = profile(tmp_path, source)
    assert weight_under(stacks, "List.indexOf(_)") > 0.5 * weight_under(stacks, "[thread searcher]")
    main = Stacks({stack: weight for stack, weight in stacks.items() if "Work.all(_)" in stack})
    assert_known_shares(main)


def samplers_of(process_id: int) -> list[int]:
    threads = Path(f"/proc/{process_id}/task").glob("*/comm")
    return [int(each.parent.name) for each in threads if each.read_text() == "sampler\n"]


@pytest.mark.skipif(KERNEL < (6, 12), reason="An older kernel would keep the sampler waiting")
def test_the_sampler_shares_the_core_of_an_ordinary_thread(tmp_path: Path) -> None:
    with start("--profile=p.folded", write_script(tmp_path, ENDLESS), cwd=tmp_path) as process:
        process.wait_for_line("ready")

        def cores_of_samplers() -> list[set[int]]:
            return [os.sched_getaffinity(id) for id in samplers_of(process.pid)]

        def move_script(core: int) -> None:
            os.sched_setaffinity(process.pid, {core})
            wait_until(lambda: cores_of_samplers() == [{core}])

        for core in sorted(os.sched_getaffinity(0))[:2] * 2:
            move_script(core)
        os.sched_setscheduler(process.pid, os.SCHED_BATCH, os.sched_param(0))
        wait_until(lambda: cores_of_samplers() == [os.sched_getaffinity(0)])
        process.send_signal(signal.SIGTERM)
        assert process.finish().returncode == -signal.SIGTERM


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="It takes two cores")
@pytest.mark.parametrize(("jit", "is_apart"), [("on", True), ("on", False), ("off", True)])
def test_samples_of_compiled_code_from_another_core_get_a_notice(
    jit: str, is_apart: bool, tmp_path: Path
) -> None:
    source = f"""
        import "io" for Stderr, Stdin
        Stderr.print("ready")
        Stdin.readLine()
        var x = 0
        for (i in 1..{"1e8" if jit == "on" else "3e7"}) x = (x + i).sqrt
    """
    # The sampler leaves the core of a batch thread alone.
    command = ["chrt", "--batch", "0", NESTBOX, f"--jit={jit}", "--profile=p.folded"]
    with Process([*command, write_script(tmp_path, source)], cwd=tmp_path) as process:
        process.wait_for_line("ready", stream="stderr")
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(process.pid, {cores[0]})
        os.sched_setaffinity(*samplers_of(process.pid), {cores[is_apart]})
        process.send("\n")
        notices = process.finish().stderr
    assert ("samples were taken from another core" in notices) == (is_apart and jit == "on")


def test_the_table_quotes_a_script_that_has_no_file() -> None:
    table = run("--profile", "-e", "var x = 0\nwhile (x < 3e7) x = x + 1").stderr
    assert table.startswith("CPU profile: ")
    assert re.search(r":2 +while \(x < 3e7\) x = x \+ 1\n", table)


def test_the_manual_finds_the_guilty_line(tmp_path: Path) -> None:
    source = (ROOT / "examples/slow_report.wren").read_text()
    line = hottest_line(tmp_path, source.replace("40000", "8000"))
    assert line.startswith("if (!seen.contains(")
    assert line in (ROOT / "docs/profiling.md").read_text()


# Allocations.


def test_allocation_estimates(tmp_path: Path) -> None:
    source = """
        class Small {
          construct new() { _a = 1 }
        }
        class Make {
          static small() { Small.new() }
          static large() { "x" * 9983 }
        }
        for (i in 0...2000) {
          for (j in 0...500) Make.small()
          Make.large()
        }
    """
    stacks = profile(tmp_path, source, flag="--alloc-profile")
    assert weight_under(stacks, "Make.small()", "[new Small]") == pytest.approx(16e6, rel=0.1)
    large = weight_under(stacks, "Make.large()", "String.*(_)", "[new String]")
    assert large == pytest.approx(20e6, rel=0.1)

    # A recording wants far fewer samples, and must not thin out the profile's.
    table = run("--alloc-profile", f"--record={tmp_path / 'r.jfr'}", tmp_path / "main.wren").stderr
    objects = re.search(r"([\d,]+)  Small\n", table)
    assert objects, table
    assert int(objects[1].replace(",", "")) == pytest.approx(1e6, rel=0.1)


# The last batch.


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ('Fiber.abort("no")', 70), ("Process.exit(3)", 3)]
)
def test_a_short_script_leaves_a_profile(tmp_path: Path, ending: str, status: int) -> None:
    script = write_script(tmp_path, f'import "os" for Process\n{WORK}Work.spin(0.05)\n{ending}')
    result = run("--profile=p.folded", script, cwd=tmp_path, status=status)
    assert "nestbox: wrote a profile; open it with: npx speedscope p.folded" in result.stderr
    assert weight_under(read_folded(tmp_path / "p.folded"), "Work.sixty()") > 1000


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_profile(tmp_path: Path, number: int) -> None:
    with start("--profile=p.folded", write_script(tmp_path, ENDLESS), cwd=tmp_path) as process:
        process.wait_for_line("ready")
        process.send_signal(number)
        assert process.finish().returncode == -number
    assert weight_under(read_folded(tmp_path / "p.folded"), "Work.spin(_)") > 1000


def test_a_kill_leaves_the_earlier_rounds(tmp_path: Path) -> None:
    path = tmp_path / "p.folded"
    script = write_script(tmp_path, ENDLESS)
    with start(f"--profile={path}", "--profile-duration=10ms", script) as process:
        wait_until(lambda: path.exists() and read_folded(path).total() > 150_000)
        process.send_signal(signal.SIGKILL)
        process.finish()
    assert weight_under(read_folded(path), "Work.spin(_)") > 1000


def test_a_full_disk_leaves_the_earlier_file(tmp_path: Path) -> None:
    path = tmp_path / "p.folded"
    path.write_text("earlier 1\n")
    script = write_script(tmp_path, WORK + "Work.spin(0.05)")
    no_room = 'trap "" XFSZ; ulimit -f 0; exec "$@"'
    command = ["sh", "-c", no_room, "sh", NESTBOX, f"--profile={path}", script]
    assert f"cannot write {path}: File too large" in run_command(command, status=74).stderr
    assert path.read_text() == "earlier 1\n"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["main.wren", "p.folded"]


def test_a_failed_start_leaves_the_earlier_files(tmp_path: Path) -> None:
    for name in ("p.folded", "r.jfr"):
        (tmp_path / name).write_text("earlier")
    options = ["--profile=p.folded", "--record=r.jfr", "--native=./missing.so"]
    run(*options, "-e", "1", cwd=tmp_path, status=66)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier", "earlier"]


def test_an_unknown_format_is_refused_before_the_script_runs(tmp_path: Path) -> None:
    result = run("--profile=p.txt", "-e", "System.print(1)", cwd=tmp_path, status=64)
    assert result.stdout == ""
    assert "must end in .pb.gz" in result.stderr


# Rounds.


def test_shutdown_ends_a_delay_at_once(tmp_path: Path) -> None:
    script = write_script(tmp_path, WORK + "Work.spin(0.02)")
    assert run("--profile", "--profile-delay=100m", script).stderr == "CPU profile: no samples\n"


def test_nothing_is_sampled_between_rounds(tmp_path: Path) -> None:
    source = f"""
        import "io" for File
        {WORK}
        while (!File.exists("out.folded")) Work.sixty()  // The first round has ended.
        for (i in 0..19) Work.thirty()
    """
    options = ["--profile-duration=200ms", "--profile-period=100m"]
    run("--profile=out.folded", *options, write_script(tmp_path, source), cwd=tmp_path)
    stacks = read_folded(tmp_path / "out.folded")
    assert weight_under(stacks, "Work.sixty()") > weight_under(stacks, "Work.thirty()") == 0


def test_backoff_lengthens_the_waits(tmp_path: Path) -> None:
    options = ["--profile-duration=20ms", "--profile-period=1ms", "--profile-backoff=10"]
    before = time.monotonic()
    table = run("--profile", *options, write_script(tmp_path, WORK + "Work.spin(0.5)")).stderr
    elapsed_ms = 1000 * (time.monotonic() - before)
    count = re.search(r"(\d+) rounds", table)
    assert count, table
    # The second round follows a wait of 1 ms, the third one of 10 ms, and so on.
    assert 2 <= int(count[1]) <= 2 + math.log10(elapsed_ms)


def test_runs_add_up_in_a_prof_file(tmp_path: Path) -> None:
    path = tmp_path / "all.prof"
    for name in ("sixty", "thirty"):
        script = write_script(tmp_path, WORK + f"for (i in 0..19) Work.{name}()")
        run(f"--profile={path}", "--profile-duration=10ms", script)
    counts = read_prof(path)
    assert counts["Work.sixty()"] > 0 and counts["Work.thirty()"] > 0


def test_start_stop_and_start_again(tmp_path: Path) -> None:
    source = f"""
        import "debug" for Debug
        {WORK}
        Debug.startProfile("first.folded")
        System.print(Fiber.new {{ Debug.startProfile("other.folded") }}.try())
        for (i in 0..9) Work.sixty()
        Debug.stopProfile()
        System.print(Fiber.new {{ Debug.stopProfile() }}.try())
        Work.ten()
        Debug.startProfile("second.folded")
        for (i in 0..19) Work.thirty()
    """
    twice, stopped = run(write_script(tmp_path, source), cwd=tmp_path).stdout.splitlines()
    assert "already running" in twice
    assert "o profile is running" in stopped
    for file, method in [("first.folded", "Work.sixty()"), ("second.folded", "Work.thirty()")]:
        stacks = read_folded(tmp_path / file)
        assert [name for name in WORK_SHARES if weight_under(stacks, name)] == [method]


def test_everything_at_once_while_threads_come_and_go(tmp_path: Path) -> None:
    source = """
        import "debug" for Debug
        import "thread" for Thread
        var job = Fn.new {
          var fiber = Fiber.new {
            for (i in 0...2000) Fiber.yield("%(i)" * 20)
          }
          while (!fiber.isDone) fiber.call()
          Fiber.new { 1.missing }.try()
          Thread.sleep(1)
        }
        Thread.daemon("endless") {
          while (true) job.call()
        }
        for (i in 0...40) {
          Debug.startProfile("p.folded")
          var threads = (1..3).map { Thread.start(job) }.toList
          if (i % 8 == 0) System.gc()
          if (i % 2 == 0) threads.each {|thread| thread.join() }
          Debug.stopProfile()
        }
        System.print("done")
    """
    options = ["--profile-mode=wall", "--profile-interval=50us", "--profile-duration=1ms"]
    outputs = ["--alloc-profile=a.folded", "--record=r.jfr"]
    assert run(*options, *outputs, write_script(tmp_path, source), cwd=tmp_path).stdout == "done\n"
    assert weight_under(read_folded(tmp_path / "a.folded"), "[new String]") > 10e6
