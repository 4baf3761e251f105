"""The true error of a tree: counted where that is cheap, and otherwise sampled."""
