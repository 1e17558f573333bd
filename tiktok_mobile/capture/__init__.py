"""The mitmproxy addon, its process, and where its findings arrive."""
