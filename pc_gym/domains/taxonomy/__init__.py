"""Taxonomies: H is all rooted trees on the items, and a component is a triplet of a query."""
