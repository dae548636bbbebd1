tables:
  hub_rider: {kind: hub, keys: rider_id, feeds: riders}
  sat_rider: {kind: satellite, parent: hub_rider, feed: riders}

  hub_station: {kind: hub, keys: station_code, feeds: stations}
  sat_station: {kind: satellite, parent: hub_station, feed: stations}

  hub_trip: {kind: hub, keys: trip_id, feeds: trips}
  sat_trip: {kind: satellite, parent: hub_trip, feed: trips}

  # A second role of hub_station.
  hub_destination: {kind: linked, target: hub_station}

  lnk_route:
    kind: link
    hubs: [hub_trip, hub_station, hub_destination]
    feeds:
      feed: trips
      keys:
        hub_station: {station_code: from_station_code}
        hub_destination: {station_code: to_station_code}
