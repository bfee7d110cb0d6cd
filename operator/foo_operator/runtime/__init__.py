"""Controller machinery that knows nothing of Foos."""
