"""Any finite class, given as its answers: the setting of the main theorem."""
