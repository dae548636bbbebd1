settings: {target: ShopWarehouse}
tables:
  hub_van: {kind: hub, keys: van_no, feeds: vans}
  sat_van: {kind: satellite, parent: hub_van, feed: vans, attributes: colour, status: sts_van}

  hub_depot: {kind: hub, keys: depot, feeds: vans}
  lnk_base: {kind: link, hubs: [hub_van, hub_depot], feeds: vans}
  eff_base: {kind: effectivity, link: lnk_base, driving: hub_van, feed: vans}
