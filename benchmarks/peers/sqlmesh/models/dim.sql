MODEL (
  name sqlmesh_out.dim,
  kind SCD_TYPE_2_BY_COLUMN (unique_key customer_id, columns *)
);

SELECT customer_id::TEXT, name::TEXT, segment::TEXT, born::INT, street::TEXT, city::TEXT, zip::INT,
       email::TEXT, phone::TEXT, credit::INT, rating::TEXT
FROM @{source}.customer
