"""Data, models, training and merging. The only package that imports torch."""
