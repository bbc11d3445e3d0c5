// Every setting, in the order of `cprof run --help`. Whoever includes this defines
//
//     SETTING(variable, kind, option, letter, value, summary, section, manual)
//
// `kind` is one of table.h's. The next four are the option of `cprof run`, as in struct option;
// --help adds the choices to the summary, and the shell's completion reads them there. `section`
// and `manual` are for cprof-env(7), where `this` is bold and a number's range is added.

SETTING("CPROF_OUTPUT", TEXT,
        "output", 'o', "FILE", "write to FILE; - is standard output",
        Output, "The trace; by default `trace.bin`, or `trace.%r.bin` in a job of several ranks, "
        "or `trace.%a.bin` in a job array. `%p` is the pid, `%t` the seconds since 1970, `%h` the "
        "host, `%r` the rank, `%a` the job array and task, and `%%` a percent sign. `-`, "
        "`/dev/fd/N` or a FIFO gets a stream, which is sent in batches.")
SETTING(NULL, CHOICE(NULL, 0, "gzip", "zstd"), // `cprof run` compresses, not the runtime
        "compress", 0, "PROGRAM", "compress it, as .gz and .zst imply", None, "")
SETTING("CPROF_NO_CACHE", SWITCH(&settings.cache.is_off),
        "no-cache", 0, NULL, "keep no copy of the binaries that run",
        Output, "Keep no copy of the binaries that `cprof run` runs. A rebuild then costs a trace "
        "its names.")
SETTING("CPROF_CACHE_MB", NUMBER(&settings.cache.mb, BYTES, 1048576, CACHE_USUAL_MB),
        NULL, 0, NULL, NULL,
        Output, "The most that those copies may take, in `$XDG_CACHE_HOME/cprof` or "
        "`~/.cache/cprof`.")

SETTING("CPROF_TIME",
        CHOICE(&settings.timing, TRACE_TIMING_CYCLES, "cycles", "samples", "none", "light"),
        "time", 0, "HOW", "where times come from",
        Timing, "Read a clock in every hook, for CPU time and waiting (the default); sample CPU "
        "time; only count calls; or count pairs of caller and callee, and unwind samples.")
SETTING(NULL, SWITCH(NULL),
        "light", 0, NULL, "count calls and sample stacks: --time light", None, "")
SETTING("CPROF_HZ", NUMBER(&settings.sample_hz, RATE, 50000, 4000),
        "hz", 0, "N", "take N samples a second",
        Timing, "Samples a second for each thread; `cprof run --light` takes 2000 unless this "
        "is set.")
SETTING("CPROF_EVENT", TEXT,
        "event", 0, "A,B", "sample on events, such as page-faults,context-switches",
        Timing, "Sample on a list of events: `cpu-clock`, `page-faults`, `minor-faults`, "
        "`major-faults`, `context-switches`, `cpu-migrations`, and the hardware's `cycles`, "
        "`instructions`, `cache-references`, `cache-misses`, `branches` and `branch-misses`.")
SETTING("CPROF_CLOCK", CHOICE(&settings.clock, CLOCK_WISH_AUTO, "auto", "counter", "monotonic"),
        "clock", 0, "CLOCK", "what times calls",
        Timing, "The processor's counter, or `clock_gettime`(2). The default takes the counter "
        "where it can be trusted.")

SETTING("CPROF_INCLUDE", PATTERNS(&settings.include),
        "include", 0, "GLOBS", "record only these functions; repeatable",
        Cost, "Record only the functions whose symbol, scoped name or module matches one of these "
        "globs, which commas separate.")
SETTING("CPROF_EXCLUDE", PATTERNS(&settings.exclude),
        "exclude", 0, "GLOBS", "leave these functions out; repeatable",
        Cost, "Leave out those that match.")
SETTING("CPROF_DEPTH", NUMBER(&settings.depth, COUNT, 1000000, 0),
        "depth", 0, "N", "leave out calls that are nested deeper than N",
        Cost, "Leave out calls deeper than N levels.")
SETTING("CPROF_THROTTLE", SWITCH(&settings.throttle),
        "throttle", 0, NULL, "stop recording tiny functions that are hot",
        Cost, "Stop recording tiny, hot functions. Their figures become lower bounds.")
