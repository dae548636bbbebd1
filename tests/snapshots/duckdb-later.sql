-- hub hub_customer, declared at shop/models/shop.hdv:7
BEGIN;

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "customer_hk"
    IS DISTINCT FROM MD5(CASE
      WHEN STRLEN("customer_no") = LENGTH("customer_no") AND ASCII("customer_no") > 32
        AND ASCII(RIGHT("customer_no", 1)) > 32
        THEN UPPER("customer_no")
      WHEN "customer_no" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key("customer_no")), '')
      ELSE '^^'
    END) AS _vf_has_other_hash
  FROM "main"."hub_customer"
  WHERE "customer_hk" NOT IN ('00000000000000000000000000000000') AND "customer_no" IS NOT NULL
    AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT '00000000000000000000000000000000' AS "customer_hk", 'UNKNOWN' AS "customer_no",
  'UNKNOWN' AS "record_source", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."hub_customer" AS t
  WHERE t."customer_hk" = '00000000000000000000000000000000'
);

-- Hash the rows of feed 'customers' whose business keys are not stored
CREATE TEMPORARY TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT p."customer_no" AS _vf_key_1 FROM "main"."hub_customer" AS p
  WHERE p."customer_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."customer_no",
  MD5(CASE
    WHEN STRLEN(f."customer_no") = LENGTH(f."customer_no") AND ASCII(f."customer_no") > 32
      AND ASCII(RIGHT(f."customer_no", 1)) > 32
      THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."customer_no")), '')
  END) AS _vf_hash
FROM "main"."feed_customers" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."customer_no" = k._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", 'NULL key' AS _vf_reason FROM "_vf_new_1" AS f WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('customer_no', r."customer_no") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'hub_customer' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'hub_customer' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT f._vf_hash AS "customer_hk", f."customer_no", 'shop.customers' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1" AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(SELECT 1 FROM "main"."hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
  AND NOT EXISTS(
    SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
  );

-- Add to hub_customer the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."customer_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "main"."hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
    )
)
SELECT f._vf_hash AS "customer_hk", f."customer_no", 'shop.customers' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "ranked" AS f
WHERE _vf_place = 1;

-- Hash the rows of feed 'addresses' whose business keys are not stored
CREATE TEMPORARY TABLE "_vf_new_2" AS
WITH "known_keys" AS (
  SELECT p."customer_no" AS _vf_key_1 FROM "main"."hub_customer" AS p
  WHERE p."customer_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."customer_no",
  MD5(CASE
    WHEN STRLEN(f."customer_no") = LENGTH(f."customer_no") AND ASCII(f."customer_no") > 32
      AND ASCII(RIGHT(f."customer_no", 1)) > 32
      THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."customer_no")), '')
  END) AS _vf_hash
FROM "main"."feed_addresses" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."customer_no" = k._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_2 has rows)
CREATE TEMPORARY TABLE "_vf_new_2_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", 'NULL key' AS _vf_reason FROM "_vf_new_2" AS f WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('customer_no', r."customer_no") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_2_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'hub_customer' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_2_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'hub_customer' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_2 has rows)
CREATE TEMPORARY TABLE "_vf_new_2_duplicated_hash" AS
WITH "compared" AS (
  SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_new_2" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT f._vf_hash AS "customer_hk", f."customer_no", 'shop.addresses' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_2" AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(SELECT 1 FROM "main"."hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
  AND NOT EXISTS(
    SELECT 1 FROM "_vf_new_2_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
  );

-- Add to hub_customer the first row of each other new key (only if _vf_new_2_duplicated_hash has
-- rows)
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."customer_no") AS _vf_place
  FROM "_vf_new_2" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "main"."hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
    AND EXISTS(
      SELECT 1 FROM "_vf_new_2_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
    )
)
SELECT f._vf_hash AS "customer_hk", f."customer_no", 'shop.addresses' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "ranked" AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT (SELECT COUNT(*) FROM "main"."feed_customers" AS f)
  + (SELECT COUNT(*) FROM "main"."feed_addresses" AS f);
COMMIT;

-- hub hub_order, declared at shop/models/shop.hdv:33
BEGIN;

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "order_hk"
    IS DISTINCT FROM MD5(CASE
      WHEN STRLEN("order_no") = LENGTH("order_no") AND ASCII("order_no") > 32
        AND ASCII(RIGHT("order_no", 1)) > 32
        THEN UPPER("order_no")
      WHEN "order_no" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key("order_no")), '')
      ELSE '^^'
    END) AS _vf_has_other_hash
  FROM "main"."hub_order"
  WHERE "order_hk" NOT IN ('00000000000000000000000000000000') AND "order_no" IS NOT NULL
    AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT '00000000000000000000000000000000' AS "order_hk", 'UNKNOWN' AS "order_no",
  'UNKNOWN' AS "record_source", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."hub_order" AS t WHERE t."order_hk" = '00000000000000000000000000000000'
);

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TEMPORARY TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT p."order_no" AS _vf_key_1 FROM "main"."hub_order" AS p
  WHERE p."order_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."order_no",
  MD5(CASE
    WHEN STRLEN(f."order_no") = LENGTH(f."order_no") AND ASCII(f."order_no") > 32
      AND ASCII(RIGHT(f."order_no", 1)) > 32
      THEN UPPER(f."order_no")
    WHEN f."order_no" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."order_no")), '')
  END) AS _vf_hash
FROM "main"."feed_orders" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."order_no" = k._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."order_no", 'NULL key' AS _vf_reason FROM "_vf_new_1" AS f WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason", CAST(JSON_OBJECT('order_no', r."order_no") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'hub_order' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'hub_order' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_order the new keys that have one row
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT f._vf_hash AS "order_hk", f."order_no", 'shop.orders' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1" AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(SELECT 1 FROM "main"."hub_order" AS t WHERE t."order_hk" = f._vf_hash)
  AND NOT EXISTS(
    SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
  );

-- Add to hub_order the first row of each other new key (only if _vf_new_1_duplicated_hash has rows)
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."order_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "main"."hub_order" AS t WHERE t."order_hk" = f._vf_hash)
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
    )
)
SELECT f._vf_hash AS "order_hk", f."order_no", 'shop.orders' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "ranked" AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS f;
COMMIT;

-- hub hub_product, declared at shop/models/shop.hdv:51
BEGIN;

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "product_hk"
    IS DISTINCT FROM MD5(CASE
      WHEN STRLEN("product_code") = LENGTH("product_code") AND ASCII("product_code") > 32
        AND ASCII(RIGHT("product_code", 1)) > 32
        THEN UPPER("product_code")
      WHEN "product_code" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key("product_code")), '')
      ELSE '^^'
    END) AS _vf_has_other_hash
  FROM "main"."hub_product"
  WHERE "product_hk" NOT IN ('00000000000000000000000000000000') AND "product_code" IS NOT NULL
    AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT '00000000000000000000000000000000' AS "product_hk", 'UNKNOWN' AS "product_code",
  'UNKNOWN' AS "record_source", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."hub_product" AS t WHERE t."product_hk" = '00000000000000000000000000000000'
);

-- Hash the rows of feed 'products' whose business keys are not stored
CREATE TEMPORARY TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT p."product_code" AS _vf_key_1 FROM "main"."hub_product" AS p
  WHERE p."product_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."product_code",
  MD5(CASE
    WHEN STRLEN(f."product_code") = LENGTH(f."product_code") AND ASCII(f."product_code") > 32
      AND ASCII(RIGHT(f."product_code", 1)) > 32
      THEN UPPER(f."product_code")
    WHEN f."product_code" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."product_code")), '')
  END) AS _vf_hash
FROM "main"."feed_products" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."product_code" = k._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."product_code", 'NULL key' AS _vf_reason FROM "_vf_new_1" AS f WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('product_code', r."product_code") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'hub_product' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'hub_product' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_product the new keys that have one row
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT f._vf_hash AS "product_hk", f."product_code", 'products.csv' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1" AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(SELECT 1 FROM "main"."hub_product" AS t WHERE t."product_hk" = f._vf_hash)
  AND NOT EXISTS(
    SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
  );

-- Add to hub_product the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."product_code") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "main"."hub_product" AS t WHERE t."product_hk" = f._vf_hash)
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
    )
)
SELECT f._vf_hash AS "product_hk", f."product_code", 'products.csv' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "ranked" AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_products" AS f;
COMMIT;

-- link lnk_order_customer, declared at shop/models/shop.hdv:69
BEGIN;

-- Add the unknown record, if it is missing
INSERT INTO "main"."lnk_order_customer" (
  "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT '00000000000000000000000000000000' AS "order_customer_hk",
  '00000000000000000000000000000000' AS "order_hk",
  '00000000000000000000000000000000' AS "customer_hk", 'UNKNOWN' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."lnk_order_customer" AS t
  WHERE t."order_customer_hk" = '00000000000000000000000000000000'
);

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TEMPORARY TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."customer_no" AS _vf_key_2
  FROM "main"."lnk_order_customer" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_customer" AS h2 ON h2."customer_hk" = p."customer_hk"
  WHERE h1."order_hk" NOT IN ('00000000000000000000000000000000')
    AND h2."customer_hk" NOT IN ('00000000000000000000000000000000')
),
"hashed_rows" AS (
  SELECT f."order_no", f."customer_no",
    MD5(CASE
      WHEN STRLEN(f."order_no") = LENGTH(f."order_no") AND ASCII(f."order_no") > 32
        AND ASCII(RIGHT(f."order_no", 1)) > 32
        THEN UPPER(f."order_no")
      WHEN f."order_no" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."order_no")), '')
      ELSE '^^'
    END) AS _vf_hub_1,
    CASE
      WHEN ASCII(f."order_no") > 32 THEN FALSE
      ELSE COALESCE(vaultflow_work.trim_key(f."order_no"), '') = ''
    END AS _vf_hub_1_keyless,
    MD5(CASE
      WHEN STRLEN(f."customer_no") = LENGTH(f."customer_no") AND ASCII(f."customer_no") > 32
        AND ASCII(RIGHT(f."customer_no", 1)) > 32
        THEN UPPER(f."customer_no")
      WHEN f."customer_no" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."customer_no")), '')
      ELSE '^^'
    END) AS _vf_hub_2,
    CASE
      WHEN ASCII(f."customer_no") > 32 THEN FALSE
      ELSE COALESCE(vaultflow_work.trim_key(f."customer_no"), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_orders" AS f
  WHERE NOT EXISTS(
    SELECT 1 FROM "known_keys" AS k
    WHERE f."order_no" = k._vf_key_1 AND f."customer_no" = k._vf_key_2
  )
)
SELECT f.*,
  MD5(NULLIF(CONCAT_WS(
    '||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^')),
    '')) AS _vf_hash
FROM "hashed_rows" AS f;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_new_1" AS f)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_customer the new keys that have one row
INSERT INTO "main"."lnk_order_customer" (
  "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT f._vf_hash AS "order_customer_hk",
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_1
  END AS "order_hk",
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_2
  END AS "customer_hk",
  'shop.orders' AS "record_source", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."lnk_order_customer" AS t WHERE t."order_customer_hk" = f._vf_hash
)
  AND NOT EXISTS(
    SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
  );

-- Add to lnk_order_customer the first row of each other new key (only if _vf_new_1_duplicated_hash
-- has rows)
INSERT INTO "main"."lnk_order_customer" (
  "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
WITH "ranked" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."order_no", f."customer_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE NOT EXISTS(
    SELECT 1 FROM "main"."lnk_order_customer" AS t WHERE t."order_customer_hk" = f._vf_hash
  )
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
    )
)
SELECT f._vf_hash AS "order_customer_hk",
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_1
  END AS "order_hk",
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_2
  END AS "customer_hk",
  'shop.orders' AS "record_source", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "ranked" AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS f;
COMMIT;

-- link lnk_order_line, declared at shop/models/shop.hdv:104
BEGIN;

-- Add the unknown record, if it is missing
INSERT INTO "main"."lnk_order_line" (
  "order_line_hk", "order_hk", "product_hk", "record_source", "load_date")
SELECT '00000000000000000000000000000000' AS "order_line_hk",
  '00000000000000000000000000000000' AS "order_hk",
  '00000000000000000000000000000000' AS "product_hk", 'UNKNOWN' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."lnk_order_line" AS t
  WHERE t."order_line_hk" = '00000000000000000000000000000000'
);

-- Hash the rows of feed 'order_lines' whose business keys are not stored
CREATE TEMPORARY TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2, p."line_no" AS _vf_key_3
  FROM "main"."lnk_order_line" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = p."product_hk"
  WHERE h1."order_hk" NOT IN ('00000000000000000000000000000000')
    AND h2."product_hk" NOT IN ('00000000000000000000000000000000')
),
"hashed_rows" AS (
  SELECT f."order_no", f."product_code", f."line_no",
    MD5(CASE
      WHEN STRLEN(f."order_no") = LENGTH(f."order_no") AND ASCII(f."order_no") > 32
        AND ASCII(RIGHT(f."order_no", 1)) > 32
        THEN UPPER(f."order_no")
      WHEN f."order_no" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."order_no")), '')
      ELSE '^^'
    END) AS _vf_hub_1,
    CASE
      WHEN ASCII(f."order_no") > 32 THEN FALSE
      ELSE COALESCE(vaultflow_work.trim_key(f."order_no"), '') = ''
    END AS _vf_hub_1_keyless,
    MD5(CASE
      WHEN STRLEN(f."product_code") = LENGTH(f."product_code") AND ASCII(f."product_code") > 32
        AND ASCII(RIGHT(f."product_code", 1)) > 32
        THEN UPPER(f."product_code")
      WHEN f."product_code" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."product_code")), '')
      ELSE '^^'
    END) AS _vf_hub_2,
    CASE
      WHEN ASCII(f."product_code") > 32 THEN FALSE
      ELSE COALESCE(vaultflow_work.trim_key(f."product_code"), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_order_lines" AS f
  WHERE NOT EXISTS(
    SELECT 1 FROM "known_keys" AS k
    WHERE f."order_no" = k._vf_key_1 AND f."product_code" = k._vf_key_2
      AND CAST(f."line_no" AS SMALLINT) = k._vf_key_3
  )
)
SELECT f.*,
  MD5(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^'),
    COALESCE(CAST(f."line_no" AS TEXT), '^^')),
    '')) AS _vf_hash
FROM "hashed_rows" AS f;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_new_1" AS f)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_line the new keys that have one row
INSERT INTO "main"."lnk_order_line" (
  "order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
SELECT f._vf_hash AS "order_line_hk",
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_1
  END AS "order_hk",
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_2
  END AS "product_hk",
  CAST(f."line_no" AS SMALLINT) AS "line_no", 'shop.order_lines' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_new_1" AS f
WHERE NOT EXISTS(SELECT 1 FROM "main"."lnk_order_line" AS t WHERE t."order_line_hk" = f._vf_hash)
  AND NOT EXISTS(
    SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
  );

-- Add to lnk_order_line the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
INSERT INTO "main"."lnk_order_line" (
  "order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
WITH "ranked" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f."order_no", f."product_code", f."line_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE NOT EXISTS(SELECT 1 FROM "main"."lnk_order_line" AS t WHERE t."order_line_hk" = f._vf_hash)
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = HASH(f._vf_hash)
    )
)
SELECT f._vf_hash AS "order_line_hk",
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_1
  END AS "order_hk",
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE f._vf_hub_2
  END AS "product_hk",
  CAST(f."line_no" AS SMALLINT) AS "line_no", 'shop.order_lines' AS "record_source",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "ranked" AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_order_lines" AS f;
