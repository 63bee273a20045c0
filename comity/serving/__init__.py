"""The service below its protocols: settings, limits, queues, runners and the gateway."""
