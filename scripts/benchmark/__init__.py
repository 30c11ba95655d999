"""The parts of scripts/bench. docs/performance.md has the method."""