COMMIT;

-- satellite sat_customer, declared at shop/models/shop.hdv:169
BEGIN;

-- Hash the rows of feed 'customers' that differ from their key's current row
CREATE TEMPORARY TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "main"."sat_customer"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "main"."sat_customer")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."customer_name", s."segment", s."changed_at"
  FROM "main"."sat_customer" AS s
  LEFT JOIN "last_changes" AS n ON s."customer_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT p."customer_no" AS _vf_key_1, c."customer_name", c."segment", c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."customer_no", f."customer_name", f."segment", f."changed_at",
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date,
  MD5(CASE
    WHEN STRLEN(f."customer_no") = LENGTH(f."customer_no") AND ASCII(f."customer_no") > 32
      AND ASCII(RIGHT(f."customer_no", 1)) > 32
      THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."customer_no")), '')
  END) AS _vf_hash
FROM "main"."feed_customers" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."customer_no" = k._vf_key_1 AND f."customer_name" IS NOT DISTINCT FROM k."customer_name"
    AND f."segment" IS NOT DISTINCT FROM k."segment"
    AND CAST(f."changed_at" AS TIMESTAMP) IS NOT DISTINCT FROM k."changed_at"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE "_vf_stored" AS
SELECT "customer_hk", "load_date", "customer_name", "segment", "changed_at", "record_source"
FROM "main"."sat_customer" AS s
WHERE s."customer_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."customer_name", s."segment", s."changed_at"
  FROM "_vf_stored" AS s
  LEFT JOIN "last_changes" AS n ON s."customer_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT p."customer_no" AS _vf_key_1, c._vf_hash, c."customer_name", c."segment",
    c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT f."customer_no", f."customer_name", f."segment", f."changed_at",
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date, k._vf_hash
FROM "main"."feed_customers" AS f
JOIN "current_by_key" AS k
  ON f."customer_no" = k._vf_key_1 AND f."customer_name" IS NOT DISTINCT FROM k."customer_name"
    AND f."segment" IS NOT DISTINCT FROM k."segment"
    AND CAST(f."changed_at" AS TIMESTAMP) IS NOT DISTINCT FROM k."changed_at";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_batch" AS f),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f."customer_name" DESC, f."segment" DESC, f."changed_at" DESC,
        f."customer_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND HASH(f._vf_hash) IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
),
"beside_winner" AS (
  SELECT f.*,
    f."customer_name" IS DISTINCT FROM FIRST_VALUE(f."customer_name") OVER w1
      OR f."segment" IS DISTINCT FROM FIRST_VALUE(f."segment") OVER w1
      OR f."changed_at"
        IS DISTINCT FROM FIRST_VALUE(f."changed_at") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS f
  WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank)
)
SELECT f.*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash) AS _vf_undecided
FROM "beside_winner" AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT f."customer_no", f."customer_name", f."segment", f."changed_at" FROM "_vf_duplicated" AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", f."customer_name", f."segment", f."changed_at", 'NULL key' AS _vf_reason
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('customer_no', r."customer_no", 'customer_name', r."customer_name", 'segment',
    r."segment", 'changed_at',
    CASE
      WHEN STRPOS(CAST(CAST(r."changed_at" AS TIMESTAMP) AS TEXT), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."changed_at" AS TIMESTAMP) AS TEXT), '0'), '.')
      ELSE CAST(CAST(r."changed_at" AS TIMESTAMP) AS TEXT)
    END) AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'sat_customer' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'sat_customer' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_hash, _vf_date
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "customer_hk" AS _vf_hash, "load_date" AS _vf_date, "customer_name", "segment",
    "changed_at", "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "customer_hk", "load_date"
      ORDER BY "customer_name", "segment", "changed_at") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f."customer_name", f."segment",
    CAST(f."changed_at" AS TIMESTAMP) AS "changed_at",
    CAST('shop.customers' AS TEXT) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS f
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "customer_name" IS DISTINCT FROM LAG("customer_name") OVER w1
      OR "segment" IS DISTINCT FROM LAG("segment") OVER w1
      OR "changed_at" IS DISTINCT FROM LAG("changed_at") OVER w1 AS _vf_differs
  FROM "timeline" AS e
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT c._vf_hash AS "customer_hk", c._vf_date AS "dated", c._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS s
      WHERE s."customer_hk" = c._vf_hash AND s."load_date" = c._vf_stored_up_to
        AND s."customer_name" IS NOT DISTINCT FROM c."customer_name"
        AND s."segment" IS NOT DISTINCT FROM c."segment"
        AND s."changed_at" IS NOT DISTINCT FROM c."changed_at"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
INSERT INTO "main"."sat_customer" (
  "customer_hk", "load_date", "customer_name", "segment", "changed_at", "record_source")
SELECT c._vf_hash AS "customer_hk", c._vf_date AS "load_date", c."customer_name", c."segment",
  c."changed_at", c."record_source"
FROM "_vf_changes" AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_customers" AS f;
COMMIT;

-- satellite sat_address, declared at shop/models/shop.hdv:195
BEGIN;

-- Hash the rows of feed 'addresses' that differ from their key's current row
CREATE TEMPORARY TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "main"."sat_address"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "main"."sat_address")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."city", s."country", s."changed_at"
  FROM "main"."sat_address" AS s
  LEFT JOIN "last_changes" AS n ON s."customer_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT p."customer_no" AS _vf_key_1, c."city", c."country", c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."customer_no", f."city", f."country", f."changed_at",
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date,
  MD5(CASE
    WHEN STRLEN(f."customer_no") = LENGTH(f."customer_no") AND ASCII(f."customer_no") > 32
      AND ASCII(RIGHT(f."customer_no", 1)) > 32
      THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."customer_no")), '')
  END) AS _vf_hash
FROM "main"."feed_addresses" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."customer_no" = k._vf_key_1 AND f."city" IS NOT DISTINCT FROM k."city"
    AND f."country" IS NOT DISTINCT FROM k."country"
    AND CAST(f."changed_at" AS TIMESTAMP) IS NOT DISTINCT FROM k."changed_at"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE "_vf_stored" AS
SELECT "customer_hk", "load_date", "city", "country", "changed_at", "record_source"
FROM "main"."sat_address" AS s
WHERE s."customer_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."city", s."country", s."changed_at" FROM "_vf_stored" AS s
  LEFT JOIN "last_changes" AS n ON s."customer_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT p."customer_no" AS _vf_key_1, c._vf_hash, c."city", c."country", c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT "customer_no", "city", "country", "changed_at", _vf_date, _vf_hash FROM "_vf_differing"
UNION ALL
SELECT f."customer_no", f."city", f."country", f."changed_at",
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date, k._vf_hash
FROM "main"."feed_addresses" AS f
JOIN "current_by_key" AS k
  ON f."customer_no" = k._vf_key_1 AND f."city" IS NOT DISTINCT FROM k."city"
    AND f."country" IS NOT DISTINCT FROM k."country"
    AND CAST(f."changed_at" AS TIMESTAMP) IS NOT DISTINCT FROM k."changed_at";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_batch" AS f),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f."city" DESC, f."country" DESC, f."changed_at" DESC,
        f."customer_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND HASH(f._vf_hash) IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
),
"beside_winner" AS (
  SELECT f.*,
    f."city" IS DISTINCT FROM FIRST_VALUE(f."city") OVER w1
      OR f."country" IS DISTINCT FROM FIRST_VALUE(f."country") OVER w1
      OR f."changed_at"
        IS DISTINCT FROM FIRST_VALUE(f."changed_at") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS f
  WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank)
)
SELECT f.*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash) AS _vf_undecided
FROM "beside_winner" AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT f."customer_no", f."city", f."country", f."changed_at" FROM "_vf_duplicated" AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", f."city", f."country", f."changed_at", 'NULL key' AS _vf_reason
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('customer_no', r."customer_no", 'city', r."city", 'country', r."country",
    'changed_at',
    CASE
      WHEN STRPOS(CAST(CAST(r."changed_at" AS TIMESTAMP) AS TEXT), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."changed_at" AS TIMESTAMP) AS TEXT), '0'), '.')
      ELSE CAST(CAST(r."changed_at" AS TIMESTAMP) AS TEXT)
    END) AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'sat_address' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'sat_address' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "customer_no", "city", "country", "changed_at", _vf_hash, _vf_date FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "customer_no", "city", "country", "changed_at", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "customer_hk" AS _vf_hash, "load_date" AS _vf_date, "city", "country", "changed_at",
    "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "customer_hk", "load_date" ORDER BY "city", "country", "changed_at") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f."city", f."country",
    CAST(f."changed_at" AS TIMESTAMP) AS "changed_at",
    CAST('shop.addresses' AS TEXT) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS f
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "city" IS DISTINCT FROM LAG("city") OVER w1 OR "country" IS DISTINCT FROM LAG("country") OVER w1
      OR "changed_at" IS DISTINCT FROM LAG("changed_at") OVER w1 AS _vf_differs
  FROM "timeline" AS e
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT c._vf_hash AS "customer_hk", c._vf_date AS "dated", c._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS s
      WHERE s."customer_hk" = c._vf_hash AND s."load_date" = c._vf_stored_up_to
        AND s."city" IS NOT DISTINCT FROM c."city" AND s."country" IS NOT DISTINCT FROM c."country"
        AND s."changed_at" IS NOT DISTINCT FROM c."changed_at"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
INSERT INTO "main"."sat_address" (
  "customer_hk", "load_date", "city", "country", "changed_at", "record_source")
SELECT c._vf_hash AS "customer_hk", c._vf_date AS "load_date", c."city", c."country",
  c."changed_at", c."record_source"
FROM "_vf_changes" AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_addresses" AS f;
COMMIT;

-- satellite sat_order, declared at shop/models/shop.hdv:221
BEGIN;

-- Hash the rows of feed 'orders' that differ from their key's current row
CREATE TEMPORARY TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "order_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "main"."sat_order"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "main"."sat_order")
  GROUP BY "order_hk"
),
"current_rows" AS (
  SELECT s."order_hk" AS _vf_hash, s."ordered_at", s."status" FROM "main"."sat_order" AS s
  LEFT JOIN "last_changes" AS n ON s."order_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT p."order_no" AS _vf_key_1, c."ordered_at", c."status" FROM "main"."hub_order" AS p
  JOIN "current_rows" AS c ON p."order_hk" = c._vf_hash
  WHERE p."order_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."order_no", f."ordered_at", f."status", TIMESTAMP '2025-02-28 23:00:00' AS _vf_date,
  MD5(CASE
    WHEN STRLEN(f."order_no") = LENGTH(f."order_no") AND ASCII(f."order_no") > 32
      AND ASCII(RIGHT(f."order_no", 1)) > 32
      THEN UPPER(f."order_no")
    WHEN f."order_no" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."order_no")), '')
  END) AS _vf_hash
FROM "main"."feed_orders" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."order_no" = k._vf_key_1
    AND CAST(f."ordered_at" AS TIMESTAMP) IS NOT DISTINCT FROM k."ordered_at"
    AND f."status" IS NOT DISTINCT FROM k."status"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE "_vf_stored" AS
SELECT "order_hk", "load_date", "ordered_at", "status", "record_source" FROM "main"."sat_order" AS s
WHERE s."order_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "order_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "order_hk"
),
"current_rows" AS (
  SELECT s."order_hk" AS _vf_hash, s."ordered_at", s."status" FROM "_vf_stored" AS s
  LEFT JOIN "last_changes" AS n ON s."order_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT p."order_no" AS _vf_key_1, c._vf_hash, c."ordered_at", c."status"
  FROM "main"."hub_order" AS p
  JOIN "current_rows" AS c ON p."order_hk" = c._vf_hash
  WHERE p."order_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT "order_no", "ordered_at", "status", _vf_date, _vf_hash FROM "_vf_differing"
UNION ALL
SELECT f."order_no", f."ordered_at", f."status", TIMESTAMP '2025-02-28 23:00:00' AS _vf_date,
  k._vf_hash
FROM "main"."feed_orders" AS f
JOIN "current_by_key" AS k
  ON f."order_no" = k._vf_key_1
    AND CAST(f."ordered_at" AS TIMESTAMP) IS NOT DISTINCT FROM k."ordered_at"
    AND f."status" IS NOT DISTINCT FROM k."status";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_batch" AS f),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f."ordered_at" DESC, f."status" DESC, f."order_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND HASH(f._vf_hash) IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
),
"beside_winner" AS (
  SELECT f.*,
    f."ordered_at" IS DISTINCT FROM FIRST_VALUE(f."ordered_at") OVER w1
      OR f."status" IS DISTINCT FROM FIRST_VALUE(f."status") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS f
  WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank)
)
SELECT f.*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash) AS _vf_undecided
FROM "beside_winner" AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT f."order_no", f."ordered_at", f."status" FROM "_vf_duplicated" AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."order_no", f."ordered_at", f."status", 'NULL key' AS _vf_reason FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('order_no', r."order_no", 'ordered_at',
    CASE
      WHEN STRPOS(CAST(CAST(r."ordered_at" AS TIMESTAMP) AS TEXT), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."ordered_at" AS TIMESTAMP) AS TEXT), '0'), '.')
      ELSE CAST(CAST(r."ordered_at" AS TIMESTAMP) AS TEXT)
    END,
    'status', r."status") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'sat_order' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'sat_order' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "order_no", "ordered_at", "status", _vf_hash, _vf_date FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "order_no", "ordered_at", "status", _vf_hash, _vf_date FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "order_hk" AS _vf_hash, "load_date" AS _vf_date, "ordered_at", "status", "record_source",
    0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "order_hk", "load_date" ORDER BY "ordered_at", "status") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT f._vf_hash, f._vf_date, CAST(f."ordered_at" AS TIMESTAMP) AS "ordered_at", f."status",
    CAST('shop.orders' AS TEXT) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS f
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "ordered_at" IS DISTINCT FROM LAG("ordered_at") OVER w1
      OR "status" IS DISTINCT FROM LAG("status") OVER w1 AS _vf_differs
  FROM "timeline" AS e
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT c._vf_hash AS "order_hk", c._vf_date AS "dated", c._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS s
      WHERE s."order_hk" = c._vf_hash AND s."load_date" = c._vf_stored_up_to
        AND s."ordered_at" IS NOT DISTINCT FROM c."ordered_at"
        AND s."status" IS NOT DISTINCT FROM c."status"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
INSERT INTO "main"."sat_order" ("order_hk", "load_date", "ordered_at", "status", "record_source")
SELECT c._vf_hash AS "order_hk", c._vf_date AS "load_date", c."ordered_at", c."status",
  c."record_source"
FROM "_vf_changes" AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS f;
COMMIT;

-- satellite sat_order_line, declared at shop/models/shop.hdv:241
BEGIN;

