"""Chooses the sampler: perf events, or the CPU timer that stands in for them."""
WITHOUT_PERF = ["strace", "-f", "--seccomp-bpf", "-o", "/dev/null", "-e", "trace=perf_event_open",
                "-e", "inject=perf_event_open:error=EACCES"]
