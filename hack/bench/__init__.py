"""`make bench`: the operator beside two baselines. docs/performance.md gives the method."""
