settings: {target: ShopWarehouse}
tables:
  dim_van:
    kind: dimension
    source: SELECT van_no, colour, valid_from, valid_to FROM {{ changed('van_history') }}
    write_mode: replace
    natural_keys: van_no
    attributes: {colour: version}
    effective_field: valid_from
    end_field: valid_to
