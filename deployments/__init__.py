"""A project's deployments and schedules."""
