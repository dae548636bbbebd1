"""Each suite has `run(bench)`, which checks its rows and records its timings."""
