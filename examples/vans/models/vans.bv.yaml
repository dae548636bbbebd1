settings: {target: ShopWarehouse}
vault: vans.dv.yaml
tables:
  van_history: {kind: scd2, inputs: sat_van, business_keys: stored, incremental: true}
  van_bases: {kind: bridge, tables: lnk_base}
