"""The HTTP servers: probes and metrics (`probes`), and the watch stream (`stream`).

They run on the operator's event loop, on a standby as on the leader.
"""
