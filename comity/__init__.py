"""Comity: tone, incivility, toxicity and bot detection for developer platforms."""
