"""From an expression to plain data that says how to compute it. Nothing here depends on the executor."""
