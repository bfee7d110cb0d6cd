"""Talking to the Kubernetes API, for the operator and the plugin alike.

A request goes down through `client` (verbs and JSON), `http` (retries) and `sessions` (connections,
with `credentials`). `multiwatch` builds the watch of several kinds on the same `http`.
"""
