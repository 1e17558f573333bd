"""Metrics, inference, power and integrity. No I/O."""
