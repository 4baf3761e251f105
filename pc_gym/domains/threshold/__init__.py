"""Thresholds on [0, 1]: h_v(x) = 1 if x > v, else 0. A query is c points."""
