"""Plays agents on the same episodes, and keeps and summarises the results."""
