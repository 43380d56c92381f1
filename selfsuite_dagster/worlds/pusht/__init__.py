"""PushT: push a T-shaped block onto a goal, on gym-pusht."""
