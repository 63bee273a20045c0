"""`comity loadtest`. Only `swarm` and `senders` import Locust, in a process of their own."""
