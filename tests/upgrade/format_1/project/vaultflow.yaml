project_key: library
connections:
  Vault: duckdb:///Vault.duckdb
groups:
  library:
    models: models/*
    catalog: local-catalog
metrics_profiles:
  ops: {}
