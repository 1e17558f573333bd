"""SDK tools, emulators, one adb gateway and the app's screens."""
