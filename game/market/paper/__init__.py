"""The market paper's own heuristics."""
