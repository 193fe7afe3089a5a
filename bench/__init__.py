"""Times clarray beside NumPy and each installed peer. Run `python -m bench --help`."""