-- Hash the rows of feed 'order_lines' that differ from their key's current row
CREATE TEMPORARY TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "order_line_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "main"."sat_order_line"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "main"."sat_order_line")
  GROUP BY "order_line_hk"
),
"current_rows" AS (
  SELECT s."order_line_hk" AS _vf_hash, s."quantity", s."unit_price"
  FROM "main"."sat_order_line" AS s
  LEFT JOIN "last_changes" AS n ON s."order_line_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2, p."line_no" AS _vf_key_3,
    c."quantity", c."unit_price"
  FROM "main"."lnk_order_line" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = p."product_hk"
  JOIN "current_rows" AS c ON p."order_line_hk" = c._vf_hash
  WHERE h1."order_hk" NOT IN ('00000000000000000000000000000000')
    AND h2."product_hk" NOT IN ('00000000000000000000000000000000')
),
"hashed_rows" AS (
  SELECT f."order_no", f."product_code", f."line_no", f."quantity", f."unit_price",
    TIMESTAMP '2025-02-28 23:00:00' AS _vf_date,
    MD5(CASE
      WHEN STRLEN(f."order_no") = LENGTH(f."order_no") AND ASCII(f."order_no") > 32
        AND ASCII(RIGHT(f."order_no", 1)) > 32
        THEN UPPER(f."order_no")
      WHEN f."order_no" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."order_no")), '')
      ELSE '^^'
    END) AS _vf_hub_1,
    CASE
      WHEN ASCII(f."order_no") > 32 THEN FALSE
      ELSE COALESCE(vaultflow_work.trim_key(f."order_no"), '') = ''
    END AS _vf_hub_1_keyless,
    MD5(CASE
      WHEN STRLEN(f."product_code") = LENGTH(f."product_code") AND ASCII(f."product_code") > 32
        AND ASCII(RIGHT(f."product_code", 1)) > 32
        THEN UPPER(f."product_code")
      WHEN f."product_code" <> ''
        THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."product_code")), '')
      ELSE '^^'
    END) AS _vf_hub_2,
    CASE
      WHEN ASCII(f."product_code") > 32 THEN FALSE
      ELSE COALESCE(vaultflow_work.trim_key(f."product_code"), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_order_lines" AS f
  WHERE NOT EXISTS(
    SELECT 1 FROM "current_by_key" AS k
    WHERE f."order_no" = k._vf_key_1 AND f."product_code" = k._vf_key_2
      AND CAST(f."line_no" AS SMALLINT) = k._vf_key_3
      AND CAST(f."quantity" AS SMALLINT) IS NOT DISTINCT FROM k."quantity"
      AND CAST(f."unit_price" AS NUMERIC(11,2)) IS NOT DISTINCT FROM k."unit_price"
  )
)
SELECT f.*,
  MD5(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^'),
    COALESCE(CAST(f."line_no" AS TEXT), '^^')),
    '')) AS _vf_hash
FROM "hashed_rows" AS f;

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE "_vf_stored" AS
SELECT "order_line_hk", "load_date", "quantity", "unit_price", "record_source"
FROM "main"."sat_order_line" AS s
WHERE s."order_line_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "order_line_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "order_line_hk"
),
"current_rows" AS (
  SELECT s."order_line_hk" AS _vf_hash, s."quantity", s."unit_price" FROM "_vf_stored" AS s
  LEFT JOIN "last_changes" AS n ON s."order_line_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2,
    p."line_no" AS _vf_key_3, c._vf_hash, c."quantity", c."unit_price"
  FROM "main"."lnk_order_line" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = p."product_hk"
  JOIN "current_rows" AS c ON p."order_line_hk" = c._vf_hash
  WHERE h1."order_hk" NOT IN ('00000000000000000000000000000000')
    AND h2."product_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT f."order_no", f."product_code", f."line_no", f."quantity", f."unit_price",
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date, k._vf_hash
FROM "main"."feed_order_lines" AS f
JOIN "current_by_key" AS k
  ON f."order_no" = k._vf_key_1 AND f."product_code" = k._vf_key_2
    AND CAST(f."line_no" AS SMALLINT) = k._vf_key_3
    AND CAST(f."quantity" AS SMALLINT) IS NOT DISTINCT FROM k."quantity"
    AND CAST(f."unit_price" AS NUMERIC(11,2)) IS NOT DISTINCT FROM k."unit_price";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_batch" AS f),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f."quantity" DESC, f."unit_price" DESC, f."order_no" DESC, f."product_code" DESC,
        f."line_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS f
  WHERE HASH(f._vf_hash) IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
),
"beside_winner" AS (
  SELECT f.*,
    f."quantity" IS DISTINCT FROM FIRST_VALUE(f."quantity") OVER w1
      OR f."unit_price"
        IS DISTINCT FROM FIRST_VALUE(f."unit_price") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS f
  WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank)
)
SELECT f.*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash) AS _vf_undecided
FROM "beside_winner" AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT f."order_no", f."product_code", f."line_no", f."quantity", f."unit_price"
  FROM "_vf_duplicated" AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_hash, _vf_date
  FROM "_vf_batch" AS f
  WHERE NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "order_line_hk" AS _vf_hash, "load_date" AS _vf_date, "quantity", "unit_price",
    "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "order_line_hk", "load_date" ORDER BY "quantity", "unit_price") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT f._vf_hash, f._vf_date, CAST(f."quantity" AS SMALLINT) AS "quantity",
    CAST(f."unit_price" AS NUMERIC(11,2)) AS "unit_price",
    CAST('shop.order_lines' AS TEXT) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS f
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "quantity" IS DISTINCT FROM LAG("quantity") OVER w1
      OR "unit_price" IS DISTINCT FROM LAG("unit_price") OVER w1 AS _vf_differs
  FROM "timeline" AS e
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT c._vf_hash AS "order_line_hk", c._vf_date AS "dated", c._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS s
      WHERE s."order_line_hk" = c._vf_hash AND s."load_date" = c._vf_stored_up_to
        AND s."quantity" IS NOT DISTINCT FROM c."quantity"
        AND s."unit_price" IS NOT DISTINCT FROM c."unit_price"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
INSERT INTO "main"."sat_order_line" (
  "order_line_hk", "load_date", "quantity", "unit_price", "record_source")
SELECT c._vf_hash AS "order_line_hk", c._vf_date AS "load_date", c."quantity", c."unit_price",
  c."record_source"
FROM "_vf_changes" AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_order_lines" AS f;
COMMIT;

-- satellite sat_product, declared at shop/models/shop.hdv:264
BEGIN;

-- Hash the rows of feed 'products' that differ from their key's current row
CREATE TEMPORARY TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "product_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "main"."sat_product"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "main"."sat_product")
  GROUP BY "product_hk"
),
"current_rows" AS (
  SELECT s."product_hk" AS _vf_hash, s."product_name", s."category", s."list_price"
  FROM "main"."sat_product" AS s
  LEFT JOIN "last_changes" AS n ON s."product_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT p."product_code" AS _vf_key_1, c."product_name", c."category", c."list_price"
  FROM "main"."hub_product" AS p
  JOIN "current_rows" AS c ON p."product_hk" = c._vf_hash
  WHERE p."product_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT f."product_code", f."product_name", f."category", f."list_price", f._vf_file_order,
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date,
  MD5(CASE
    WHEN STRLEN(f."product_code") = LENGTH(f."product_code") AND ASCII(f."product_code") > 32
      AND ASCII(RIGHT(f."product_code", 1)) > 32
      THEN UPPER(f."product_code")
    WHEN f."product_code" <> ''
      THEN NULLIF(vaultflow_work.upper_key(vaultflow_work.trim_key(f."product_code")), '')
  END) AS _vf_hash
FROM "main"."feed_products" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."product_code" = k._vf_key_1 AND f."product_name" IS NOT DISTINCT FROM k."product_name"
    AND f."category" IS NOT DISTINCT FROM k."category"
    AND CASE
      WHEN NOT (CAST(f."list_price" AS NUMERIC(11,2)) = f."list_price")
        THEN ERROR('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || LEFT(CAST(f."list_price" AS TEXT), 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>')
      ELSE CAST(f."list_price" AS NUMERIC(11,2))
    END
      IS NOT DISTINCT FROM k."list_price"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE "_vf_stored" AS
SELECT "product_hk", "load_date", "product_name", "category", "list_price", "record_source"
FROM "main"."sat_product" AS s
WHERE s."product_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "product_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "product_hk"
),
"current_rows" AS (
  SELECT s."product_hk" AS _vf_hash, s."product_name", s."category", s."list_price"
  FROM "_vf_stored" AS s
  LEFT JOIN "last_changes" AS n ON s."product_hk" = n._vf_hash
  WHERE s."load_date" >= COALESCE(n._vf_date, s."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT p."product_code" AS _vf_key_1, c._vf_hash, c."product_name", c."category",
    c."list_price"
  FROM "main"."hub_product" AS p
  JOIN "current_rows" AS c ON p."product_hk" = c._vf_hash
  WHERE p."product_hk" NOT IN ('00000000000000000000000000000000')
)
SELECT "product_code", "product_name", "category", "list_price", _vf_file_order, _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT f."product_code", f."product_name", f."category", f."list_price", f._vf_file_order,
  TIMESTAMP '2025-02-28 23:00:00' AS _vf_date, k._vf_hash
FROM "main"."feed_products" AS f
JOIN "current_by_key" AS k
  ON f."product_code" = k._vf_key_1 AND f."product_name" IS NOT DISTINCT FROM k."product_name"
    AND f."category" IS NOT DISTINCT FROM k."category"
    AND CASE
      WHEN NOT (CAST(f."list_price" AS NUMERIC(11,2)) = f."list_price")
        THEN ERROR('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || LEFT(CAST(f."list_price" AS TEXT), 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>')
      ELSE CAST(f."list_price" AS NUMERIC(11,2))
    END
      IS NOT DISTINCT FROM k."list_price";

-- Rank the rows of the keys that have several (this and the next 1 only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT HASH(f._vf_hash) AS _vf_fingerprint FROM "_vf_batch" AS f),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f._vf_file_order DESC, f."product_name" DESC, f."category" DESC, f."list_price" DESC,
        f."product_code" DESC) AS _vf_rank,
    RANK() OVER (PARTITION BY f._vf_hash ORDER BY f._vf_file_order DESC) = 1 AS _vf_is_newest
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND HASH(f._vf_hash) IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
),
"beside_winner" AS (
  SELECT f.*,
    f."product_name" IS DISTINCT FROM FIRST_VALUE(f."product_name") OVER w1
      OR f."category" IS DISTINCT FROM FIRST_VALUE(f."category") OVER w1
      OR f."list_price"
        IS DISTINCT FROM FIRST_VALUE(f."list_price") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS f
  WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank)
)
SELECT f.*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash) AS _vf_undecided
FROM "beside_winner" AS f;

-- Collect the rejected rows: NULL key, conflicting duplicate
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."product_code", f."product_name", f."category", f."list_price",
    CAST('NULL key' AS TEXT) AS _vf_reason, CAST('rejected' AS TEXT) AS _vf_counter
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
  UNION ALL
  SELECT f."product_code", f."product_name", f."category", f."list_price",
    CAST('conflicting duplicate' AS TEXT) AS _vf_reason,
    CAST('expected rejects' AS TEXT) AS _vf_counter
  FROM "_vf_duplicated" AS f
  WHERE _vf_differs_from_winner
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('product_code', r."product_code", 'product_name', r."product_name", 'category',
    r."category", 'list_price', r."list_price") AS TEXT) AS "content",
  _vf_counter AS "counter"
FROM "rejected_rows" AS r;

-- Count the expected rejects (this and the next 1 only if _vf_rejected has rows)
CREATE TEMPORARY TABLE "_vf_rejected_1" AS
SELECT 1 AS _vf_one FROM "_vf_rejected" WHERE "counter" = 'expected rejects';

-- Store the rejects that are not stored yet
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'sat_product' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'sat_product' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_hash, _vf_date
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "product_hk" AS _vf_hash, "load_date" AS _vf_date, "product_name", "category",
    "list_price", "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "product_hk", "load_date"
      ORDER BY "product_name", "category", "list_price") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f."product_name", f."category",
    CASE
      WHEN NOT (CAST(f."list_price" AS NUMERIC(11,2)) = f."list_price")
        THEN ERROR('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || LEFT(CAST(f."list_price" AS TEXT), 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>')
      ELSE CAST(f."list_price" AS NUMERIC(11,2))
    END AS "list_price",
    CAST('products.csv' AS TEXT) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS f
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "product_name" IS DISTINCT FROM LAG("product_name") OVER w1
      OR "category" IS DISTINCT FROM LAG("category") OVER w1
      OR "list_price" IS DISTINCT FROM LAG("list_price") OVER w1 AS _vf_differs
  FROM "timeline" AS e
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT c._vf_hash AS "product_hk", c._vf_date AS "dated", c._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS s
      WHERE s."product_hk" = c._vf_hash AND s."load_date" = c._vf_stored_up_to
        AND s."product_name" IS NOT DISTINCT FROM c."product_name"
        AND s."category" IS NOT DISTINCT FROM c."category"
        AND s."list_price" IS NOT DISTINCT FROM c."list_price"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
INSERT INTO "main"."sat_product" (
  "product_hk", "load_date", "product_name", "category", "list_price", "record_source")
SELECT c._vf_hash AS "product_hk", c._vf_date AS "load_date", c."product_name", c."category",
  c."list_price", c."record_source"
FROM "_vf_changes" AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_products" AS f;
COMMIT;

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8
BEGIN;

-- Count and checksum the inputs
CREATE TEMPORARY TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS TEXT) AS "marker",
  CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00' AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP)) AS "newest", CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(SUM(
    HASH(HASH(i."customer_hk", i."changed_at", i."load_date", i."customer_name", i."segment"))),
    0) AS NUMERIC(38,0)) AS "checksum"
FROM "main"."sat_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
UNION ALL
SELECT CAST('input 2' AS TEXT) AS "marker",
  CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00' AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP)) AS "newest", CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(
    SUM(HASH(HASH(i."customer_hk", i."changed_at", i."load_date", i."city", i."country"))), 0) AS NUMERIC(
      38,0)) AS "checksum"
FROM "main"."sat_address" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
UNION ALL
SELECT CAST('input 3' AS TEXT) AS "marker",
  CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00' AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP)) AS "newest", CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(SUM(HASH(HASH(i."customer_hk", i."load_date", i."customer_no"))), 0) AS NUMERIC(
    38,0)) AS "checksum"
FROM "main"."hub_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00';

-- Count and checksum the stored rows
CREATE TEMPORARY TABLE "_vf_stored_totals" AS
SELECT 'target' AS "marker", CAST(NULL AS TIMESTAMP) AS "newest",
  CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(SUM(HASH(HASH("customer_hk", "customer_no", "customer_name", "segment", "city",
    "country", "record_source", "changed_at", "valid_from", "valid_to"))),
    0) AS NUMERIC(38,0)) AS "checksum"
FROM "main"."customer_history";

