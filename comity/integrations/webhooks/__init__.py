"""Deliveries from GitHub and GitLab: checked, scored, and passed on as verdicts."""