SETTING("CPROF_RECORDS", NUMBER(&settings.record_budget, COUNT, 1000000000, 4000000),
        "records", 0, "N", "shorten call paths past N records",
        Output, "The process's budget of records, one for each call path and site. Past it, "
        "counts stay exact and new paths are shortened.")

SETTING("CPROF_PAUSED", SWITCH(&settings.paused),
        "paused", 0, NULL, "record nothing until it is resumed",
        Control, "Record nothing until the program, or `cprof ctl`, resumes it.")
SETTING("CPROF_SNAPSHOT_EVERY", DURATION(&settings.snapshot_interval_ns, 10000000, UINT64_MAX,
                                         "a time of at least 10ms, such as 5s"),
        "snapshot-every", 0, "TIME", "take a snapshot every TIME, as in 5s",
        Control, "Take a snapshot at this interval, as in `5s`; not with `CPROF_TIME=none`.")

SETTING("CPROF_TIMELINE", SWITCH(&settings.timeline.wanted),
        "timeline", 0, NULL, "record every entry and exit, in order",
        Timeline, "Record every entry and exit in order.")
SETTING("CPROF_TIMELINE_MIN", DURATION(&settings.timeline.least_ns, 0, 86400000000000,
                                       "a duration of up to 24h, such as 10us, 1.5ms or 5s"),
        "timeline-min", 0, "TIME", "the same, for calls that last TIME",
        Timeline, "Keep only the calls that take this long, as in `10us`; the units are ns, us, "
        "ms, s, m and h.")
SETTING("CPROF_TIMELINE_DEPTH", NUMBER(&settings.timeline.depth, COUNT, 1000000, UINT32_MAX),
        "timeline-depth", 0, "N", "the same, down to a depth of N",
        Timeline, "Keep only the outermost N levels.")
SETTING("CPROF_TIMELINE_RING",
        NUMBER(&settings.timeline.ring_mb, BYTES, 65536, 0),
        "timeline-ring", 0, "MB", "the same, keeping the last MB megabytes",
        Timeline, "Keep only the last MB megabytes.")

SETTING("CPROF_WATCH", PATTERNS(&settings.watch),
        "watch", 0, "GLOBS", "time each call of these, and keep its values; repeatable",
        Timeline, "Time each call of the functions whose symbol or name, with or without its "
        "scopes, matches one of these globs, in light mode too. "
        "Under `cprof run --watch`, keep arguments and results.")

SETTING("CPROF_WANTS_HEAP", FLAG(&settings.wanted_wrappers, TRACE_WANTS_HEAP),
        "heap", 0, NULL, "record allocations, and look for leaks",
        Heap, "Set by `cprof run --heap`, so that a process which the wrappers did not reach says "
        "so in its trace. A privileged program reads this too.")
SETTING("CPROF_NO_LEAK_SCAN", SWITCH(&settings.skips_leak_scan),
        "no-leak-scan", 0, NULL, "with --heap, do not look for leaks",
        Heap, "Skip the scan at exit that tells lost blocks from reachable ones.")
SETTING("CPROF_WANTS_LOCKS", FLAG(&settings.wanted_wrappers, TRACE_WANTS_LOCKS),
        "locks", 0, NULL, "record waits for locks, and C++ throws",
        Heap, "As `CPROF_WANTS_HEAP`, for `cprof run --locks`.")

SETTING("CPROF_RUN", TEXT, NULL, 0, NULL, NULL,
        Output, "Set by the runtime, to tell the program's children which run they belong to.")
SETTING("CPROF_CACHE", TEXT, NULL, 0, NULL, NULL,
        Output, "Set by `cprof run`, to tell programs where to keep copies of their binaries.")
SETTING("CPROF_DESCRIBER", TEXT, NULL, 0, NULL, NULL,
        Timeline, "Set by `cprof run --watch`, to tell programs where to ask for the types of "
        "arguments.")
SETTING("CPROF_SAMPLER", TEXT, NULL, 0, NULL, NULL,
        Timing, "Set by `cprof run`, to tell programs that it samples them from outside, or that they must.")