-- Find the markers that the older rows no longer add up to
CREATE TEMPORARY TABLE "_vf_stale_markers" AS
WITH "found_less_saved" AS (
  SELECT "marker", "rows", "checksum" FROM "_vf_input_totals"
  WHERE NOT "is_new"
  UNION ALL
  SELECT "marker", "rows", "checksum" FROM "_vf_stored_totals"
  UNION ALL
  SELECT 'input 1', CAST('-50' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-51' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
  UNION ALL
  SELECT 'target', CAST('-50' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
)
SELECT "marker" FROM "found_less_saved" AS m
GROUP BY "marker" HAVING SUM("rows") <> 0 OR SUM("checksum") <> 0;

-- Find the keys with new rows (this and the next 2 only if _vf_stale_markers is empty)
CREATE TEMPORARY TABLE "_vf_changed_keys" AS
WITH "keys_of_new_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN ERROR('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP) AS TEXT), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>')
    ELSE i."customer_hk"
  END AS _vf_key
  FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
  UNION ALL
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN ERROR('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP) AS TEXT), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>')
    ELSE i."customer_hk"
  END AS _vf_key
  FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
  UNION ALL
  SELECT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
)
SELECT DISTINCT _vf_key FROM "keys_of_new_rows" AS k;

-- Find the keys that satellite 'sat_customer' has twice at one time
CREATE TEMPORARY TABLE "_vf_tied_keys_1" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date
  FROM "main"."sat_customer" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TEMPORARY TABLE "_vf_tied_keys_2" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date
  FROM "main"."sat_address" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_customer' has twice at one time (this and the next 1 only if
-- _vf_stale_markers has rows)
CREATE TEMPORARY TABLE "_vf_tied_keys_1" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date
  FROM "main"."sat_customer" AS i
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TEMPORARY TABLE "_vf_tied_keys_2" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date
  FROM "main"."sat_address" AS i
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Check that those rows of satellite 'sat_customer' agree; a row here fails the load (only if
-- _vf_tied_keys_1 has rows)
WITH "input_rows" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date, i."customer_name" AS _vf_1_customer_name,
    i."segment" AS _vf_2_segment
  FROM "main"."sat_customer" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_tied_keys_1")
),
"ranked_rows" AS (
  SELECT e.*,
    ROW_NUMBER() OVER (
      PARTITION BY _vf_key, _vf_at
      ORDER BY _vf_load_date DESC, _vf_1_customer_name DESC, _vf_2_segment DESC) AS _vf_rank,
    RANK() OVER (PARTITION BY _vf_key, _vf_at ORDER BY _vf_load_date DESC) = 1 AS _vf_is_newest
  FROM "input_rows" AS e
  WHERE _vf_at IS NOT NULL
),
"beside_winner" AS (
  SELECT e.*,
    _vf_1_customer_name IS DISTINCT FROM FIRST_VALUE(_vf_1_customer_name) OVER w1
      OR _vf_2_segment
        IS DISTINCT FROM FIRST_VALUE(_vf_2_segment) OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS e
  WINDOW w1 AS (PARTITION BY _vf_key, _vf_at ORDER BY _vf_rank)
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
      PARTITION BY _vf_key, _vf_at) AS _vf_undecided
  FROM "beside_winner" AS e
),
"faults" AS (
  SELECT _vf_key AS "customer_hk", _vf_at AS "changed_at", _vf_1_customer_name AS "customer_name",
    _vf_2_segment AS "segment"
  FROM "compared" AS e
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Check that those rows of satellite 'sat_address' agree; a row here fails the load (only if
-- _vf_tied_keys_2 has rows)
WITH "input_rows" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date, i."city" AS _vf_3_city,
    i."country" AS _vf_4_country
  FROM "main"."sat_address" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_tied_keys_2")
),
"ranked_rows" AS (
  SELECT e.*,
    ROW_NUMBER() OVER (
      PARTITION BY _vf_key, _vf_at
      ORDER BY _vf_load_date DESC, _vf_3_city DESC, _vf_4_country DESC) AS _vf_rank,
    RANK() OVER (PARTITION BY _vf_key, _vf_at ORDER BY _vf_load_date DESC) = 1 AS _vf_is_newest
  FROM "input_rows" AS e
  WHERE _vf_at IS NOT NULL
),
"beside_winner" AS (
  SELECT e.*,
    _vf_3_city IS DISTINCT FROM FIRST_VALUE(_vf_3_city) OVER w1
      OR _vf_4_country
        IS DISTINCT FROM FIRST_VALUE(_vf_4_country) OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS e
  WINDOW w1 AS (PARTITION BY _vf_key, _vf_at ORDER BY _vf_rank)
),
"compared" AS (
  SELECT e.*,
    MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
      PARTITION BY _vf_key, _vf_at) AS _vf_undecided
  FROM "beside_winner" AS e
),
"faults" AS (
  SELECT _vf_key AS "customer_hk", _vf_at AS "changed_at", _vf_3_city AS "city",
    _vf_4_country AS "country"
  FROM "compared" AS e
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers has rows)
CREATE TEMPORARY TABLE "_vf_events_1" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN ERROR('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP) AS TEXT), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>')
    ELSE i."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST(i."changed_at" AS TIMESTAMP) IS NULL
        THEN ERROR('<vaultflow>'
          || ('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE(i."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>')
      ELSE CAST(i."changed_at" AS TIMESTAMP)
    END AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date, i."customer_name" AS _vf_1_customer_name,
    i."segment" AS _vf_2_segment
  FROM "main"."sat_customer" AS i
),
"in_order" AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_1_customer_name NULLS FIRST,
        _vf_2_segment NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS e
)
SELECT _vf_key, _vf_at, _vf_1_customer_name, _vf_2_segment,
  CASE
    WHEN _vf_1_customer_name IS DISTINCT FROM LAG(_vf_1_customer_name) OVER w1
      OR _vf_2_segment IS DISTINCT FROM LAG(_vf_2_segment) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS e
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Read satellite 'sat_address' as events, one for each key and time
CREATE TEMPORARY TABLE "_vf_events_2" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN ERROR('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP) AS TEXT), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>')
    ELSE i."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST(i."changed_at" AS TIMESTAMP) IS NULL
        THEN ERROR('<vaultflow>'
          || ('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE(i."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>')
      ELSE CAST(i."changed_at" AS TIMESTAMP)
    END AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date, i."city" AS _vf_3_city,
    i."country" AS _vf_4_country
  FROM "main"."sat_address" AS i
),
"in_order" AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_3_city NULLS FIRST,
        _vf_4_country NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS e
)
SELECT _vf_key, _vf_at, _vf_3_city, _vf_4_country,
  CASE
    WHEN _vf_3_city IS DISTINCT FROM LAG(_vf_3_city) OVER w1
      OR _vf_4_country IS DISTINCT FROM LAG(_vf_4_country) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS e
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers is empty)
CREATE TEMPORARY TABLE "_vf_events_1" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN ERROR('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP) AS TEXT), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>')
    ELSE i."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST(i."changed_at" AS TIMESTAMP) IS NULL
        THEN ERROR('<vaultflow>'
          || ('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE(i."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>')
      ELSE CAST(i."changed_at" AS TIMESTAMP)
    END AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date, i."customer_name" AS _vf_1_customer_name,
    i."segment" AS _vf_2_segment
  FROM "main"."sat_customer" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
),
"in_order" AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_1_customer_name NULLS FIRST,
        _vf_2_segment NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS e
)
SELECT _vf_key, _vf_at, _vf_1_customer_name, _vf_2_segment,
  CASE
    WHEN _vf_1_customer_name IS DISTINCT FROM LAG(_vf_1_customer_name) OVER w1
      OR _vf_2_segment IS DISTINCT FROM LAG(_vf_2_segment) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS e
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Read satellite 'sat_address' as events, one for each key and time
CREATE TEMPORARY TABLE "_vf_events_2" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN ERROR('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP) AS TEXT), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>')
    ELSE i."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST(i."changed_at" AS TIMESTAMP) IS NULL
        THEN ERROR('<vaultflow>'
          || ('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE(i."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>')
      ELSE CAST(i."changed_at" AS TIMESTAMP)
    END AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP) AS _vf_load_date, i."city" AS _vf_3_city,
    i."country" AS _vf_4_country
  FROM "main"."sat_address" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
),
"in_order" AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_3_city NULLS FIRST,
        _vf_4_country NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS e
)
SELECT _vf_key, _vf_at, _vf_3_city, _vf_4_country,
  CASE
    WHEN _vf_3_city IS DISTINCT FROM LAG(_vf_3_city) OVER w1
      OR _vf_4_country IS DISTINCT FROM LAG(_vf_4_country) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS e
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Merge the events into versions
CREATE TEMPORARY TABLE "_vf_new" AS
WITH "all_events" AS (
  SELECT _vf_key, _vf_at, _vf_opens, 0 AS _vf_input FROM "_vf_events_1"
  UNION ALL
  SELECT _vf_key, _vf_at, _vf_opens, 1 AS _vf_input FROM "_vf_events_2"
),
"timeline" AS (
  SELECT _vf_key,
    LAST_VALUE(CASE WHEN _vf_input = 0 THEN _vf_at END IGNORE NULLS) OVER w1 AS _vf_pointer_0,
    LAST_VALUE(CASE WHEN _vf_input = 1 THEN _vf_at END IGNORE NULLS) OVER w1 AS _vf_pointer_1,
    COALESCE(LAST_VALUE(CASE WHEN _vf_opens = 1 THEN _vf_at END IGNORE NULLS) OVER w1,
      FIRST_VALUE(_vf_at) OVER w1) AS _vf_first,
    FIRST_VALUE(_vf_at) OVER w1 AS _vf_earliest, _vf_at AS _vf_last,
    LEAD(_vf_at) OVER w1 AS _vf_valid_to, LEAD(_vf_opens) OVER w1 AS _vf_next_opens
  FROM "all_events" AS e
  WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at, _vf_opens DESC)
),
"spans" AS (
  SELECT _vf_key, _vf_pointer_0, _vf_pointer_1, _vf_first, _vf_earliest, _vf_last, _vf_valid_to
  FROM "timeline" AS e
  WHERE _vf_valid_to IS NULL OR (_vf_valid_to > _vf_last AND _vf_next_opens = 1)
),
"versions" AS (
  SELECT s._vf_key, s._vf_first, s._vf_last, e1._vf_1_customer_name, e1._vf_2_segment,
    e2._vf_3_city, e2._vf_4_country,
    CASE
      WHEN s._vf_first = s._vf_earliest THEN TIMESTAMP '1900-01-01 00:00:00'
      WHEN s._vf_first <= TIMESTAMP '1900-01-01 00:00:00'
        OR s._vf_first >= TIMESTAMP '9999-12-31 23:59:59'
        THEN ERROR('<vaultflow>'
          || ('the key ' || s._vf_key || ' changes at '
            || CASE
              WHEN STRPOS(CAST(CAST(s._vf_first AS TIMESTAMP) AS TEXT), '.') > 0
                THEN RTRIM(RTRIM(CAST(CAST(s._vf_first AS TIMESTAMP) AS TEXT), '0'), '.')
              ELSE CAST(CAST(s._vf_first AS TIMESTAMP) AS TEXT)
            END
            || ', which is not between the open start and the open end
'
            || 'Correct the row, or the sentinels.')
          || '<vaultflow>')
      ELSE s._vf_first
    END AS _vf_valid_from,
    COALESCE(s._vf_valid_to, TIMESTAMP '9999-12-31 23:59:59') AS _vf_valid_to,
    CONCAT_WS(', ', CASE WHEN s._vf_pointer_1 >= s._vf_first THEN 'sat_address' END,
      CASE WHEN s._vf_pointer_0 >= s._vf_first THEN 'sat_customer' END) AS _vf_source
  FROM "spans" AS s
  LEFT JOIN "_vf_events_1" AS e1 ON e1._vf_key = s._vf_key AND e1._vf_at = s._vf_pointer_0
  LEFT JOIN "_vf_events_2" AS e2 ON e2._vf_key = s._vf_key AND e2._vf_at = s._vf_pointer_1
)
SELECT v._vf_key AS "customer_hk", h."customer_no", v._vf_1_customer_name AS "customer_name",
  v._vf_2_segment AS "segment", v._vf_3_city AS "city", v._vf_4_country AS "country",
  LEFT(v._vf_source, 100) AS "record_source", CAST(v._vf_last AS TIMESTAMP) AS "changed_at",
  CAST(v._vf_valid_from AS TIMESTAMP) AS "valid_from",
  CAST(v._vf_valid_to AS TIMESTAMP) AS "valid_to"
FROM "versions" AS v
LEFT JOIN "main"."hub_customer" AS h ON h."customer_hk" = v._vf_key;

-- Compare the versions of all keys with the stored ones (only if _vf_stale_markers has rows)
CREATE TEMPORARY TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", -1 AS _vf_weight
  FROM "main"."customer_history" AS t
)
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to", CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS b
GROUP BY "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
  "record_source", "changed_at", "valid_from", "valid_to"
HAVING SUM(_vf_weight) <> 0;

-- Compare the versions of the changed keys with the stored ones (only if _vf_stale_markers is
-- empty)
CREATE TEMPORARY TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", -1 AS _vf_weight
  FROM "main"."customer_history" AS t
  WHERE t."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to", CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS b
GROUP BY "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
  "record_source", "changed_at", "valid_from", "valid_to"
HAVING SUM(_vf_weight) <> 0;

-- Test 1: ask whether later steps are needed
SELECT 0 - SUM(_vf_weight) FROM "_vf_different" HAVING (0 - SUM(_vf_weight)) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT 0 - SUM(_vf_weight) AS "rows to delete",
    (SELECT COUNT(*) FROM "main"."customer_history") AS "of"
  FROM "_vf_different"
),
"faults" AS (
  SELECT n."rows to delete", n."of" FROM "counts" AS n
  WHERE n."rows to delete" >= 20 AND n."rows to delete" > (n."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Delete the stored rows that are outdated (only if test 2 returned a row)
WITH "different_keys" AS (
  SELECT "customer_hk", MIN("valid_from") AS _vf_since FROM "_vf_different" GROUP BY "customer_hk"
)
DELETE FROM "main"."customer_history" AS "t"
WHERE t."customer_hk" IN (SELECT d."customer_hk" FROM "_vf_different" AS d)
  AND EXISTS(
    SELECT 1 FROM "different_keys" AS s
    WHERE t."customer_hk" = s."customer_hk"
      AND (t."valid_from" >= s._vf_since OR t."valid_from" IS NULL)
  );

-- Test 3: ask whether later steps are needed
SELECT 1 FROM "_vf_different" WHERE "customer_hk" IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
DELETE FROM "main"."customer_history" AS "t" WHERE t."customer_hk" IS NULL;

-- Insert the new rows (only if test 2 returned a row)
INSERT INTO "main"."customer_history" ("customer_hk", "customer_no", "customer_name", "segment",
  "city", "country", "record_source", "changed_at", "valid_from", "valid_to")
WITH "different_keys" AS (
  SELECT "customer_hk", MIN("valid_from") AS _vf_since FROM "_vf_different" GROUP BY "customer_hk"
)
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to"
FROM "_vf_new" AS t
WHERE EXISTS(
  SELECT 1 FROM "different_keys" AS s
  WHERE t."customer_hk" = s."customer_hk"
    AND (t."valid_from" >= s._vf_since OR t."valid_from" IS NULL)
);

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
INSERT INTO "main"."customer_history" ("customer_hk", "customer_no", "customer_name", "segment",
  "city", "country", "record_source", "changed_at", "valid_from", "valid_to")
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to"
FROM "_vf_different" AS t;

-- Note the next build's markers
WITH "totals" AS (
  SELECT "marker", "newest", "rows", "checksum" FROM "_vf_input_totals"
  UNION ALL
  SELECT * FROM "_vf_stored_totals"
  UNION ALL
  SELECT CAST('target' AS TEXT) AS "marker", CAST(NULL AS TIMESTAMP) AS "newest",
    CAST(COALESCE(SUM(_vf_weight), 0) AS NUMERIC(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(HASH(HASH("customer_hk", "customer_no", "customer_name", "segment",
      "city", "country", "record_source", "changed_at", "valid_from", "valid_to")) AS NUMERIC(
        20,0)) * _vf_weight),
      0) AS NUMERIC(38,0)) AS "checksum"
  FROM "_vf_different"
  UNION ALL
  SELECT CAST('input 1' AS TEXT), CAST(NULL AS TIMESTAMP), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS TEXT), CAST(NULL AS TIMESTAMP), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS TEXT), CAST(NULL AS TIMESTAMP), 0, 0
)
SELECT "marker",
  CONCAT_WS('|', COALESCE(CAST(MAX("newest") AS TEXT), ''), CAST(SUM("rows") AS TEXT),
    CAST(SUM("checksum") AS TEXT)) AS "value"
