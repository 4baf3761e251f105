"""Trees as users see them, with their names and drawings. Nothing here is compiled."""
