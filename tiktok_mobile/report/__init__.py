"""An experiment's result for the terminal, as JSON and as a page."""
