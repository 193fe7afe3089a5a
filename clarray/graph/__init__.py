"""Deferred values: nodes, the rules for writes, and what is fused or stored."""
