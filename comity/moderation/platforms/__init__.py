"""GitHub and GitLab: checking their deliveries, and finding the post in each."""
