"""The engine. A method is an `expression`, `planning` checks it and makes a plan, and an `executor` runs that."""
