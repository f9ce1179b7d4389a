"""`measure` runs the benchmarks and stores their results; `publish` puts those into the docs."""
