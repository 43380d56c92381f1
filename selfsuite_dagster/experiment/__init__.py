"""The experiment file, arm presets and the task split."""
