"""Methods compared side by side, and the saved comparisons of the two papers."""
