# What Hop's files have no place for.

# The catalog is under hop/shop. Hop itself expects the project's folder to have that name.
project_key: shop
time_zone: UTC

feeds:
  products:
    # February's file lists one product twice. The higher price loads, and the other is rejected.
    conflicts: keep_one

tables:
  fact_sales:
    # Its source holds every sale, so a load mirrors it.
    write_mode: replace

deployments:
  resource-group-update/shop:
    schedules:
      - cron: "30 2 * * *"
