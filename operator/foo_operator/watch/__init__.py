"""Keeps the cache a copy of the cluster. It knows no kind by name.

    API server ──▶ middleware ──▶ kopf ──▶ handlers
                       │                      │
                     pages                  events
                       └────▶ reflector ◀─────┘
                                  │
                          one Store for each kind

To watch another kind, hand the `Informer` a `Watch` for it and a `Store`. Start reading at
`informer`.
"""
