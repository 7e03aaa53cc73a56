"""Sets the simulated GPU beside figures from real ones. See docs/fidelity.md."""
