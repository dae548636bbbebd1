# What Hop's files have no place for.

# The catalog is under hop/shop. Hop itself expects the project's folder to have that name.
project_key: shop
time_zone: UTC

feeds:
  products:
    description: The product range, from a file that is sent each month.
    field_descriptions:
      list_price: The price of one piece in the catalogue.
    # February's file lists one product twice. The higher price loads, and the other is rejected.
    conflicts: keep_one
    tests:
      - not_null: [product_code, product_name]
      - range: {field: list_price, min: 0}
      - row_count: {min: 1, max_drop: 20%}
  customers:
    description: Everyone who has an account with the shop.
    field_descriptions:
      segment: Consumer, Business or Wholesale.
    tests:
      - unique: [customer_no]
      - accepted_values: {field: segment, values: [Consumer, Business, Wholesale]}
        severity: warn

tables:
  hub_customer:
    column_descriptions:
      customer_no: The number on the customer's invoices.
  sales_lines:
    description: Each order line as it stands now.
    column_descriptions:
      order_no: The number of the order.
      line_no: The line's place in its order.
      quantity: How many pieces were ordered.
      amount: The quantity times the price that was paid for one piece.
  dim_customer:
    description: The customers, with a version for each change of name, segment or address.
  fact_sales:
    description: What was sold, to whom and when. The customer is the version of that moment.
    # Its source holds every sale, so a load mirrors it.
    write_mode: replace
    tests:
      - sql: SELECT * FROM {{ this }} WHERE amount < 0

deployments:
  resource-group-update/shop:
    schedules:
      - cron: "30 2 * * *"
