"""The triplets that replies reveal, and how a tree is made to agree with them."""