FROM "totals" AS t
GROUP BY "marker"
UNION ALL
SELECT CAST('model' AS TEXT),
  CAST('ec5cbfb21971f44a21eb3414ac0fae6ab4a4ebd7e3decceb4be9d400940a186f' AS TEXT);

-- Count the rows read
SELECT SUM("rows") FROM "_vf_input_totals" WHERE "marker" IN ('input 1', 'input 2');
COMMIT;

-- PIT table pit_customer, declared at shop/models/shop.hbv:52
BEGIN;

-- Count and checksum the inputs
CREATE TEMPORARY TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS TEXT) AS "marker",
  CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00' AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP)) AS "newest", CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(SUM(HASH(HASH(i."customer_hk", i."load_date"))), 0) AS NUMERIC(38,0)) AS "checksum"
FROM "main"."hub_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
UNION ALL
SELECT CAST('input 2' AS TEXT) AS "marker",
  CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00' AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP)) AS "newest", CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(SUM(HASH(HASH(i."customer_hk", i."load_date"))), 0) AS NUMERIC(38,0)) AS "checksum"
FROM "main"."sat_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
UNION ALL
SELECT CAST('input 3' AS TEXT) AS "marker",
  CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00' AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP)) AS "newest", CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(SUM(HASH(HASH(i."customer_hk", i."load_date"))), 0) AS NUMERIC(38,0)) AS "checksum"
FROM "main"."sat_address" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00';

-- Count and checksum the stored rows
CREATE TEMPORARY TABLE "_vf_stored_totals" AS
SELECT 'target' AS "marker", CAST(NULL AS TIMESTAMP) AS "newest",
  CAST(COUNT(*) AS NUMERIC(38,0)) AS "rows",
  CAST(COALESCE(
    SUM(HASH(HASH("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"))), 0) AS NUMERIC(
      38,0)) AS "checksum"
FROM "main"."pit_customer";

-- Find the markers that the older rows no longer add up to
CREATE TEMPORARY TABLE "_vf_stale_markers" AS
WITH "found_less_saved" AS (
  SELECT "marker", "rows", "checksum" FROM "_vf_input_totals"
  WHERE NOT "is_new"
  UNION ALL
  SELECT "marker", "rows", "checksum" FROM "_vf_stored_totals"
  UNION ALL
  SELECT 'input 1', CAST('-51' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-50' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
  UNION ALL
  SELECT 'target', CAST('-102' AS NUMERIC(38,0)), CAST('-1' AS NUMERIC(38,0))
)
SELECT "marker" FROM "found_less_saved" AS m
GROUP BY "marker" HAVING SUM("rows") <> 0 OR SUM("checksum") <> 0;

-- Work out the first and the last day
CREATE TEMPORARY TABLE "_vf_range" AS
SELECT TIMESTAMP '2025-01-01 00:00:00' AS _vf_start, TIMESTAMP '2025-02-28 00:00:00' AS _vf_end;

-- List the snapshots between them
CREATE TEMPORARY TABLE "_vf_snapshots" AS
WITH "period_starts" AS (
  SELECT UNNEST(GENERATE_SERIES(_vf_first, _vf_last, INTERVAL '1' MONTH)) AS _vf_at
  FROM (
    SELECT CAST(DATE_TRUNC('month', _vf_start) AS TIMESTAMP) AS _vf_first, _vf_end AS _vf_last
    FROM "_vf_range"
  ) AS b
),
"period_ends" AS (
  SELECT (_vf_at + INTERVAL '1' MONTH) - INTERVAL '1' SECOND AS _vf_at FROM "period_starts" AS p
)
SELECT _vf_at,
  _vf_at >= TIMESTAMP '2025-01-01 00:00:00'
    AND _vf_at < (TIMESTAMP '2025-02-28 00:00:00' + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers") AS _vf_is_built
FROM "period_ends" AS p
WHERE _vf_at >= (SELECT _vf_start FROM "_vf_range")
  AND _vf_at < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY);

-- Check the number of snapshots; a row here fails the load
WITH "faults" AS (SELECT COUNT(*) AS "snapshots" FROM "_vf_snapshots" HAVING COUNT(*) > 20000)
SELECT * FROM "faults" LIMIT 5;

-- Find the keys with new rows
CREATE TEMPORARY TABLE "_vf_changed_keys" AS
WITH "keys_of_new_rows" AS (
  SELECT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
  UNION ALL
  SELECT i."customer_hk" AS _vf_key FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
    AND CAST(i."load_date" AS TIMESTAMP) <= (
      SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE _vf_is_built
    )
  UNION ALL
  SELECT i."customer_hk" AS _vf_key FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP) > TIMESTAMP '2025-01-31 23:00:00'
    AND CAST(i."load_date" AS TIMESTAMP) <= (
      SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE _vf_is_built
    )
)
SELECT DISTINCT _vf_key FROM "keys_of_new_rows" AS k;

-- Work out the new snapshots, and for the changed keys all snapshots
CREATE TEMPORARY TABLE "_vf_new" AS
WITH "unchanged_keys" AS (
  SELECT DISTINCT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE i."customer_hk" IS NOT NULL
    AND (SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built) IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
),
"hub_keys" AS (
  SELECT h._vf_key, p."sat_customer_ldts" AS _vf_carried_0, p."sat_address_ldts" AS _vf_carried_1
  FROM "unchanged_keys" AS h
  LEFT JOIN "main"."pit_customer" AS p
    ON p."customer_hk" = h._vf_key
      AND p."snapshot_date" = (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      )
),
"load_dates_1" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP) AS _vf_at
  FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) <= (
    SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM "_vf_snapshots"
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST(i."load_date" AS TIMESTAMP) > (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      ))
),
"date_lists_1" AS (
  SELECT _vf_key, LIST_SORT(LIST(_vf_at)) AS _vf_at FROM "load_dates_1" AS h GROUP BY _vf_key
),
"load_dates_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP) AS _vf_at
  FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP) <= (
    SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM "_vf_snapshots"
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST(i."load_date" AS TIMESTAMP) > (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      ))
),
"date_lists_2" AS (
  SELECT _vf_key, LIST_SORT(LIST(_vf_at)) AS _vf_at FROM "load_dates_2" AS h GROUP BY _vf_key
),
"keys_with_dates" AS (
  SELECT k.*, h0._vf_at AS _vf_times_0, h1._vf_at AS _vf_times_1 FROM "hub_keys" AS k
  LEFT JOIN "date_lists_1" AS h0 ON h0._vf_key = k._vf_key
  LEFT JOIN "date_lists_2" AS h1 ON h1._vf_key = k._vf_key
),
"pointers" AS (
  SELECT k._vf_key, k._vf_carried_0, k._vf_carried_1, m._vf_at,
    CASE
      WHEN LEN(k._vf_times_0) <= 32
        THEN LIST_EXTRACT(LIST_FILTER(k._vf_times_0, LAMBDA _vf_time : _vf_time <= m._vf_at), -1)
      ELSE k._vf_times_0[LIST_REDUCE(GENERATE_SERIES(
        CAST(FLOOR(LOG2(LEN(k._vf_times_0))) AS BIGINT), 0, -1),
        LAMBDA _vf_found,
        _vf_bit : CASE
          WHEN k._vf_times_0[_vf_found + (1 << _vf_bit)] <= m._vf_at THEN _vf_found + (1 << _vf_bit)
          ELSE _vf_found
        END,
        CAST(0 AS BIGINT))]
    END AS _vf_pointer_0,
    CASE
      WHEN LEN(k._vf_times_1) <= 32
        THEN LIST_EXTRACT(LIST_FILTER(k._vf_times_1, LAMBDA _vf_time : _vf_time <= m._vf_at), -1)
      ELSE k._vf_times_1[LIST_REDUCE(GENERATE_SERIES(
        CAST(FLOOR(LOG2(LEN(k._vf_times_1))) AS BIGINT), 0, -1),
        LAMBDA _vf_found,
        _vf_bit : CASE
          WHEN k._vf_times_1[_vf_found + (1 << _vf_bit)] <= m._vf_at THEN _vf_found + (1 << _vf_bit)
          ELSE _vf_found
        END,
        CAST(0 AS BIGINT))]
    END AS _vf_pointer_1
  FROM "keys_with_dates" AS k
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots" WHERE NOT _vf_is_built) AS m
),
"hub_keys_2" AS (
  SELECT DISTINCT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE i."customer_hk" IS NOT NULL AND (SELECT MAX(_vf_at) FROM "_vf_snapshots") IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
),
"load_dates_1_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP) AS _vf_at
  FROM "main"."sat_customer" AS i
  WHERE EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
    AND CAST(i."load_date" AS TIMESTAMP) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_1_2" AS (
  SELECT _vf_key, LIST_SORT(LIST(_vf_at)) AS _vf_at FROM "load_dates_1_2" AS h GROUP BY _vf_key
),
"load_dates_2_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP) AS _vf_at
  FROM "main"."sat_address" AS i
  WHERE EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
    AND CAST(i."load_date" AS TIMESTAMP) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_2_2" AS (
  SELECT _vf_key, LIST_SORT(LIST(_vf_at)) AS _vf_at FROM "load_dates_2_2" AS h GROUP BY _vf_key
),
"keys_with_dates_2" AS (
  SELECT k.*, h0._vf_at AS _vf_times_0, h1._vf_at AS _vf_times_1 FROM "hub_keys_2" AS k
  LEFT JOIN "date_lists_1_2" AS h0 ON h0._vf_key = k._vf_key
  LEFT JOIN "date_lists_2_2" AS h1 ON h1._vf_key = k._vf_key
),
"pointers_2" AS (
  SELECT k._vf_key, m._vf_at,
    CASE
      WHEN LEN(k._vf_times_0) <= 32
        THEN LIST_EXTRACT(LIST_FILTER(k._vf_times_0, LAMBDA _vf_time : _vf_time <= m._vf_at), -1)
      ELSE k._vf_times_0[LIST_REDUCE(GENERATE_SERIES(
        CAST(FLOOR(LOG2(LEN(k._vf_times_0))) AS BIGINT), 0, -1),
        LAMBDA _vf_found,
        _vf_bit : CASE
          WHEN k._vf_times_0[_vf_found + (1 << _vf_bit)] <= m._vf_at THEN _vf_found + (1 << _vf_bit)
          ELSE _vf_found
        END,
        CAST(0 AS BIGINT))]
    END AS _vf_pointer_0,
    CASE
      WHEN LEN(k._vf_times_1) <= 32
        THEN LIST_EXTRACT(LIST_FILTER(k._vf_times_1, LAMBDA _vf_time : _vf_time <= m._vf_at), -1)
      ELSE k._vf_times_1[LIST_REDUCE(GENERATE_SERIES(
        CAST(FLOOR(LOG2(LEN(k._vf_times_1))) AS BIGINT), 0, -1),
        LAMBDA _vf_found,
        _vf_bit : CASE
          WHEN k._vf_times_1[_vf_found + (1 << _vf_bit)] <= m._vf_at THEN _vf_found + (1 << _vf_bit)
          ELSE _vf_found
        END,
        CAST(0 AS BIGINT))]
    END AS _vf_pointer_1
  FROM "keys_with_dates_2" AS k
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots") AS m
)
SELECT r._vf_key AS "customer_hk", CAST(r._vf_at AS TIMESTAMP) AS "snapshot_date",
  CAST(COALESCE(r._vf_pointer_0, r._vf_carried_0) AS TIMESTAMP) AS "sat_customer_ldts",
  CAST(COALESCE(r._vf_pointer_1, r._vf_carried_1) AS TIMESTAMP) AS "sat_address_ldts"
FROM "pointers" AS r
UNION ALL
SELECT r._vf_key AS "customer_hk", CAST(r._vf_at AS TIMESTAMP) AS "snapshot_date",
  CAST(r._vf_pointer_0 AS TIMESTAMP) AS "sat_customer_ldts",
  CAST(r._vf_pointer_1 AS TIMESTAMP) AS "sat_address_ldts"
FROM "pointers_2" AS r;

-- Compare those rows with the stored ones
CREATE TEMPORARY TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", -1 AS _vf_weight
  FROM "main"."pit_customer" AS t
  WHERE t."snapshot_date" >= (SELECT _vf_start FROM "_vf_range")
    AND t."snapshot_date" < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY)
    AND NOT (t."snapshot_date" >= TIMESTAMP '2025-01-01 00:00:00'
      AND t."snapshot_date" < (TIMESTAMP '2025-02-28 00:00:00' + INTERVAL '1' DAY)
      AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers"))
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", -1 AS _vf_weight
  FROM "main"."pit_customer" AS t
  WHERE t."snapshot_date" >= (SELECT _vf_start FROM "_vf_range")
    AND t."snapshot_date" < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY)
    AND t."snapshot_date" >= TIMESTAMP '2025-01-01 00:00:00'
    AND t."snapshot_date" < (TIMESTAMP '2025-02-28 00:00:00' + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers")
    AND t."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts",
  CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS b
GROUP BY "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
HAVING SUM(_vf_weight) <> 0;

-- Test 1: ask whether later steps are needed
SELECT 0 - SUM(_vf_weight) FROM "_vf_different"
WHERE "snapshot_date" IN (SELECT _vf_at FROM "_vf_snapshots") HAVING (0 - SUM(_vf_weight)) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT 0 - SUM(_vf_weight) AS "rows to delete",
    (SELECT COUNT(*) FROM "main"."pit_customer") AS "of"
  FROM "_vf_different"
  WHERE "snapshot_date" IN (SELECT _vf_at FROM "_vf_snapshots")
),
"faults" AS (
  SELECT n."rows to delete", n."of" FROM "counts" AS n
  WHERE n."rows to delete" >= 20 AND n."rows to delete" > (n."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Delete the stored rows that are outdated (only if test 2 returned a row)
WITH "different_keys" AS (SELECT "customer_hk", "snapshot_date" FROM "_vf_different")
DELETE FROM "main"."pit_customer" AS "t"
WHERE EXISTS(
  SELECT 1 FROM "different_keys" AS s
  WHERE t."customer_hk" = s."customer_hk"
    AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
);

-- Test 3: ask whether later steps are needed
SELECT 1 FROM "_vf_different" WHERE "customer_hk" IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
DELETE FROM "main"."pit_customer" AS "t" WHERE t."customer_hk" IS NULL;

-- Insert the new rows (only if test 2 returned a row)
INSERT INTO "main"."pit_customer" (
  "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts")
WITH "different_keys" AS (SELECT "customer_hk", "snapshot_date" FROM "_vf_different")
SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts" FROM "_vf_new" AS t
WHERE EXISTS(
  SELECT 1 FROM "different_keys" AS s
  WHERE t."customer_hk" = s."customer_hk"
    AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
);

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
INSERT INTO "main"."pit_customer" (
  "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts")
SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
FROM "_vf_different" AS t;

-- Note the next build's markers
WITH "totals" AS (
  SELECT "marker", "newest", "rows", "checksum" FROM "_vf_input_totals"
  UNION ALL
  SELECT * FROM "_vf_stored_totals"
  UNION ALL
  SELECT CAST('target' AS TEXT) AS "marker", CAST(NULL AS TIMESTAMP) AS "newest",
    CAST(COALESCE(SUM(_vf_weight), 0) AS NUMERIC(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(HASH(
      HASH("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts")) AS NUMERIC(
        20,0)) * _vf_weight),
      0) AS NUMERIC(38,0)) AS "checksum"
  FROM "_vf_different"
  UNION ALL
  SELECT CAST('input 1' AS TEXT), CAST(NULL AS TIMESTAMP), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS TEXT), CAST(NULL AS TIMESTAMP), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS TEXT), CAST(NULL AS TIMESTAMP), 0, 0
)
SELECT "marker",
  CONCAT_WS('|', COALESCE(CAST(MAX("newest") AS TEXT), ''), CAST(SUM("rows") AS TEXT),
    CAST(SUM("checksum") AS TEXT)) AS "value"
