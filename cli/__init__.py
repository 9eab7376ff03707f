"""The commands. Presentation only."""
