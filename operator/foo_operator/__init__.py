"""Runs Foos as Deployments and rolls out their configuration safely."""
