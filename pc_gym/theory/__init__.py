"""The paper's results as functions."""
