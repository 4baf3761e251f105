"""What the items' features say about the tree."""
