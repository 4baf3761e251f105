"""Building a taxonomy with a person as the expert."""
