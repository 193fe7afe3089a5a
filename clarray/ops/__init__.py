"""Elementwise operations as OpenCL C templates, one table row an operation."""
