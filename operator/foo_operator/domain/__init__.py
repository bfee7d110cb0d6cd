"""What should happen to a Foo. Pure: no I/O and no clock."""
