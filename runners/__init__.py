"""One BentoML service for each runner, to deploy and scale apart from the gateway."""
