"""Bytes to records and back. No I/O."""
