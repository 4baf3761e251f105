"""Labelling a pool of rows. A query is c rows in order, and a component is one row's label.

Start reading at `Posterior.update` in posterior.py.
"""
