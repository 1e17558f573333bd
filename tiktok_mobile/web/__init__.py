"""The website in a browser."""
