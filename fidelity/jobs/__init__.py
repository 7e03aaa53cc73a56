"""Rebuilds of the jobs that others measured on real GPUs. Each returns the published quantity."""
