#include "runtime/kernel/options.h"

#define AT(member) offsetof(Options, member)
#define FLAG(area, name, member, help) \
  { area, name, OPTION_FLAG, AT(member), NULL, NULL, 0, 0, help }
#define PATH(area, name, kind, member, value, help) \
  { area, name, kind, AT(member), value, NULL, 0, 0, help }

// clang-format off
const OptionSpec OPTION_TABLE[] = {
    PATH("Profile", "profile", OPTION_OPTIONAL_FILE, profile, "FILE",
         "Sample where time goes, to a .pb.gz, .folded or .prof file, or else to a table on standard error."),
    {"Profile", "profile-mode", OPTION_MODE, AT(profiles_wall_time), "cpu|wall", "cpu", 0, 0,
     "Weigh samples by each thread's CPU time, or include waiting."},
    {"Profile", "profile-interval", OPTION_TIME, AT(profile_interval_ns), "TIME", "1ms", 1e4, 1e18,
     "Time between samples."},
    {"Profile", "profile-duration", OPTION_TIME, AT(profile_duration_ns), "TIME", "20s", 1e6, 1e18,
     "Length of a round of sampling; the file is written after each."},
    {"Profile", "profile-period", OPTION_TIME, AT(profile_period_ns), "TIME", "0", 0, 1e18,
     "Wait between rounds."},
    {"Profile", "profile-backoff", OPTION_FACTOR, AT(profile_backoff), "FACTOR", "1", 1, 10,
     "Multiply that wait by this after each round."},
    {"Profile", "profile-delay", OPTION_TIME, AT(profile_delay_ns), "TIME", "0", 0, 1e18,
     "Wait before the first round."},
    PATH("Profile", "alloc-profile", OPTION_OPTIONAL_FILE, alloc_profile, "FILE",
         "Sample allocations, to a .pb.gz or .folded file, or else to a table on standard error."),
    PATH("Profile", "coverage", OPTION_OPTIONAL_FILE, coverage, "FILE.info",
         "Add the lines and methods that ran to an LCOV file, or else show a table on standard error."),

    PATH("Heap", "heap-dump", OPTION_FILE, heap_dump, "FILE",
         "Dump the heap to a .hprof or .hprof.gz file when the script ends."),
    {"Heap", "heap-dump-at", OPTION_CHOICE, AT(heap_dump_at), "end|peak", "end", 0, 0,
     "Have that file show the heap at the end, or when it was largest."},
    {"Heap", "heap-origins", OPTION_CHOICE, AT(heap_origins), "on|off", NULL, 0, 0,
     "Tell where live objects were made; by default, whenever allocations are sampled."},
    PATH("Heap", "heap-dump-on-oom", OPTION_FILE, heap_dump_on_oom, "FILE",
         "Dump the heap the first time that memory runs out."),
    FLAG("Heap", "heap-dump-snapshot", heap_dump_snapshot,
         "Write dumps from a forked copy, so that threads pause only for the fork."),
    {"Heap", "max-heap", OPTION_SIZE, AT(max_heap_bytes), "SIZE", NULL, 0x1p20, 0x1p47,
     "Raise \"Out of memory.\" past this size; by default, three quarters of memory."},

    {"GC", "gc", OPTION_CHOICE, AT(gc), "boehm|concurrent", NULL, 0, 0,
     "Choose the collector; concurrent has short pauses, and is a host's default."},
    {"GC", "gc-threads", OPTION_OPTIONAL_COUNT, AT(gc_threads), "N", NULL, 0, 64,
     "Workers for the concurrent collector; by default none in a host, else one per four cores."},
    PATH("GC", "gc-log", OPTION_OPTIONAL_FILE, gc_log, "FILE",
         "Log each collection's phases and a summary, to a file or else to standard error."),
    FLAG("GC", "gc-stress", gc_stress, "Collect very often, and check the heap each time."),

    {"Compiler", "jit", OPTION_CHOICE, AT(jit), "on|off|always", "on", 0, 0,
     "Compile hot code to machine code, or none, or all code the first time that it runs."},
    PATH("Compiler", "jit-log", OPTION_OPTIONAL_FILE, jit_log, "FILE",
         "Log what is compiled and where compiled code is left, to a file or else to standard error."),
    PATH("Compiler", "machine-code", OPTION_OPTIONAL_FILE, machine_code, "FILE",
         "Show machine code under its source and bytecode, in a file or else on standard error."),
    FLAG("Compiler", "perf-map", perf_map, "Name compiled code for Linux's perf, in /tmp/perf-PID.map."),
    PATH("Compiler", "jit-profile", OPTION_FILE, jit_profile, "FILE",
         "Compile at once what was hot in earlier runs, and add what is hot in this one."),

    PATH("Timeline", "trace", OPTION_FILE, trace, "FILE.json",
         "Write spans and counters as Trace Event JSON."),
    FLAG("Timeline", "trace-methods", trace_methods, "Add every call and return to the trace."),
    PATH("Timeline", "record", OPTION_FILE, record, "FILE.jfr", "Write a flight recording."),
    FLAG("Timeline", "record-processes", record_processes,
         "Add the command line of every process on the machine to the recording."),
    PATH("Timeline", "report", OPTION_FILE, report, "FILE.html",
         "Write one page on where the time and the memory went."),

    PATH("Native", "native", OPTION_LIBRARY, native_libraries, "LIB",
         "Load a shared library of foreign methods; may be repeated."),
    {"Native", "check-refs", OPTION_OPTIONAL_WORD, AT(check_refs), "warn", NULL, 0, 0,
     "Check every API call, and list leaked references at shutdown; with warn, report a misuse once and go on."},
    {"Native", "max-global-refs", OPTION_COUNT, AT(max_global_refs), "N", "16M", 1, 0x1p28,
     "Size limit of each global reference table."},

    {"Limits", "max-depth", OPTION_COUNT, AT(max_depth), "N", "2000000", 16, 1e9,
     "Raise \"Stack overflow.\" past this many nested calls."},
    {"Limits", "timeout", OPTION_TIME, AT(timeout_ns), "TIME", NULL, 1e3, 1e18,
     "Stop the script after this long, with status 70."},
    FLAG("Limits", "no-attach", no_attach, "Refuse jcmd and nestbox ctl."),

    FLAG("Hosts", "attach", attach, "Accept jcmd and nestbox ctl, as the command line does unasked."),
    FLAG("Hosts", "signals", signals,
         "Catch SIGINT, SIGTERM, SIGQUIT, SIGUSR1 and faults, as the command line does unasked."),

    FLAG("Debug", "debug", debug, "Stop before the first line, and take the debugger's commands."),
    FLAG("Debug", "debug-wait", debug_wait,
         "Run no script until a debugger has attached; implies --attach."),

    FLAG("Teaching", "tokens", tokens, "Show each module's tokens."),
    FLAG("Teaching", "ast", ast, "Show each module's syntax tree, with what its names refer to."),
    FLAG("Teaching", "bytecode", bytecode, "Show each module's bytecode under its source."),
    FLAG("Teaching", "step", step,
         "Show each instruction as it runs; on a terminal, step through them."),
    FLAG("Teaching", "step-builtins", step_builtins,
         "As --step, but also through the Wren code of the built-in modules."),
    {0},
};
// clang-format on
