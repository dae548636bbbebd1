"""A project's deployments and schedules, and a local server to run them on."""

# Prefect reads these when it is imported.
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
