bench:
  target: "{{ env_var('BENCH_ENGINE') }}"
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('BENCH_DATABASE') }}"
      threads: 2
    postgresql:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('BENCH_PORT') | as_number }}"
      user: tester
      password: ""
      dbname: "{{ env_var('BENCH_DATABASE') }}"
      schema: public
      threads: 2
