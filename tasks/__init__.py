"""The steps of an update as Prefect tasks."""
