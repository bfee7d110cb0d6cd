"""Tools for developing the operator. Nothing here ships in the package."""
