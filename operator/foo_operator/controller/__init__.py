"""Observes, asks the domain what to do, and writes."""
