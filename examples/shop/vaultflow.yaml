# What Hop's files have no place for.

# The catalog is under hop/shop. Hop itself expects the project's folder to have that name.
project_key: shop
time_zone: UTC

feeds:
  products:
    # February's file lists one product twice. The higher price loads, and the other is rejected.
    conflicts: keep_one
    tests:
      - not_null: [product_code, product_name]
      - range: {field: list_price, min: 0}
      - row_count: {min: 1, max_drop: 20%}
  customers:
    tests:
      - unique: [customer_no]
      - accepted_values: {field: segment, values: [Consumer, Business, Wholesale]}
        severity: warn

tables:
  fact_sales:
    # Its source holds every sale, so a load mirrors it.
    write_mode: replace
    tests:
      - sql: SELECT * FROM {{ this }} WHERE amount < 0

deployments:
  resource-group-update/shop:
    schedules:
      - cron: "30 2 * * *"
