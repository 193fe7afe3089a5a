"""Random programs, run in NumPy and on the device. See `python -m tests.fuzz --help`."""
