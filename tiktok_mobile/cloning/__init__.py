"""Requests that we send in an account's name: a clone, a fetch and an undo. The app signs each one."""
