"""Speed and memory, measured against baselines in the same run: ``python -m benchmarks.NAME``."""
