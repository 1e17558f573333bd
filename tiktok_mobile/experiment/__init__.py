"""Designs, policies and the runner, which sees only viewers, a classifier and the store."""
