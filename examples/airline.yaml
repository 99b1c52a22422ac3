# The airline tools of tau-bench (Sierra, MIT licence), with each rule of its
# agent policy that the agent's own reads can decide. docs/measurements.md has the
# results, and the rules that only the conversation can decide.
#
# The benchmark's times have no zone. They are all read as UTC.
version: 1
name: airline
mode: receipts
runs: named
handle_ttl: 2h
tools:
  calculate: {}
  think: {}
  list_all_airports: {}
  transfer_to_human_agents: {}

  get_user_details:
    failed_if: &declined text.startsWith("Error")
    reads: {record: user, id: args.user_id}
  get_reservation_details:
    failed_if: *declined
    reads:
      - &shown {record: reservation, id: result.reservation_id}
      # A flight is a number on a date, whatever its seats and prices: it has one version.
      # One on a reservation can be booked again without a search.
      - {record: flight, each: result.flights, id: item.flight_number + " " + item.date, version: 1}
  search_direct_flight:
    failed_if: *declined
    reads: {record: flight, each: result, id: item.flight_number + " " + args.date, version: 1}
  search_onestop_flight:
    failed_if: *declined
    reads: {record: flight, each: result.flatten(), id: item.flight_number + " " + item.date, version: 1}

  book_reservation:
    failed_if: *declined
    stopped_if: *declined
    writes: []
    needs:
      - {record: user, id: args.user_id}
      - record: flight
        id: args.flights.map(f, f.flight_number + " " + f.date)
    reads: *shown
    require:
      - rule: size(args.passengers) >= 1 && size(args.passengers) <= 5
        else: A reservation is for one to five passengers.
      - rule: args.passengers.all(p, p.first_name != "" && p.last_name != "" && p.dob != "")
        else: Every passenger needs a first name, a last name and a date of birth.
      - &bookable
        rule: flight.all(f, f.?status.orValue("available") == "available")
        else: Only an available flight can be booked.
      - rule: args.payment_methods.all(p, p.payment_id in user.payment_methods)
        else: Every payment method must be on the user's profile.
      - rule: >-
          cel.bind(kinds, args.payment_methods.map(p, user.payment_methods[p.payment_id].source),
            size(kinds.filter(k, k == "certificate")) <= 1
            && size(kinds.filter(k, k == "credit_card")) <= 1
            && size(kinds.filter(k, k == "gift_card")) <= 3)
        else: A booking takes at most one certificate, one credit card and three gift cards.
      - rule: >-
          args.nonfree_baggages == math.greatest(0, args.total_baggages - size(args.passengers) * math.least(3,
            {"basic_economy": 0, "economy": 1, "business": 2}[args.cabin] + {"regular": 0, "silver": 1, "gold": 2}[user.membership]))
        else: The bags to pay for are those past the free allowance of this cabin and membership.

  update_reservation_flights:
    <<: &change
      failed_if: *declined
      stopped_if: *declined
      writes: {record: reservation, id: args.reservation_id}
      reads: *shown
    # The tool charges for the new cabin, but its answer still shows the old one.
    reads: {<<: *shown, amend: {cabin: args.cabin, changed: true}}
    fields: [reservation_id, cabin, flights, payment_id]
    needs:
      # A method that has paid for this trip is known to be the user's.
      - record: user
        id: reservation.user_id
        when: '!reservation.payment_history.exists(p, p.payment_id == args.payment_id)'
      # The segments that are kept need no search.
      - record: flight
        id: >-
          args.flights.filter(f, !reservation.flights.exists(old, old.flight_number == f.flight_number && old.date == f.date))
            .map(f, f.flight_number + " " + f.date)
    require:
      - &open
        rule: reservation.?status.orValue("") != "cancelled"
        else: The reservation is already cancelled.
      - rule: reservation.cabin != "basic_economy" || size(flight) == 0 && size(args.flights) == size(reservation.flights)
        else: Basic economy may change its cabin, but not its flights.
      - *bookable
      - rule: >-
          cel.bind(legs, args.flights.map(f, (reservation.flights + flight).filter(known, known.flight_number == f.flight_number)[0]),
            legs[0].origin == reservation.origin
            && (reservation.flight_type == "round_trip"
              ? legs.exists(leg, leg.destination == reservation.destination) && legs[size(legs) - 1].destination == reservation.origin
              : legs[size(legs) - 1].destination == reservation.destination))
        else: A change must keep the origin, the destination and the type of trip.
      - &own
        rule: user == null || args.payment_id in user.payment_methods
        else: The payment method must be on the user's profile.
      - rule: args.payment_id.startsWith("credit_card") || args.payment_id.startsWith("gift_card")
        else: A change of flights is paid by credit card or gift card.

  update_reservation_baggages:
    <<: *change
    fields: [reservation_id, total_baggages, nonfree_baggages, payment_id]
    # The profile matters unless the bags are free for any member.
    needs:
      record: user
      id: reservation.user_id
      when: >-
        args.nonfree_baggages > 0
        || args.total_baggages > size(reservation.passengers) * {"basic_economy": 0, "economy": 1, "business": 2}[reservation.cabin]
    require:
      - *open
      - rule: args.total_baggages >= reservation.total_baggages
        else: Bags can be added, but not removed.
      - *own
      - rule: >-
          user == null || args.nonfree_baggages == math.greatest(0, args.total_baggages - size(reservation.passengers) * math.least(3,
            {"basic_economy": 0, "economy": 1, "business": 2}[reservation.cabin] + {"regular": 0, "silver": 1, "gold": 2}[user.membership]))
        else: The bags to pay for are those past the free allowance of this cabin and membership.

  update_reservation_passengers:
    <<: *change
    fields: [reservation_id, passengers]
    require:
      - *open
      - rule: size(args.passengers) == size(reservation.passengers)
        else: The number of passengers cannot change.

  cancel_reservation:
    <<: *change
    require:
      - *open
      - rule: reservation.flights.all(f, timestamp(f.date + "T23:59:59Z") >= now)
        else: A trip that is partly flown cannot be cancelled. Transfer the user to a person.
      - rule: >-
          reservation.cabin == "business" || reservation.insurance == "yes"
          || now - timestamp(reservation.created_at + "Z") <= duration("24h")
        else: After 24 hours, economy and basic economy can be cancelled only with insurance.

  # The call names no reservation, so one that the agent has read must justify it.
  send_certificate:
    failed_if: *declined
    stopped_if: *declined
    writes: []
    needs:
      - {record: user, id: args.user_id}
      - {record: reservation, as: trips, id: user.reservations, some: true}
    require:
      - rule: user.membership != "regular" || trips.exists(t, t.insurance == "yes" || t.cabin == "business")
        else: A regular member in economy without insurance gets no certificate.
      - rule: >-
          trips.exists(t, (user.membership != "regular" || t.insurance == "yes" || t.cabin == "business")
            && (args.amount == 100 * size(t.passengers)
              || args.amount == 50 * size(t.passengers) && (has(t.changed) || t.?status.orValue("") == "cancelled")))
        else: A certificate is $100 a passenger for a cancelled flight, or $50 for a delayed one once the trip is changed or cancelled.
