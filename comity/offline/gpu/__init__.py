"""What `comity gpu-check` measures."""
