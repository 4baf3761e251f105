"""Users' own kinds of structure, written in plain NumPy as a `pc_gym.Domain`."""
