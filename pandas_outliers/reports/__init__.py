"""Verbs that describe a detection as a table."""