FROM "totals" AS t
GROUP BY "marker"
UNION ALL
SELECT CAST('model' AS TEXT),
  CAST('1335836ee59c6b979051cdca41d498de053b4923608dbe3f55c0b7d13930c11e' AS TEXT)
UNION ALL
SELECT CAST('range' AS TEXT),
  (SELECT CONCAT_WS('|', CAST(_vf_start AS TEXT), CAST(_vf_end AS TEXT)) FROM "_vf_range");

-- Count the rows read
SELECT SUM("rows") FROM "_vf_input_totals" WHERE "marker" IN ('input 1', 'input 2', 'input 3');
COMMIT;

-- SQL table sales_lines, declared at shop/models/shop.hbv:79
BEGIN;

-- Make the view match its query
-- Decided at run time: nothing is run if the view is already so. If its columns cannot be replaced,
-- it is dropped and made again, with what depends on it.
CREATE OR REPLACE VIEW "main"."sales_lines" AS
WITH orders AS (
  SELECT order_hk, ordered_at, status,
         ROW_NUMBER() OVER (PARTITION BY order_hk ORDER BY load_date DESC) AS age
  FROM "main"."sat_order"
), order_lines AS (
  SELECT order_line_hk, quantity, unit_price,
         ROW_NUMBER() OVER (PARTITION BY order_line_hk ORDER BY load_date DESC) AS age
  FROM "main"."sat_order_line"
), buyers AS (
  SELECT order_hk, customer_hk,
         ROW_NUMBER() OVER (PARTITION BY order_hk ORDER BY load_date DESC) AS age
  FROM "main"."lnk_order_customer"
)
SELECT o.order_no, l.line_no, c.customer_no, p.product_code, so.ordered_at, so.status,
       sl.quantity, CAST(sl.quantity * sl.unit_price AS DECIMAL(14, 2)) AS amount
FROM "main"."lnk_order_line" l
JOIN order_lines sl ON sl.order_line_hk = l.order_line_hk AND sl.age = 1
JOIN orders so ON so.order_hk = l.order_hk AND so.age = 1
JOIN buyers b ON b.order_hk = l.order_hk AND b.age = 1
JOIN "main"."hub_order" o ON o.order_hk = l.order_hk
JOIN "main"."hub_customer" c ON c.customer_hk = b.customer_hk
JOIN "main"."hub_product" p ON p.product_hk = l.product_hk;
COMMIT;

-- dimension dim_customer, declared at shop/models/sales.hdm:7
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE "_vf_source" AS
SELECT f."customer_no", f."customer_name", f."segment", f."city", f."country",
  CAST(f."valid_from" AS TIMESTAMP) AS _vf_at
FROM (
  SELECT "customer_no", "customer_name", "segment", "city", "country", "valid_from"
  FROM "main"."feed_dim_customer"
) AS f;

-- Refuse rows without a valid_from; a row here fails the load
WITH "faults" AS (
  SELECT s._vf_at AS "valid_from", s."customer_no", s."customer_name", s."segment", s."city",
    s."country"
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL
    AND (s._vf_at IS NULL OR s._vf_at >= TIMESTAMP '9999-12-31 23:59:59')
)
SELECT * FROM "faults" LIMIT 5;

-- Refuse a valid_from in the future; a row here fails the load
WITH "faults" AS (
  SELECT s._vf_at AS "valid_from", s."customer_no", s."customer_name", s."segment", s."city",
    s."country"
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL AND s._vf_at > TIMESTAMP '2025-03-01 23:00:00'
)
SELECT * FROM "faults" LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(
  SELECT 1 FROM "main"."dim_customer" AS t
  WHERE t."is_current" IS DISTINCT FROM (t."date_to" = TIMESTAMP '9999-12-31 23:59:59')
    OR (t."date_to" < TIMESTAMP '1900-01-01 00:00:00' AND t."date_to" <= t."date_from")
    OR t."date_to" IS NULL
);

-- Give undated rows a range (this and the next 3 only if test 1 returned a row)
UPDATE "main"."dim_customer" AS "t"
SET "version" = s."version", "date_from" = s."date_from", "date_to" = s."date_to",
  "is_current" = s."is_current"
FROM (
  SELECT 1 AS "version", TIMESTAMP '1900-01-01 00:00:00' AS "date_from",
    TIMESTAMP '9999-12-31 23:59:59' AS "date_to", TRUE AS "is_current"
) AS s
WHERE t."date_from" IS NULL AND t."date_to" IS NULL;

-- Open the versions that end before all time
UPDATE "main"."dim_customer" AS "t"
SET "date_to" = s."date_to" FROM (SELECT TIMESTAMP '9999-12-31 23:59:59' AS "date_to") AS s
WHERE t."date_to" < TIMESTAMP '1900-01-01 00:00:00' AND t."date_to" <= t."date_from";

-- Flag open versions as current
UPDATE "main"."dim_customer" AS "t"
SET "is_current" = s."is_current" FROM (SELECT TRUE AS "is_current") AS s
WHERE t."is_current" IS DISTINCT FROM (t."date_to" = TIMESTAMP '9999-12-31 23:59:59')
  AND t."date_to" = TIMESTAMP '9999-12-31 23:59:59';

-- Unflag replaced versions
UPDATE "main"."dim_customer" AS "t"
SET "is_current" = s."is_current" FROM (SELECT FALSE AS "is_current") AS s
WHERE t."is_current" IS DISTINCT FROM (t."date_to" = TIMESTAMP '9999-12-31 23:59:59')
  AND EXISTS(
    SELECT 1 FROM "main"."dim_customer" AS n
    WHERE n."customer_no" = t."customer_no" AND n."date_from" >= t."date_to"
  );

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "main"."dim_customer" AS t WHERE t."customer_key" IS NULL);

-- Give a key to stored rows that lack one (only if test 2 returned a row)
WITH "keyless" AS (
  SELECT DISTINCT t."customer_no", t."version" FROM "main"."dim_customer" AS t
  WHERE t."customer_no" IS NOT NULL AND t."customer_key" IS NULL
)
UPDATE "main"."dim_customer" AS "t"
SET "customer_key" = s."customer_key"
FROM (
  SELECT k.*,
    CAST(GREATEST(COALESCE((SELECT MAX("customer_key") FROM "main"."dim_customer"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY k."customer_no", k."version") AS BIGINT) AS "customer_key"
  FROM "keyless" AS k
) AS s
WHERE t."customer_key" IS NULL AND s."customer_no" = t."customer_no"
  AND s."version" IS NOT DISTINCT FROM t."version";

-- Find the new and changed members
CREATE TEMPORARY TABLE "_vf_members" AS
SELECT DISTINCT s."customer_no" FROM "_vf_source" AS s
WHERE s."customer_no" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "main"."dim_customer" AS t
    WHERE s."customer_no" = t."customer_no" AND t."date_to" = TIMESTAMP '9999-12-31 23:59:59'
      AND t."date_from" <= s._vf_at AND s."customer_name" IS NOT DISTINCT FROM t."customer_name"
      AND s."segment" IS NOT DISTINCT FROM t."segment" AND s."city" IS NOT DISTINCT FROM t."city"
      AND s."country" IS NOT DISTINCT FROM t."country"
  );

-- Read their latest versions
CREATE TEMPORARY TABLE "_vf_latest" AS
WITH "versions" AS (
  SELECT t.*,
    ROW_NUMBER() OVER (
      PARTITION BY t."customer_no" ORDER BY t."date_from" DESC, t."version" DESC) AS _vf_place
  FROM "main"."dim_customer" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = t."customer_no")
)
SELECT * FROM "versions" AS t
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TEMPORARY TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER (PARTITION BY s."customer_no", s._vf_at) = 1 AS _vf_sole,
  COALESCE(s._vf_at < o."date_from"
    OR (s._vf_at < k."vaultflow_confirmed"
      AND MAX(CASE WHEN s._vf_at = k."vaultflow_confirmed" THEN 1 ELSE 0 END) OVER (
        PARTITION BY s."customer_no") = 0),
    FALSE) AS _vf_late
FROM "_vf_source" AS s
LEFT JOIN "_vf_latest" AS o ON s."customer_no" = o."customer_no"
LEFT JOIN "main"."vaultflow_seen_dim_customer" AS k ON k."customer_no" = o."customer_no"
WHERE s."customer_no" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = s."customer_no");

-- Collect the rows that share a key
CREATE TEMPORARY TABLE "_vf_duplicates" AS
SELECT DISTINCT r."customer_no", r."customer_name", r."segment", r."city", r."country", r._vf_at
FROM "_vf_rows" AS r
WHERE NOT r._vf_sole AND NOT r._vf_late;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH "counted" AS (
  SELECT r.*, COUNT(*) OVER (PARTITION BY r."customer_no", r._vf_at) AS _vf_variants
  FROM "_vf_duplicates" AS r
),
"faults" AS (
  SELECT r._vf_at AS "valid_from", r."customer_no", r."customer_name", r."segment", r."city",
    r."country"
  FROM "counted" AS r
  WHERE _vf_variants > 1
  ORDER BY r."customer_no", r._vf_at
)
SELECT * FROM "faults" LIMIT 5;

-- Refuse to change a version that starts in the future; a row here fails the load
WITH "faults" AS (
  SELECT "customer_no", "date_from" FROM "_vf_latest"
  WHERE "date_from" > TIMESTAMP '2025-03-01 23:00:00'
)
SELECT * FROM "faults" LIMIT 5;

-- Cut each member's timeline into versions
CREATE TEMPORARY TABLE "_vf_versions" AS
WITH "winners" AS (
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_at FROM "_vf_duplicates"
),
"timeline" AS (
  SELECT o."customer_no", o."customer_name", o."segment", o."city", o."country", 0 AS _vf_incoming,
    o."date_from" AS _vf_moment, o."date_to" AS _vf_until, COALESCE(o."version", 1) AS _vf_version
  FROM "_vf_latest" AS o
  UNION ALL
  SELECT w."customer_no", w."customer_name", w."segment", w."city", w."country", 1 AS _vf_incoming,
    w._vf_at AS _vf_moment, CAST(NULL AS TIMESTAMP) AS _vf_until, CAST(0 AS INTEGER) AS _vf_version
  FROM "winners" AS w
),
"marked" AS (
  SELECT q.*,
    CASE
      WHEN q._vf_incoming = 1
        AND (LAG(q._vf_incoming) OVER w3 IS NULL OR LAG(q._vf_until) OVER w3 <= q._vf_moment
          OR (LAG(q._vf_moment) OVER w3 < q._vf_moment
            AND (q."customer_name" IS DISTINCT FROM LAG(q."customer_name") OVER w3
              OR q."segment" IS DISTINCT FROM LAG(q."segment") OVER w3
              OR q."city" IS DISTINCT FROM LAG(q."city") OVER w3
              OR q."country" IS DISTINCT FROM LAG(q."country") OVER w3)))
        THEN 1
      ELSE 0
    END AS _vf_starts
  FROM "timeline" AS q
  WINDOW w3 AS (PARTITION BY q."customer_no" ORDER BY q._vf_incoming, q._vf_moment)
),
"numbered" AS (
  SELECT q.*, SUM(q._vf_starts) OVER w1 AS _vf_offset,
    FIRST_VALUE(q._vf_version) OVER w1 AS _vf_stored_version,
    MAX(CASE WHEN q._vf_starts = 1 THEN q._vf_moment END) OVER w1 AS _vf_from,
    LEAD(q._vf_moment) OVER w2 AS _vf_next, LEAD(q._vf_starts, 1, 1) OVER w2 AS _vf_ends
  FROM "marked" AS q
  WINDOW w1 AS (
    PARTITION BY q."customer_no"
    ORDER BY q._vf_incoming, q._vf_moment
    ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
    w2 AS (PARTITION BY q."customer_no" ORDER BY q._vf_incoming, q._vf_moment)
)
SELECT q."customer_no", q."customer_name", q."segment", q."city", q."country", q._vf_stored_version,
  q._vf_offset, q._vf_from, q._vf_next
FROM "numbered" AS q
WHERE q._vf_ends = 1;

-- Find the stored versions to correct
CREATE TEMPORARY TABLE "_vf_to_correct" AS
SELECT o."customer_no", o."version", o."date_from", v."customer_name", v."segment", v."city",
  v."country", LEAST(o."date_to", v._vf_next) AS "date_to",
  CASE WHEN v._vf_next IS NOT NULL THEN FALSE ELSE o."is_current" END AS "is_current",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_versions" AS v
JOIN "_vf_latest" AS o ON v."customer_no" = o."customer_no"
WHERE v._vf_offset = 0
  AND (v."customer_name" IS DISTINCT FROM o."customer_name"
    OR v."segment" IS DISTINCT FROM o."segment" OR v."city" IS DISTINCT FROM o."city"
    OR v."country" IS DISTINCT FROM o."country");

-- Correct them (only if _vf_to_correct has rows)
UPDATE "main"."dim_customer" AS "t"
SET "customer_name" = s."customer_name", "segment" = s."segment", "city" = s."city",
  "country" = s."country", "date_to" = s."date_to", "is_current" = s."is_current",
  "load_date" = s."load_date"
FROM "_vf_to_correct" AS s
WHERE s."customer_no" = t."customer_no" AND s."version" IS NOT DISTINCT FROM t."version"
  AND s."date_from" IS NOT DISTINCT FROM t."date_from";

-- Find the stored versions to close
CREATE TEMPORARY TABLE "_vf_to_close" AS
SELECT o."customer_no", o."version", o."date_from", LEAST(o."date_to", v._vf_next) AS "date_to",
  FALSE AS "is_current"
FROM "_vf_versions" AS v
JOIN "_vf_latest" AS o ON v."customer_no" = o."customer_no"
WHERE v._vf_offset = 0 AND v._vf_next IS NOT NULL
  AND NOT (v."customer_name" IS DISTINCT FROM o."customer_name"
    OR v."segment" IS DISTINCT FROM o."segment" OR v."city" IS DISTINCT FROM o."city"
    OR v."country" IS DISTINCT FROM o."country");

-- Close them (only if _vf_to_close has rows)
UPDATE "main"."dim_customer" AS "t"
SET "date_to" = s."date_to", "is_current" = s."is_current" FROM "_vf_to_close" AS s
WHERE s."customer_no" = t."customer_no" AND s."version" IS NOT DISTINCT FROM t."version"
  AND s."date_from" IS NOT DISTINCT FROM t."date_from";

-- Insert the new versions
INSERT INTO "main"."dim_customer" ("customer_no", "customer_name", "segment", "city", "country",
  "version", "date_from", "date_to", "is_current", "load_date", "customer_key")
SELECT v."customer_no", v."customer_name", v."segment", v."city", v."country",
  CAST(v._vf_stored_version + v._vf_offset AS INTEGER) AS "version", v._vf_from AS "date_from",
  COALESCE(v._vf_next, TIMESTAMP '9999-12-31 23:59:59') AS "date_to",
  v._vf_next IS NULL AS "is_current", TIMESTAMP '2025-02-28 23:00:00' AS "load_date",
  CAST(GREATEST(COALESCE((SELECT MAX("customer_key") FROM "main"."dim_customer"), 0), 0)
    + ROW_NUMBER() OVER (ORDER BY v."customer_no", v._vf_offset) AS BIGINT) AS "customer_key"
FROM "_vf_versions" AS v
WHERE v._vf_offset > 0;

-- Add the unknown row, if it is missing
INSERT INTO "main"."dim_customer" (
  "customer_key", "version", "date_from", "date_to", "is_current", "load_date")
SELECT CAST(0 AS BIGINT) AS "customer_key", 1 AS "version",
  TIMESTAMP '1900-01-01 00:00:00' AS "date_from", TIMESTAMP '9999-12-31 23:59:59' AS "date_to",
  TRUE AS "is_current", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(SELECT 1 FROM "main"."dim_customer" AS t WHERE "customer_key" = CAST(0 AS BIGINT));

-- Collect the rejected rows: NULL key
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT s._vf_at AS "valid_from", s."customer_no", s."customer_name", s."segment", s."city",
    s."country", 'NULL key' AS _vf_reason
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('valid_from',
    CASE
      WHEN STRPOS(CAST(CAST(r."valid_from" AS TIMESTAMP) AS TEXT), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."valid_from" AS TIMESTAMP) AS TEXT), '0'), '.')
      ELSE CAST(CAST(r."valid_from" AS TIMESTAMP) AS TEXT)
    END,
    'customer_no', r."customer_no", 'customer_name', r."customer_name", 'segment', r."segment",
    'city', r."city", 'country', r."country") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'dim_customer' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'dim_customer' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Test 3: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_rows" AS r WHERE r._vf_late);

