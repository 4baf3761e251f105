"""Times this project and its peers in turn. Start it with `scripts/benchmarks/run`."""
