"""Exact integer arithmetic: the true result, rounded once, then wrapped or clamped."""