-- Collect the rejected rows: late (only if test 3 returned a row)
CREATE TEMPORARY TABLE "_vf_late_rows" AS
WITH "in_order" AS NOT MATERIALIZED (
  SELECT t."customer_no", t."customer_name", t."segment", t."city", t."country",
    t."date_from" AS _vf_at,
    ROW_NUMBER() OVER (
      PARTITION BY t."customer_no"
      ORDER BY t."date_from" NULLS FIRST, t."version" NULLS FIRST) AS _vf_place
  FROM "main"."dim_customer" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = t."customer_no")
),
"timeline" AS (
  SELECT v."customer_no", v._vf_at, v._vf_place FROM "in_order" AS v
  UNION ALL
  SELECT r."customer_no", r._vf_at, CAST(NULL AS INTEGER) AS _vf_place FROM "_vf_rows" AS r
  WHERE r._vf_late
),
"held" AS (
  SELECT q."customer_no", q._vf_at,
    COALESCE(MAX(q._vf_place) OVER (
      PARTITION BY q."customer_no"
      ORDER BY q._vf_at NULLS FIRST, q._vf_place
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
      1) AS _vf_place
  FROM "timeline" AS q
),
"their_versions" AS (
  SELECT v."customer_no", v."customer_name", v."segment", v."city", v."country", h._vf_at
  FROM "held" AS h
  JOIN "in_order" AS v ON h."customer_no" = v."customer_no" AND h._vf_place = v._vf_place
),
"rejected_rows" AS (
  SELECT r._vf_at AS "valid_from", r."customer_no", r."customer_name", r."segment", r."city",
    r."country", 'late' AS _vf_reason
  FROM "_vf_rows" AS r
  WHERE r._vf_late
    AND NOT EXISTS(
      SELECT 1 FROM "their_versions" AS t
      WHERE r."customer_no" = t."customer_no"
        AND r."customer_name" IS NOT DISTINCT FROM t."customer_name"
        AND r."segment" IS NOT DISTINCT FROM t."segment" AND r."city" IS NOT DISTINCT FROM t."city"
        AND r."country" IS NOT DISTINCT FROM t."country" AND t._vf_at = r._vf_at
    )
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('valid_from',
    CASE
      WHEN STRPOS(CAST(CAST(r."valid_from" AS TIMESTAMP) AS TEXT), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."valid_from" AS TIMESTAMP) AS TEXT), '0'), '.')
      ELSE CAST(CAST(r."valid_from" AS TIMESTAMP) AS TEXT)
    END,
    'customer_no', r."customer_no", 'customer_name', r."customer_name", 'segment', r."segment",
    'city', r."city", 'country', r."country") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'dim_customer' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_late_rows" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'dim_customer' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Count the late rows that come with a later one, and so are no accident (only if test 3 returned a
-- row)
CREATE TEMPORARY TABLE "_vf_history" AS
WITH "in_order" AS NOT MATERIALIZED (
  SELECT t."customer_no", t."customer_name", t."segment", t."city", t."country",
    t."date_from" AS _vf_at,
    ROW_NUMBER() OVER (
      PARTITION BY t."customer_no"
      ORDER BY t."date_from" NULLS FIRST, t."version" NULLS FIRST) AS _vf_place
  FROM "main"."dim_customer" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = t."customer_no")
),
"timeline" AS (
  SELECT v."customer_no", v._vf_at, v._vf_place FROM "in_order" AS v
  UNION ALL
  SELECT r."customer_no", r._vf_at, CAST(NULL AS INTEGER) AS _vf_place FROM "_vf_rows" AS r
  WHERE r._vf_late
),
"held" AS (
  SELECT q."customer_no", q._vf_at,
    COALESCE(MAX(q._vf_place) OVER (
      PARTITION BY q."customer_no"
      ORDER BY q._vf_at NULLS FIRST, q._vf_place
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
      1) AS _vf_place
  FROM "timeline" AS q
),
"their_versions" AS (
  SELECT v."customer_no", v."customer_name", v."segment", v."city", v."country", h._vf_at
  FROM "held" AS h
  JOIN "in_order" AS v ON h."customer_no" = v."customer_no" AND h._vf_place = v._vf_place
),
"newest_dates" AS (
  SELECT "customer_no", MAX(_vf_at) AS _vf_at FROM "_vf_rows" GROUP BY "customer_no"
)
SELECT 1 AS _vf_one FROM "_vf_rows" AS r
WHERE r._vf_late
  AND NOT EXISTS(
    SELECT 1 FROM "their_versions" AS t
    WHERE r."customer_no" = t."customer_no"
      AND r."customer_name" IS NOT DISTINCT FROM t."customer_name"
      AND r."segment" IS NOT DISTINCT FROM t."segment" AND r."city" IS NOT DISTINCT FROM t."city"
      AND r."country" IS NOT DISTINCT FROM t."country" AND t._vf_at = r._vf_at
  )
  AND EXISTS(
    SELECT 1 FROM "newest_dates" AS n
    WHERE n."customer_no" = r."customer_no" AND n._vf_at > r._vf_at
  );

-- Find the members whose newest row is not stored
CREATE TEMPORARY TABLE "_vf_confirmed" AS
WITH "newest_dates" AS (
  SELECT s."customer_no", MAX(s._vf_at) AS "vaultflow_confirmed" FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL AND s._vf_at IS NOT NULL
  GROUP BY s."customer_no"
)
SELECT n."customer_no", n."vaultflow_confirmed" FROM "newest_dates" AS n
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."dim_customer" AS t
  WHERE t."customer_no" = n."customer_no" AND t."date_from" >= n."vaultflow_confirmed"
)
  AND NOT EXISTS(
    SELECT 1 FROM "main"."vaultflow_seen_dim_customer" AS t
    WHERE t."customer_no" = n."customer_no" AND t."vaultflow_confirmed" >= n."vaultflow_confirmed"
  );

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
DELETE FROM "main"."vaultflow_seen_dim_customer" AS "t"
WHERE EXISTS(
  SELECT 1 FROM (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed") AS s
  WHERE s."customer_no" = t."customer_no"
);

-- Remember the new ones
INSERT INTO "main"."vaultflow_seen_dim_customer" ("customer_no", "vaultflow_confirmed")
SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed";

-- Count the rows late
SELECT COUNT(*) FROM "_vf_rows" AS r WHERE r._vf_late;
COMMIT;

-- dimension dim_product, declared at shop/models/sales.hdm:43
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE "_vf_source" AS
SELECT f."product_code", f."product_name", f."category",
  CAST(f."list_price" AS NUMERIC(11,2)) AS "list_price", CAST(f."load_date" AS TIMESTAMP) AS _vf_at
FROM (
  SELECT "product_code", "product_name", "category", "list_price", "load_date"
  FROM "main"."feed_dim_product"
) AS f;

-- Refuse a load_date in the future; a row here fails the load
WITH "faults" AS (
  SELECT s."product_code", s."product_name", s."category", s."list_price", s._vf_at AS "load_date"
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NOT NULL AND s._vf_at > TIMESTAMP '2025-03-01 23:00:00'
)
SELECT * FROM "faults" LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "main"."dim_product" AS t WHERE t."product_key" IS NULL);

-- Give a key to stored rows that lack one (only if test 1 returned a row)
WITH "keyless" AS (
  SELECT DISTINCT t."product_code" FROM "main"."dim_product" AS t
  WHERE t."product_code" IS NOT NULL AND t."product_key" IS NULL
)
UPDATE "main"."dim_product" AS "t"
SET "product_key" = s."product_key"
FROM (
  SELECT k.*,
    CAST(GREATEST(COALESCE((SELECT MAX("product_key") FROM "main"."dim_product"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY k."product_code") AS BIGINT) AS "product_key"
  FROM "keyless" AS k
) AS s
WHERE t."product_key" IS NULL AND s."product_code" = t."product_code";

-- Find the new and changed members
CREATE TEMPORARY TABLE "_vf_members" AS
SELECT DISTINCT s."product_code" FROM "_vf_source" AS s
WHERE s."product_code" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "main"."dim_product" AS t
    WHERE s."product_code" = t."product_code"
      AND s."product_name" IS NOT DISTINCT FROM t."product_name"
      AND s."category" IS NOT DISTINCT FROM t."category"
      AND s."list_price" IS NOT DISTINCT FROM t."list_price"
  );

-- Read their latest versions
CREATE TEMPORARY TABLE "_vf_latest" AS
WITH "versions" AS (
  SELECT t.*,
    ROW_NUMBER() OVER (PARTITION BY t."product_code" ORDER BY t."load_date" DESC) AS _vf_place
  FROM "main"."dim_product" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = t."product_code")
)
SELECT * FROM "versions" AS t
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TEMPORARY TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER w1 = 1 AS _vf_sole, RANK() OVER w1 = 1 AS _vf_newest,
  COALESCE(s._vf_at < o."load_date"
    OR (s._vf_at < k."vaultflow_confirmed"
      AND MAX(CASE WHEN s._vf_at = k."vaultflow_confirmed" THEN 1 ELSE 0 END) OVER (
        PARTITION BY s."product_code") = 0),
    FALSE) AS _vf_late
FROM "_vf_source" AS s
LEFT JOIN "_vf_latest" AS o ON s."product_code" = o."product_code"
LEFT JOIN "main"."vaultflow_seen_dim_product" AS k ON k."product_code" = o."product_code"
WHERE s."product_code" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = s."product_code")
WINDOW w1 AS (PARTITION BY s."product_code" ORDER BY s._vf_at DESC);

-- Collect the rows that share a key
CREATE TEMPORARY TABLE "_vf_duplicates" AS
SELECT DISTINCT r."product_code", r."product_name", r."category", r."list_price", r._vf_at
FROM "_vf_rows" AS r
WHERE r._vf_newest AND NOT r._vf_sole AND NOT r._vf_late;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH "counted" AS (
  SELECT r.*, COUNT(*) OVER (PARTITION BY r."product_code") AS _vf_variants
  FROM "_vf_duplicates" AS r
),
"faults" AS (
  SELECT r."product_code", r."product_name", r."category", r."list_price" FROM "counted" AS r
  WHERE _vf_variants > 1
  ORDER BY r."product_code"
)
SELECT * FROM "faults" LIMIT 5;

-- Overwrite the changed members
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
)
UPDATE "main"."dim_product" AS "t"
SET "product_name" = s."product_name", "category" = s."category", "list_price" = s."list_price",
  "load_date" = s."load_date"
FROM (
  SELECT w."product_code", w."product_name", w."category", w."list_price", w._vf_at AS "load_date"
  FROM "winners" AS w
) AS s
WHERE s."product_code" = t."product_code"
  AND (s."product_name" IS DISTINCT FROM t."product_name"
    OR s."category" IS DISTINCT FROM t."category"
    OR s."list_price" IS DISTINCT FROM t."list_price");

-- Insert the new members
INSERT INTO "main"."dim_product" (
  "product_code", "product_name", "category", "list_price", "load_date", "product_key")
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
)
SELECT w."product_code", w."product_name", w."category", w."list_price", w._vf_at AS "load_date",
  CAST(GREATEST(COALESCE((SELECT MAX("product_key") FROM "main"."dim_product"), 0), 0)
    + ROW_NUMBER() OVER (ORDER BY w."product_code") AS BIGINT) AS "product_key"
FROM "winners" AS w
WHERE NOT EXISTS(SELECT 1 FROM "main"."dim_product" AS t WHERE w."product_code" = t."product_code");

-- Add the unknown row, if it is missing
INSERT INTO "main"."dim_product" ("product_key", "load_date")
SELECT CAST(0 AS BIGINT) AS "product_key", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
WHERE NOT EXISTS(SELECT 1 FROM "main"."dim_product" AS t WHERE "product_key" = CAST(0 AS BIGINT));

-- Collect the rejected rows: NULL key
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT s."product_code", s."product_name", s."category", s."list_price", 'NULL key' AS _vf_reason
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('product_code', r."product_code", 'product_name', r."product_name", 'category',
    r."category", 'list_price', r."list_price") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'dim_product' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'dim_product' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_rows" AS r WHERE r._vf_late AND r._vf_newest);

-- Collect the rejected rows: late (only if test 2 returned a row)
CREATE TEMPORARY TABLE "_vf_late_rows" AS
WITH "their_versions" AS (
  SELECT t."product_code", t."product_name", t."category", t."list_price"
  FROM "main"."dim_product" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = t."product_code")
),
"rejected_rows" AS (
  SELECT r."product_code", r."product_name", r."category", r."list_price", 'late' AS _vf_reason
  FROM "_vf_rows" AS r
  WHERE r._vf_late AND r._vf_newest
    AND NOT EXISTS(
      SELECT 1 FROM "their_versions" AS t
      WHERE r."product_code" = t."product_code"
        AND r."product_name" IS NOT DISTINCT FROM t."product_name"
        AND r."category" IS NOT DISTINCT FROM t."category"
        AND r."list_price" IS NOT DISTINCT FROM t."list_price"
    )
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('product_code', r."product_code", 'product_name', r."product_name", 'category',
    r."category", 'list_price', r."list_price") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'dim_product' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_late_rows" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'dim_product' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);

-- Count the late rows that come with a later one, and so are no accident (only if test 2 returned a
-- row)
CREATE TEMPORARY TABLE "_vf_history" AS
WITH "their_versions" AS (
  SELECT t."product_code", t."product_name", t."category", t."list_price"
  FROM "main"."dim_product" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = t."product_code")
),
"newest_dates" AS (
  SELECT "product_code", MAX(_vf_at) AS _vf_at FROM "_vf_rows" GROUP BY "product_code"
)
SELECT 1 AS _vf_one FROM "_vf_rows" AS r
WHERE r._vf_late AND r._vf_newest
  AND NOT EXISTS(
    SELECT 1 FROM "their_versions" AS t
    WHERE r."product_code" = t."product_code"
      AND r."product_name" IS NOT DISTINCT FROM t."product_name"
      AND r."category" IS NOT DISTINCT FROM t."category"
      AND r."list_price" IS NOT DISTINCT FROM t."list_price"
  )
  AND EXISTS(
    SELECT 1 FROM "newest_dates" AS n
    WHERE n."product_code" = r."product_code" AND n._vf_at > r._vf_at
  );

