"""Config, presets and rules."""
