"""The steps of an update, and the other actions, as Prefect tasks."""
