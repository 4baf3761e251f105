"""The committee: a sample of the trees that could be the target, and its uses."""