-- Find the members whose newest row is not stored
CREATE TEMPORARY TABLE "_vf_confirmed" AS
WITH "newest_dates" AS (
  SELECT s."product_code", MAX(s._vf_at) AS "vaultflow_confirmed" FROM "_vf_source" AS s
  WHERE s."product_code" IS NOT NULL AND s._vf_at IS NOT NULL
  GROUP BY s."product_code"
)
SELECT n."product_code", n."vaultflow_confirmed" FROM "newest_dates" AS n
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."dim_product" AS t
  WHERE t."product_code" = n."product_code" AND t."load_date" >= n."vaultflow_confirmed"
)
  AND NOT EXISTS(
    SELECT 1 FROM "main"."vaultflow_seen_dim_product" AS t
    WHERE t."product_code" = n."product_code" AND t."vaultflow_confirmed" >= n."vaultflow_confirmed"
  );

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
DELETE FROM "main"."vaultflow_seen_dim_product" AS "t"
WHERE EXISTS(
  SELECT 1 FROM (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed") AS s
  WHERE s."product_code" = t."product_code"
);

-- Remember the new ones
INSERT INTO "main"."vaultflow_seen_dim_product" ("product_code", "vaultflow_confirmed")
SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed";

-- Count the rows late
SELECT COUNT(*) FROM "_vf_rows" AS r WHERE r._vf_late AND r._vf_newest;

-- Count the rows superseded
SELECT COUNT(*) FROM "_vf_rows" AS r WHERE NOT r._vf_newest;
COMMIT;

-- dimension dim_date, declared at shop/models/sales.hdm:77
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE "_vf_source" AS
SELECT CAST(f."date_key" AS INTEGER) AS "date_key", CAST(f."full_date" AS TIMESTAMP) AS "full_date",
  CAST(f."year" AS SMALLINT) AS "year", CAST(f."month" AS SMALLINT) AS "month", f."month_name",
  f."is_weekend"
FROM (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend"
  FROM "main"."feed_dim_date"
) AS f;

-- Find the new and changed members
CREATE TEMPORARY TABLE "_vf_members" AS
SELECT DISTINCT s."date_key" FROM "_vf_source" AS s
WHERE s."date_key" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "main"."dim_date" AS t
    WHERE s."date_key" = t."date_key" AND s."full_date" IS NOT DISTINCT FROM t."full_date"
      AND s."year" IS NOT DISTINCT FROM t."year" AND s."month" IS NOT DISTINCT FROM t."month"
      AND s."month_name" IS NOT DISTINCT FROM t."month_name"
      AND s."is_weekend" IS NOT DISTINCT FROM t."is_weekend"
  );

-- Collect their rows, and mark the newest
CREATE TEMPORARY TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER (PARTITION BY s."date_key") = 1 AS _vf_sole FROM "_vf_source" AS s
WHERE s."date_key" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."date_key" = s."date_key");

-- Collect the rows that share a key
CREATE TEMPORARY TABLE "_vf_duplicates" AS
SELECT DISTINCT r."date_key", r."full_date", r."year", r."month", r."month_name", r."is_weekend"
FROM "_vf_rows" AS r
WHERE NOT r._vf_sole;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH "counted" AS (
  SELECT r.*, COUNT(*) OVER (PARTITION BY r."date_key") AS _vf_variants FROM "_vf_duplicates" AS r
),
"faults" AS (
  SELECT r."date_key", r."full_date", r."year", r."month", r."month_name", r."is_weekend"
  FROM "counted" AS r
  WHERE _vf_variants > 1
  ORDER BY r."date_key"
)
SELECT * FROM "faults" LIMIT 5;

-- Overwrite the changed members
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
)
UPDATE "main"."dim_date" AS "t"
SET "full_date" = s."full_date", "year" = s."year", "month" = s."month",
  "month_name" = s."month_name", "is_weekend" = s."is_weekend", "load_date" = s."load_date"
FROM (
  SELECT w."date_key", w."full_date", w."year", w."month", w."month_name", w."is_weekend",
    TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
  FROM "winners" AS w
) AS s
WHERE s."date_key" = t."date_key"
  AND (s."full_date" IS DISTINCT FROM t."full_date" OR s."year" IS DISTINCT FROM t."year"
    OR s."month" IS DISTINCT FROM t."month" OR s."month_name" IS DISTINCT FROM t."month_name"
    OR s."is_weekend" IS DISTINCT FROM t."is_weekend");

-- Insert the new members
INSERT INTO "main"."dim_date" (
  "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date")
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
)
SELECT w."date_key", w."full_date", w."year", w."month", w."month_name", w."is_weekend",
  TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "winners" AS w
WHERE NOT EXISTS(SELECT 1 FROM "main"."dim_date" AS t WHERE w."date_key" = t."date_key");

-- Collect the rejected rows: NULL key
CREATE TEMPORARY TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT s."date_key", s."full_date", s."year", s."month", s."month_name", s."is_weekend",
    'NULL key' AS _vf_reason
  FROM "_vf_source" AS s
  WHERE s."date_key" IS NULL
)
SELECT _vf_reason AS "reason",
  CAST(JSON_OBJECT('date_key', r."date_key", 'full_date',
    CASE
      WHEN STRPOS(CAST(CAST(r."full_date" AS TIMESTAMP) AS TEXT), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."full_date" AS TIMESTAMP) AS TEXT), '0'), '.')
      ELSE CAST(CAST(r."full_date" AS TIMESTAMP) AS TEXT)
    END,
    'year', r."year", 'month', r."month", 'month_name', r."month_name", 'is_weekend',
    r."is_weekend") AS TEXT) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT 'dim_date' AS "table_name", r."reason", r."content",
  MD5(r."content") AS "content_hash", TIMESTAMP '2025-02-28 23:00:00' AS "load_date"
FROM "_vf_rejected" AS r
WHERE NOT EXISTS(
  SELECT 1 FROM "main"."vaultflow_rejects" AS "kept"
  WHERE "kept"."table_name" = 'dim_date' AND "kept"."reason" = r."reason"
    AND "kept"."content_hash" = MD5(r."content")
);
COMMIT;

-- fact fact_sales, declared at shop/models/sales.hdm:153
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE "_vf_source" AS
SELECT f."order_no", f."line_no", f."quantity", f."amount", f."ordered_at", f."customer_no",
  f."product_code"
FROM (
  SELECT "order_no", "line_no", "quantity", "amount", "ordered_at", "customer_no", "product_code"
  FROM "main"."feed_fact_sales"
) AS f;

-- Look up the keys of the dimensions
CREATE TEMPORARY TABLE "_vf_batch" AS
WITH "customer_key_many_versions" AS NOT MATERIALIZED (
  SELECT DISTINCT d."customer_no", 1 AS _vf_is_version FROM "main"."dim_customer" AS d
  WHERE d."version" > 50
),
"customer_key_timeline" AS (
  SELECT m."customer_no", d."date_from" AS _vf_at, 1 AS _vf_is_version
  FROM "main"."dim_customer" AS d
  JOIN "customer_key_many_versions" AS m ON d."customer_no" = m."customer_no"
  UNION ALL
  SELECT DISTINCT m."customer_no",
    COALESCE(CAST(f."ordered_at" AS TIMESTAMP), TIMESTAMP '9999-12-31 23:59:59') AS _vf_at,
    0 AS _vf_is_version
  FROM "_vf_source" AS f
  JOIN "customer_key_many_versions" AS m ON f."customer_no" = m."customer_no"
),
"customer_key_counted" AS (
  SELECT e.*,
    SUM(_vf_is_version) OVER (
      PARTITION BY "customer_no"
      ORDER BY _vf_at NULLS FIRST, _vf_is_version DESC
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _vf_place
  FROM "customer_key_timeline" AS e
),
"customer_key_places" AS (
  SELECT "customer_no", _vf_at, CAST(GREATEST(_vf_place, 1) AS BIGINT) AS _vf_place
  FROM "customer_key_counted" AS e
  WHERE _vf_is_version = 0
),
"customer_key_lookup" AS (
  SELECT d."customer_no", d."customer_key" AS _vf_key,
    CASE WHEN ROW_NUMBER() OVER w1 > 1 THEN d."date_from" END AS _vf_from,
    CASE WHEN m._vf_is_version IS NOT NULL THEN ROW_NUMBER() OVER w1 ELSE 0 END AS _vf_place,
    LEAST(CASE WHEN d."date_to" <= TIMESTAMP '2025-02-28 23:00:00' THEN d."date_to" END,
      LEAD(d."date_from") OVER w1) AS _vf_to
  FROM "main"."dim_customer" AS d
  LEFT JOIN "customer_key_many_versions" AS m ON d."customer_no" = m."customer_no"
  WHERE d."customer_no" IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_source" AS f WHERE f."customer_no" = d."customer_no")
  WINDOW w1 AS (
    PARTITION BY d."customer_no" ORDER BY d."date_from" NULLS FIRST, d."version" NULLS FIRST)
),
"product_key_lookup" AS (
  SELECT d."product_code", d."product_key" AS _vf_key,
    COUNT(*) OVER (PARTITION BY d."product_code") AS _vf_copies
  FROM "main"."dim_product" AS d
  WHERE d."product_code" IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_source" AS f WHERE f."product_code" = d."product_code")
)
SELECT CAST(((DATE_PART('year', CAST(f."ordered_at" AS TIMESTAMP)) * 10000)
  + (DATE_PART('month', CAST(f."ordered_at" AS TIMESTAMP)) * 100))
  + DATE_PART('day', CAST(f."ordered_at" AS TIMESTAMP)) AS INTEGER) AS "date_key",
  COALESCE(d1._vf_key, CAST(0 AS BIGINT)) AS "customer_key",
  COALESCE(CASE
    WHEN d2._vf_copies > 1
      THEN ERROR('<vaultflow>'
        || COALESCE('dimension ''dim_product'' holds the member '''
          || CAST(d2."product_code" AS TEXT) || ''' twice
Delete one of the two rows.',
          'a member is there twice')
        || '<vaultflow>')
    ELSE d2._vf_key
  END,
    CAST(0 AS BIGINT)) AS "product_key",
  f."order_no", CAST(f."line_no" AS SMALLINT) AS "line_no",
  CAST(f."quantity" AS SMALLINT) AS "quantity", CAST(f."amount" AS NUMERIC(14,2)) AS "amount"
FROM "_vf_source" AS f
LEFT JOIN "customer_key_places" AS "d1_place"
  ON f."customer_no" = "d1_place"."customer_no"
    AND "d1_place"._vf_at = COALESCE(
      CAST(f."ordered_at" AS TIMESTAMP), TIMESTAMP '9999-12-31 23:59:59')
LEFT JOIN "customer_key_lookup" AS d1
  ON f."customer_no" = d1."customer_no" AND d1._vf_place = COALESCE("d1_place"._vf_place, 0)
    AND (d1._vf_from IS NULL
      OR d1._vf_from <= COALESCE(
        CAST(f."ordered_at" AS TIMESTAMP), TIMESTAMP '9999-12-31 23:59:59'))
    AND (d1._vf_to IS NULL
      OR COALESCE(CAST(f."ordered_at" AS TIMESTAMP), TIMESTAMP '9999-12-31 23:59:59') < d1._vf_to)
LEFT JOIN "product_key_lookup" AS d2 ON f."product_code" = d2."product_code";

-- Refuse an empty source; a row here fails the load
WITH "faults" AS (SELECT 0 AS "rows" WHERE NOT EXISTS(SELECT 1 FROM "_vf_batch"))
SELECT * FROM "faults" LIMIT 5;

-- Find the rows that are not stored
CREATE TEMPORARY TABLE "_vf_new" AS
SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
FROM "_vf_batch"
EXCEPT ALL
SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
  t."amount"
FROM "main"."fact_sales" AS t;

-- Note whether the batch lacks a stored row
CREATE TEMPORARY TABLE "_vf_differs" AS
WITH "compared_rows" AS (SELECT t."date_key" FROM "main"."fact_sales" AS t),
"counts" AS (
  SELECT COUNT(*) - (SELECT COUNT(*) FROM "_vf_batch") AS _vf_lost FROM "compared_rows" AS u
)
SELECT _vf_lost FROM "counts" AS n
WHERE (_vf_lost + (SELECT COUNT(*) FROM "_vf_new")) > 0;

-- If it lacks none, insert the new rows (only if _vf_differs is empty)
INSERT INTO "main"."fact_sales" (
  "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount")
SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
FROM "_vf_new";

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(SELECT 1 FROM "_vf_batch") AND (SELECT MAX(_vf_lost) FROM "_vf_differs") >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT (SELECT MAX(_vf_lost) FROM "_vf_differs") AS "rows to delete",
    (SELECT COUNT(*) FROM "main"."fact_sales") AS "of"
),
"faults" AS (
  SELECT n."rows to delete", n."of" FROM "counts" AS n
  WHERE n."rows to delete" >= 20 AND n."rows to delete" > (n."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Otherwise delete the rows that the batch replaces (this and the next 1 only if _vf_differs has
-- rows)
DELETE FROM "main"."fact_sales" AS "t" WHERE TRUE;

-- Insert the batch in their place
INSERT INTO "main"."fact_sales" (
  "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount")
SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
FROM "_vf_batch";

-- Run the table's tests
-- A test that fails then asks for its sample rows.
WITH "tested_rows" AS (
  SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
    t."amount"
  FROM "main"."fact_sales" AS t
)
SELECT COUNT(*) AS _vf_rows FROM "tested_rows" AS f;
WITH _vf_tested_rows AS (
  SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
    t."amount"
  FROM "main"."fact_sales" AS t
),
_vf_this AS (
  SELECT f."date_key", f."customer_key", f."product_key", f."order_no", f."line_no", f."quantity",
    f."amount"
  FROM "_vf_tested_rows" AS f
),
_vf_users_query AS (SELECT * FROM _vf_this WHERE amount < 0)
SELECT q.*, COUNT(*) OVER () AS _vf_total FROM "_vf_users_query" AS q LIMIT 5;

-- Count the rows already stored
SELECT CASE
  WHEN NOT EXISTS(SELECT 1 FROM "_vf_differs")
    THEN (SELECT COUNT(*) FROM "_vf_batch") - (SELECT COUNT(*) FROM "_vf_new")
END;

-- Count the rows unknown
SELECT COUNT(*) FROM "_vf_batch" AS b
WHERE b."customer_key" IS NULL OR b."customer_key" = CAST(0 AS BIGINT) OR b."product_key" IS NULL
  OR b."product_key" = CAST(0 AS BIGINT);

-- Count the rows unmatched, if any are unknown
SELECT (
  SELECT COUNT(
    CASE WHEN b."customer_key" IS NULL OR b."customer_key" = CAST(0 AS BIGINT) THEN 1 END)
    + COUNT(CASE
      WHEN b."product_key" IS NULL OR b."product_key" = CAST(0 AS BIGINT) THEN 1
    END) AS "total"
  FROM "_vf_batch" AS b
)
  - (
    SELECT COUNT(CASE WHEN f."customer_no" IS NULL THEN 1 END)
      + COUNT(CASE WHEN f."product_code" IS NULL THEN 1 END) AS "total"
    FROM "_vf_source" AS f
  ) AS "unmatched";
COMMIT;
