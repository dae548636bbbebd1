{% snapshot dim %}
{{ config(target_schema='dbt', unique_key='customer_id', strategy='check', check_cols='all') }}
SELECT * FROM {{ target.schema }}.customer
{% endsnapshot %}
