"""A task: its scenario, its plan, its directory and its life on the chain."""
