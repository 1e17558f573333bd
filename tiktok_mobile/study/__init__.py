"""Opens a study and wires the parts together. Only this package knows whether the sandbox is on the other side."""
