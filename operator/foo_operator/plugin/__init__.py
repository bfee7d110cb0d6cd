"""The `kubectl foo` plugin."""
