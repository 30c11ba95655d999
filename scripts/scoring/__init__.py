"""The parts of scripts/accuracy. docs/evaluation.md has the method."""
