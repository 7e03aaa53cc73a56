"""What only the traced program's own interpreter can do. The tracer loads these files."""
