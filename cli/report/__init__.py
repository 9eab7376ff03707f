"""The HTML report of a task."""
