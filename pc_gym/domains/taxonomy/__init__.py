"""Taxonomies: rooted trees on named items. A query is a few items, and a component three of them.

A *clade* is the set of items under a node. Items *meet* at the smallest clade that holds them.
The answer ab|c says that a and b meet in a clade without c, and *unresolved* says that no two of
the three do. Start reading at `TreeBelief` in belief.py.
"""
