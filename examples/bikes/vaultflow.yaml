time_zone: Europe/Brussels

# Each file in environments/ sets this anew.
variables:
  WAREHOUSE: duckdb:///warehouse.duckdb

connections:
  Vault: ${WAREHOUSE}

groups:
  bikes: models/*.yaml

deployments:
  resource-group-update/bikes-test:
    work_pool: test
    parameters:
      group: bikes
      environments: [test]

  resource-group-update/bikes-production:
    work_pool: production
    parameters:
      group: bikes
      environments: [production]
      settings: {fail_if_ddl_needed: true}
    schedules:
      - cron: 30 2 * * *
