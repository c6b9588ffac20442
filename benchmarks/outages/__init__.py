"""Whether logsim blames the right service when real programs are broken in turn. See docs/benchmarks.md."""
