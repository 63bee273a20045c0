"""Fine-tuning the multi-head encoders that Comity serves."""
