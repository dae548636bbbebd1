-- hub hub_customer, declared at shop/models/shop.hdv:7

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT
  CAST('00000000000000000000000000000000' AS TEXT) AS "customer_hk",
  'UNKNOWN' AS "customer_no",
  'UNKNOWN' AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."hub_customer" AS "t"
    WHERE
      "t"."customer_hk" = CAST('00000000000000000000000000000000' AS TEXT)
  );

CREATE TEMPORARY TABLE "_vf_new_1" ON COMMIT DROP AS
SELECT
  "f"."customer_no",
  CASE
    WHEN NOT CASE
      WHEN ASCII("f"."customer_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."customer_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH("f"."customer_no") = LENGTH("f"."customer_no")
        AND ASCII("f"."customer_no") > 32
        AND ASCII(RIGHT("f"."customer_no", 1)) > 32
        THEN (
          UPPER("f"."customer_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."customer_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."customer_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "customer_no",
    "customer_name",
    "segment",
    "changed_at"
  FROM "main"."feed_customers"
) AS "f";

ANALYZE "_vf_new_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."customer_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'hub_customer' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'hub_customer'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_crowded__vf_hash" ON COMMIT DROP AS
SELECT
  "_vf_mark"
FROM (
  SELECT
    "_vf_mark"
  FROM (
    SELECT
      HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
  ) AS "v"
  ORDER BY
    "_vf_mark"
  OFFSET 0
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_crowded__vf_hash";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "customer_hk",
  "f"."customer_no",
  CAST('shop.customers' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    "f"."_vf_hash" IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "main"."hub_customer" AS "t"
    WHERE
      "t"."customer_hk" = "f"."_vf_hash"
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_new_1_crowded__vf_hash" AS "c"
    WHERE
      "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "customer_hk",
  "f"."customer_no",
  CAST('shop.customers' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" COLLATE "C" ORDER BY "f"."customer_no" COLLATE "C") AS "_vf_rank"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "main"."hub_customer" AS "t"
      WHERE
        "t"."customer_hk" = "f"."_vf_hash"
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
    )
) AS "f"
WHERE
  "_vf_rank" = 1;

CREATE TEMPORARY TABLE "_vf_new_2" ON COMMIT DROP AS
SELECT
  "f"."customer_no",
  CASE
    WHEN NOT CASE
      WHEN ASCII("f"."customer_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."customer_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH("f"."customer_no") = LENGTH("f"."customer_no")
        AND ASCII("f"."customer_no") > 32
        AND ASCII(RIGHT("f"."customer_no", 1)) > 32
        THEN (
          UPPER("f"."customer_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."customer_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."customer_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "customer_no",
    "city",
    "country",
    "changed_at"
  FROM "main"."feed_addresses"
) AS "f";

ANALYZE "_vf_new_2";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_2_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."customer_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no"
  FROM "_vf_new_2" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
ANALYZE "_vf_new_2_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'hub_customer' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_2_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'hub_customer'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_2_crowded__vf_hash" ON COMMIT DROP AS
SELECT
  "_vf_mark"
FROM (
  SELECT
    "_vf_mark"
  FROM (
    SELECT
      HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
    FROM "_vf_new_2" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
  ) AS "v"
  ORDER BY
    "_vf_mark"
  OFFSET 0
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
ANALYZE "_vf_new_2_crowded__vf_hash";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "customer_hk",
  "f"."customer_no",
  CAST('shop.addresses' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_2" AS "f"
WHERE
  NOT (
    "f"."_vf_hash" IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "main"."hub_customer" AS "t"
    WHERE
      "t"."customer_hk" = "f"."_vf_hash"
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_new_2_crowded__vf_hash" AS "c"
    WHERE
      "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "customer_hk",
  "f"."customer_no",
  CAST('shop.addresses' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" COLLATE "C" ORDER BY "f"."customer_no" COLLATE "C") AS "_vf_rank"
  FROM "_vf_new_2" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "main"."hub_customer" AS "t"
      WHERE
        "t"."customer_hk" = "f"."_vf_hash"
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_new_2_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
    )
) AS "f"
WHERE
  "_vf_rank" = 1;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "customer_name",
        "segment",
        "changed_at"
      FROM "main"."feed_customers"
    ) AS "f"
  ) + (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "city",
        "country",
        "changed_at"
      FROM "main"."feed_addresses"
    ) AS "f"
  );

COMMIT;

-- hub hub_order, declared at shop/models/shop.hdv:33

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT
  CAST('00000000000000000000000000000000' AS TEXT) AS "order_hk",
  'UNKNOWN' AS "order_no",
  'UNKNOWN' AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."hub_order" AS "t"
    WHERE
      "t"."order_hk" = CAST('00000000000000000000000000000000' AS TEXT)
  );

CREATE TEMPORARY TABLE "_vf_new_1" ON COMMIT DROP AS
SELECT
  "f"."order_no",
  CASE
    WHEN NOT CASE
      WHEN ASCII("f"."order_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."order_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH("f"."order_no") = LENGTH("f"."order_no")
        AND ASCII("f"."order_no") > 32
        AND ASCII(RIGHT("f"."order_no", 1)) > 32
        THEN (
          UPPER("f"."order_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."order_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."order_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "order_no",
    "customer_no",
    "ordered_at",
    "status"
  FROM "main"."feed_orders"
) AS "f";

ANALYZE "_vf_new_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'hub_order' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'hub_order'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

CREATE TEMPORARY TABLE "_vf_new_1_crowded__vf_hash" ON COMMIT DROP AS
SELECT
  "_vf_mark"
FROM (
  SELECT
    "_vf_mark"
  FROM (
    SELECT
      HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
  ) AS "v"
  ORDER BY
    "_vf_mark"
  OFFSET 0
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_new_1_crowded__vf_hash";

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_new_1_crowded__vf_hash" )
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_hk",
  "f"."order_no",
  CAST('shop.orders' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    "f"."_vf_hash" IS NULL
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_hk",
  "f"."order_no",
  CAST('shop.orders' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    "f"."_vf_hash" IS NULL
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_new_1_crowded__vf_hash" AS "c"
    WHERE
      "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_hk",
  "f"."order_no",
  CAST('shop.orders' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" COLLATE "C" ORDER BY "f"."order_no" COLLATE "C") AS "_vf_rank"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT (
      "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
    )
) AS "f"
WHERE
  "_vf_rank" = 1;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
  );

COMMIT;

-- hub hub_product, declared at shop/models/shop.hdv:51

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT
  CAST('00000000000000000000000000000000' AS TEXT) AS "product_hk",
  'UNKNOWN' AS "product_code",
  'UNKNOWN' AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."hub_product" AS "t"
    WHERE
      "t"."product_hk" = CAST('00000000000000000000000000000000' AS TEXT)
  );

CREATE TEMPORARY TABLE "_vf_new_1" ON COMMIT DROP AS
SELECT
  "f"."product_code",
  CASE
    WHEN NOT CASE
      WHEN ASCII("f"."product_code") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."product_code",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH("f"."product_code") = LENGTH("f"."product_code")
        AND ASCII("f"."product_code") > 32
        AND ASCII(RIGHT("f"."product_code", 1)) > 32
        THEN (
          UPPER("f"."product_code" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."product_code" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."product_code",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "product_code",
    "product_name",
    "category",
    "list_price",
    "_vf_file_order"
  FROM "main"."feed_products"
) AS "f";

ANALYZE "_vf_new_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."product_code"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."product_code"
  FROM "_vf_new_1" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'hub_product' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'hub_product'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

CREATE TEMPORARY TABLE "_vf_new_1_crowded__vf_hash" ON COMMIT DROP AS
SELECT
  "_vf_mark"
FROM (
  SELECT
    "_vf_mark"
  FROM (
    SELECT
      HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
  ) AS "v"
  ORDER BY
    "_vf_mark"
  OFFSET 0
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_new_1_crowded__vf_hash";

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_new_1_crowded__vf_hash" )
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "product_hk",
  "f"."product_code",
  CAST('products.csv' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    "f"."_vf_hash" IS NULL
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "product_hk",
  "f"."product_code",
  CAST('products.csv' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    "f"."_vf_hash" IS NULL
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_new_1_crowded__vf_hash" AS "c"
    WHERE
      "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "product_hk",
  "f"."product_code",
  CAST('products.csv' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" COLLATE "C" ORDER BY "f"."product_code" COLLATE "C") AS "_vf_rank"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT (
      "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
    )
) AS "f"
WHERE
  "_vf_rank" = 1;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "product_code",
        "product_name",
        "category",
        "list_price",
        "_vf_file_order"
      FROM "main"."feed_products"
    ) AS "f"
  );

COMMIT;

-- link lnk_order_customer, declared at shop/models/shop.hdv:69

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

INSERT INTO "main"."lnk_order_customer" ("order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT
  CAST('00000000000000000000000000000000' AS TEXT) AS "order_customer_hk",
  CAST('00000000000000000000000000000000' AS TEXT) AS "order_hk",
  CAST('00000000000000000000000000000000' AS TEXT) AS "customer_hk",
  'UNKNOWN' AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."lnk_order_customer" AS "t"
    WHERE
      "t"."order_customer_hk" = CAST('00000000000000000000000000000000' AS TEXT)
  );

CREATE TEMPORARY TABLE "_vf_new_1" ON COMMIT DROP AS
SELECT
  "f".*,
  MD5(
    NULLIF(
      CONCAT_WS(
        '||',
        COALESCE(UPPER("f"."_vf_hub_1" COLLATE "C") COLLATE "default", '^^'),
        COALESCE(UPPER("f"."_vf_hub_2" COLLATE "C") COLLATE "default", '^^')
      ),
      ''
    )
  ) AS "_vf_hash"
FROM (
  SELECT
    "f"."order_no",
    "f"."customer_no",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."order_no") = LENGTH("f"."order_no")
        AND ASCII("f"."order_no") > 32
        AND ASCII(RIGHT("f"."order_no", 1)) > 32
        THEN (
          UPPER("f"."order_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."order_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."order_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_1",
    CASE
      WHEN ASCII("f"."order_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."order_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."customer_no") = LENGTH("f"."customer_no")
        AND ASCII("f"."customer_no") > 32
        AND ASCII(RIGHT("f"."customer_no", 1)) > 32
        THEN (
          UPPER("f"."customer_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."customer_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."customer_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_2",
    CASE
      WHEN ASCII("f"."customer_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."customer_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_2_keyless"
  FROM (
    SELECT
      "order_no",
      "customer_no",
      "ordered_at",
      "status"
    FROM "main"."feed_orders"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_new_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_new_1" AS "f"
WHERE
  NOT FALSE
  AND (
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS TEXT)
      ELSE "f"."_vf_hub_1"
    END = CAST('00000000000000000000000000000000' AS TEXT)
    OR CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS TEXT)
      ELSE "f"."_vf_hub_2"
    END = CAST('00000000000000000000000000000000' AS TEXT)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_unknown";

CREATE TEMPORARY TABLE "_vf_new_1_crowded__vf_hash" ON COMMIT DROP AS
SELECT
  "_vf_mark"
FROM (
  SELECT
    "_vf_mark"
  FROM (
    SELECT
      HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        FALSE OR (
          NOT FALSE AND "f"."_vf_hash" IS NULL
        )
      )
  ) AS "v"
  ORDER BY
    "_vf_mark"
  OFFSET 0
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_new_1_crowded__vf_hash";

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_new_1_crowded__vf_hash" )
INSERT INTO "main"."lnk_order_customer" ("order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_customer_hk",
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "order_hk",
  CASE
    WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_2"
  END AS "customer_hk",
  CAST('shop.orders' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."lnk_order_customer" ("order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_customer_hk",
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "order_hk",
  CASE
    WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_2"
  END AS "customer_hk",
  CAST('shop.orders' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_new_1_crowded__vf_hash" AS "c"
    WHERE
      "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."lnk_order_customer" ("order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_customer_hk",
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "order_hk",
  CASE
    WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_2"
  END AS "customer_hk",
  CAST('shop.orders' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C"
      ORDER BY "f"."order_no" COLLATE "C", "f"."customer_no" COLLATE "C"
    ) AS "_vf_rank"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT (
      "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
    )
) AS "f"
WHERE
  "_vf_rank" = 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        "_vf_row"."customer_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."customer_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        "_vf_row"."customer_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."customer_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT FALSE
    AND (
      CASE
        WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
        THEN CAST('00000000000000000000000000000000' AS TEXT)
        ELSE "f"."_vf_hub_1"
      END = CAST('00000000000000000000000000000000' AS TEXT)
      OR CASE
        WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
        THEN CAST('00000000000000000000000000000000' AS TEXT)
        ELSE "f"."_vf_hub_2"
      END = CAST('00000000000000000000000000000000' AS TEXT)
    )
    AND EXISTS(
      SELECT
        1
      FROM "main"."lnk_order_customer" AS "t"
      WHERE
        "t"."order_customer_hk" = "f"."_vf_hash"
        AND (
          (
            "t"."order_hk" <> CASE
              WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
              THEN CAST('00000000000000000000000000000000' AS TEXT)
              ELSE "f"."_vf_hub_1"
            END
            AND "t"."order_hk" IS DISTINCT FROM "f"."_vf_hub_1"
          )
          OR (
            "t"."customer_hk" <> CASE
              WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
              THEN CAST('00000000000000000000000000000000' AS TEXT)
              ELSE "f"."_vf_hub_2"
            END
            AND "t"."customer_hk" IS DISTINCT FROM "f"."_vf_hub_2"
          )
        )
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'lnk_order_customer' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'lnk_order_customer'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
  );

COMMIT;

-- link lnk_order_line, declared at shop/models/shop.hdv:104

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

INSERT INTO "main"."lnk_order_line" ("order_line_hk", "order_hk", "product_hk", "record_source", "load_date")
SELECT
  CAST('00000000000000000000000000000000' AS TEXT) AS "order_line_hk",
  CAST('00000000000000000000000000000000' AS TEXT) AS "order_hk",
  CAST('00000000000000000000000000000000' AS TEXT) AS "product_hk",
  'UNKNOWN' AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."lnk_order_line" AS "t"
    WHERE
      "t"."order_line_hk" = CAST('00000000000000000000000000000000' AS TEXT)
  );

CREATE TEMPORARY TABLE "_vf_new_1" ON COMMIT DROP AS
SELECT
  "f".*,
  MD5(
    NULLIF(
      CONCAT_WS(
        '||',
        COALESCE(UPPER("f"."_vf_hub_1" COLLATE "C") COLLATE "default", '^^'),
        COALESCE(UPPER("f"."_vf_hub_2" COLLATE "C") COLLATE "default", '^^'),
        COALESCE(CAST("f"."line_no" AS TEXT), '^^')
      ),
      ''
    )
  ) AS "_vf_hash"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."order_no") = LENGTH("f"."order_no")
        AND ASCII("f"."order_no") > 32
        AND ASCII(RIGHT("f"."order_no", 1)) > 32
        THEN (
          UPPER("f"."order_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."order_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."order_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_1",
    CASE
      WHEN ASCII("f"."order_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."order_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."product_code") = LENGTH("f"."product_code")
        AND ASCII("f"."product_code") > 32
        AND ASCII(RIGHT("f"."product_code", 1)) > 32
        THEN (
          UPPER("f"."product_code" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."product_code" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."product_code",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_2",
    CASE
      WHEN ASCII("f"."product_code") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."product_code",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_2_keyless"
  FROM (
    SELECT
      "order_no",
      "product_code",
      "line_no",
      "quantity",
      "unit_price"
    FROM "main"."feed_order_lines"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_new_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_new_1" AS "f"
WHERE
  NOT FALSE
  AND (
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS TEXT)
      ELSE "f"."_vf_hub_1"
    END = CAST('00000000000000000000000000000000' AS TEXT)
    OR CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS TEXT)
      ELSE "f"."_vf_hub_2"
    END = CAST('00000000000000000000000000000000' AS TEXT)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_unknown";

CREATE TEMPORARY TABLE "_vf_new_1_crowded__vf_hash" ON COMMIT DROP AS
SELECT
  "_vf_mark"
FROM (
  SELECT
    "_vf_mark"
  FROM (
    SELECT
      HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        FALSE OR (
          NOT FALSE AND "f"."_vf_hash" IS NULL
        )
      )
  ) AS "v"
  ORDER BY
    "_vf_mark"
  OFFSET 0
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_new_1_crowded__vf_hash";

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_new_1_crowded__vf_hash" )
INSERT INTO "main"."lnk_order_line" ("order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_line_hk",
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "order_hk",
  CASE
    WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_2"
  END AS "product_hk",
  CAST("f"."line_no" AS SMALLINT) AS "line_no",
  CAST('shop.order_lines' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."lnk_order_line" ("order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_line_hk",
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "order_hk",
  CASE
    WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_2"
  END AS "product_hk",
  CAST("f"."line_no" AS SMALLINT) AS "line_no",
  CAST('shop.order_lines' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1" AS "f"
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
  )
  AND NOT (
    "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_new_1_crowded__vf_hash" AS "c"
    WHERE
      "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
INSERT INTO "main"."lnk_order_line" ("order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
SELECT
  "f"."_vf_hash" AS "order_line_hk",
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "order_hk",
  CASE
    WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_2"
  END AS "product_hk",
  CAST("f"."line_no" AS SMALLINT) AS "line_no",
  CAST('shop.order_lines' AS TEXT) AS "record_source",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C"
      ORDER BY "f"."order_no" COLLATE "C", "f"."product_code" COLLATE "C", "f"."line_no"
    ) AS "_vf_rank"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT (
      "f"."_vf_hash" IN (CAST('00000000000000000000000000000000' AS TEXT))
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = HASHTEXTEXTENDED("f"."_vf_hash", 0)
    )
) AS "f"
WHERE
  "_vf_rank" = 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
CREATE TEMPORARY TABLE "_vf_new_1_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        "_vf_row"."product_code",
        "_vf_row"."line_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        "_vf_row"."product_code",
        "_vf_row"."line_no"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT FALSE
    AND (
      CASE
        WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
        THEN CAST('00000000000000000000000000000000' AS TEXT)
        ELSE "f"."_vf_hub_1"
      END = CAST('00000000000000000000000000000000' AS TEXT)
      OR CASE
        WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
        THEN CAST('00000000000000000000000000000000' AS TEXT)
        ELSE "f"."_vf_hub_2"
      END = CAST('00000000000000000000000000000000' AS TEXT)
    )
    AND EXISTS(
      SELECT
        1
      FROM "main"."lnk_order_line" AS "t"
      WHERE
        "t"."order_line_hk" = "f"."_vf_hash"
        AND (
          (
            "t"."order_hk" <> CASE
              WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
              THEN CAST('00000000000000000000000000000000' AS TEXT)
              ELSE "f"."_vf_hub_1"
            END
            AND "t"."order_hk" IS DISTINCT FROM "f"."_vf_hub_1"
          )
          OR (
            "t"."product_hk" <> CASE
              WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
              THEN CAST('00000000000000000000000000000000' AS TEXT)
              ELSE "f"."_vf_hub_2"
            END
            AND "t"."product_hk" IS DISTINCT FROM "f"."_vf_hub_2"
          )
        )
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
ANALYZE "_vf_new_1_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'lnk_order_line' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_new_1_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'lnk_order_line'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "product_code",
        "line_no",
        "quantity",
        "unit_price"
      FROM "main"."feed_order_lines"
    ) AS "f"
  );

COMMIT;

-- satellite sat_customer, declared at shop/models/shop.hdv:169

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_batch" ON COMMIT DROP AS
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."customer_no") = LENGTH("f"."customer_no")
        AND ASCII("f"."customer_no") > 32
        AND ASCII(RIGHT("f"."customer_no", 1)) > 32
        THEN (
          UPPER("f"."customer_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."customer_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."customer_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_1",
    CASE
      WHEN ASCII("f"."customer_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."customer_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "customer_no",
      "customer_name",
      "segment",
      "changed_at"
    FROM "main"."feed_customers"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_batch";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_batch_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS TEXT);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_batch_unknown";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded" ON COMMIT DROP AS
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."customer_name" COLLATE "C" DESC NULLS LAST, "f"."segment" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    (
      "f"."customer_name" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."customer_name" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."customer_name" COLLATE "C" DESC NULLS LAST, "f"."segment" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "f"."segment" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."segment" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."customer_name" COLLATE "C" DESC NULLS LAST, "f"."segment" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    )
    OR "f"."changed_at" IS DISTINCT FROM FIRST_VALUE("f"."changed_at") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."customer_name" COLLATE "C" DESC NULLS LAST, "f"."segment" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND HASHTEXTEXTENDED("f"."_vf_hash", 0) IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "_vf_mark"
        FROM (
          SELECT
            HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
          FROM "_vf_batch" AS "f"
        ) AS "v"
        ORDER BY
          "_vf_mark"
        OFFSET 0
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_crowded";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'customers' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded_losers_1" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
ANALYZE "_vf_crowded_losers_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."customer_no",
        "_vf_row"."customer_name",
        "_vf_row"."segment",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT)
        END AS "changed_at"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."customer_no",
        "_vf_row"."customer_name",
        "_vf_row"."segment",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT)
        END AS "changed_at"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'sat_customer' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'sat_customer'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
INSERT INTO "main"."sat_customer" ("customer_hk", "load_date", "customer_name", "segment", "changed_at", "record_source")
SELECT
  "f"."_vf_hash" AS "customer_hk",
  "f"."_vf_at" AS "load_date",
  "f"."customer_name",
  "f"."segment",
  CAST("f"."changed_at" AS TIMESTAMP) AS "changed_at",
  CAST('shop.customers' AS TEXT) AS "record_source"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_crowded" AS "c"
      WHERE
        "c"."_vf_hash" = "f"."_vf_hash"
    )
  UNION ALL
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
) AS "f";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "customer_name",
        "segment",
        "changed_at"
      FROM "main"."feed_customers"
    ) AS "f"
  );

COMMIT;

-- satellite sat_address, declared at shop/models/shop.hdv:195

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_batch" ON COMMIT DROP AS
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."customer_no") = LENGTH("f"."customer_no")
        AND ASCII("f"."customer_no") > 32
        AND ASCII(RIGHT("f"."customer_no", 1)) > 32
        THEN (
          UPPER("f"."customer_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."customer_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."customer_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_1",
    CASE
      WHEN ASCII("f"."customer_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."customer_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "customer_no",
      "city",
      "country",
      "changed_at"
    FROM "main"."feed_addresses"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_batch";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_batch_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS TEXT);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_batch_unknown";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded" ON COMMIT DROP AS
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."city" COLLATE "C" DESC NULLS LAST, "f"."country" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    (
      "f"."city" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."city" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."city" COLLATE "C" DESC NULLS LAST, "f"."country" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "f"."country" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."country" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."city" COLLATE "C" DESC NULLS LAST, "f"."country" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    )
    OR "f"."changed_at" IS DISTINCT FROM FIRST_VALUE("f"."changed_at") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."city" COLLATE "C" DESC NULLS LAST, "f"."country" COLLATE "C" DESC NULLS LAST, "f"."changed_at" DESC NULLS LAST, "f"."customer_no" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND HASHTEXTEXTENDED("f"."_vf_hash", 0) IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "_vf_mark"
        FROM (
          SELECT
            HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
          FROM "_vf_batch" AS "f"
        ) AS "v"
        ORDER BY
          "_vf_mark"
        OFFSET 0
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_crowded";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'addresses' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded_losers_1" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
ANALYZE "_vf_crowded_losers_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."customer_no",
        "_vf_row"."city",
        "_vf_row"."country",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT)
        END AS "changed_at"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."customer_no",
        "_vf_row"."city",
        "_vf_row"."country",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP) AS TEXT)
        END AS "changed_at"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'sat_address' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'sat_address'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
INSERT INTO "main"."sat_address" ("customer_hk", "load_date", "city", "country", "changed_at", "record_source")
SELECT
  "f"."_vf_hash" AS "customer_hk",
  "f"."_vf_at" AS "load_date",
  "f"."city",
  "f"."country",
  CAST("f"."changed_at" AS TIMESTAMP) AS "changed_at",
  CAST('shop.addresses' AS TEXT) AS "record_source"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_crowded" AS "c"
      WHERE
        "c"."_vf_hash" = "f"."_vf_hash"
    )
  UNION ALL
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
) AS "f";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "city",
        "country",
        "changed_at"
      FROM "main"."feed_addresses"
    ) AS "f"
  );

COMMIT;

-- satellite sat_order, declared at shop/models/shop.hdv:221

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_batch" ON COMMIT DROP AS
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."order_no") = LENGTH("f"."order_no")
        AND ASCII("f"."order_no") > 32
        AND ASCII(RIGHT("f"."order_no", 1)) > 32
        THEN (
          UPPER("f"."order_no" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."order_no" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."order_no",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_1",
    CASE
      WHEN ASCII("f"."order_no") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."order_no",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "order_no",
      "customer_no",
      "ordered_at",
      "status"
    FROM "main"."feed_orders"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_batch";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_batch_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS TEXT);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_batch_unknown";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded" ON COMMIT DROP AS
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."ordered_at" DESC NULLS LAST, "f"."status" COLLATE "C" DESC NULLS LAST, "f"."order_no" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "f"."ordered_at" IS DISTINCT FROM FIRST_VALUE("f"."ordered_at") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."ordered_at" DESC NULLS LAST, "f"."status" COLLATE "C" DESC NULLS LAST, "f"."order_no" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "f"."status" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."status" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."ordered_at" DESC NULLS LAST, "f"."status" COLLATE "C" DESC NULLS LAST, "f"."order_no" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND HASHTEXTEXTENDED("f"."_vf_hash", 0) IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "_vf_mark"
        FROM (
          SELECT
            HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
          FROM "_vf_batch" AS "f"
        ) AS "v"
        ORDER BY
          "_vf_mark"
        OFFSET 0
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_crowded";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'orders' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded_losers_1" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
ANALYZE "_vf_crowded_losers_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP) AS TEXT)
        END AS "ordered_at",
        "_vf_row"."status"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP) AS TEXT)
        END AS "ordered_at",
        "_vf_row"."status"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'sat_order' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'sat_order'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
INSERT INTO "main"."sat_order" ("order_hk", "load_date", "ordered_at", "status", "record_source")
SELECT
  "f"."_vf_hash" AS "order_hk",
  "f"."_vf_at" AS "load_date",
  CAST("f"."ordered_at" AS TIMESTAMP) AS "ordered_at",
  "f"."status",
  CAST('shop.orders' AS TEXT) AS "record_source"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_crowded" AS "c"
      WHERE
        "c"."_vf_hash" = "f"."_vf_hash"
    )
  UNION ALL
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
) AS "f";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
  );

COMMIT;

-- satellite sat_order_line, declared at shop/models/shop.hdv:241

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_batch" ON COMMIT DROP AS
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_link" IS NULL OR "f"."_vf_link_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_link"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "f".*,
    FALSE AS "_vf_link_keyless"
  FROM (
    SELECT
      "f".*,
      MD5(
        NULLIF(
          CONCAT_WS(
            '||',
            COALESCE(UPPER("f"."_vf_hub_1" COLLATE "C") COLLATE "default", '^^'),
            COALESCE(UPPER("f"."_vf_hub_2" COLLATE "C") COLLATE "default", '^^'),
            COALESCE(CAST("f"."line_no" AS TEXT), '^^')
          ),
          ''
        )
      ) AS "_vf_link"
    FROM (
      SELECT
        "f"."order_no",
        "f"."product_code",
        "f"."line_no",
        "f"."quantity",
        "f"."unit_price",
        MD5(
          CASE
            WHEN OCTET_LENGTH("f"."order_no") = LENGTH("f"."order_no")
            AND ASCII("f"."order_no") > 32
            AND ASCII(RIGHT("f"."order_no", 1)) > 32
            THEN (
              UPPER("f"."order_no" COLLATE "C") COLLATE "default"
            )
            WHEN "f"."order_no" <> ''
            THEN NULLIF(
              UPPER(
                BTRIM(
                  "f"."order_no",
                  E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
                ) COLLATE "und-x-icu"
              ) COLLATE "default",
              ''
            )
            ELSE '^^'
          END
        ) AS "_vf_hub_1",
        CASE
          WHEN ASCII("f"."order_no") > 32
          THEN FALSE
          WHEN BTRIM(
            "f"."order_no",
            E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
          ) <> ''
          THEN FALSE
          ELSE TRUE
        END AS "_vf_hub_1_keyless",
        MD5(
          CASE
            WHEN OCTET_LENGTH("f"."product_code") = LENGTH("f"."product_code")
            AND ASCII("f"."product_code") > 32
            AND ASCII(RIGHT("f"."product_code", 1)) > 32
            THEN (
              UPPER("f"."product_code" COLLATE "C") COLLATE "default"
            )
            WHEN "f"."product_code" <> ''
            THEN NULLIF(
              UPPER(
                BTRIM(
                  "f"."product_code",
                  E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
                ) COLLATE "und-x-icu"
              ) COLLATE "default",
              ''
            )
            ELSE '^^'
          END
        ) AS "_vf_hub_2",
        CASE
          WHEN ASCII("f"."product_code") > 32
          THEN FALSE
          WHEN BTRIM(
            "f"."product_code",
            E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
          ) <> ''
          THEN FALSE
          ELSE TRUE
        END AS "_vf_hub_2_keyless"
      FROM (
        SELECT
          "order_no",
          "product_code",
          "line_no",
          "quantity",
          "unit_price"
        FROM "main"."feed_order_lines"
      ) AS "f"
      OFFSET 0
    ) AS "f"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_batch";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_batch_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_link_keyless"
  AND CASE
    WHEN "f"."_vf_link" IS NULL OR "f"."_vf_link_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_link"
  END = CAST('00000000000000000000000000000000' AS TEXT);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_batch_unknown";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded" ON COMMIT DROP AS
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."quantity" DESC NULLS LAST, "f"."unit_price" DESC NULLS LAST, "f"."order_no" COLLATE "C" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST, "f"."line_no" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "f"."quantity" IS DISTINCT FROM FIRST_VALUE("f"."quantity") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."quantity" DESC NULLS LAST, "f"."unit_price" DESC NULLS LAST, "f"."order_no" COLLATE "C" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST, "f"."line_no" DESC NULLS LAST
    )
    OR "f"."unit_price" IS DISTINCT FROM FIRST_VALUE("f"."unit_price") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."quantity" DESC NULLS LAST, "f"."unit_price" DESC NULLS LAST, "f"."order_no" COLLATE "C" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST, "f"."line_no" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_link_keyless"
    AND HASHTEXTEXTENDED("f"."_vf_hash", 0) IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "_vf_mark"
        FROM (
          SELECT
            HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
          FROM "_vf_batch" AS "f"
        ) AS "v"
        ORDER BY
          "_vf_mark"
        OFFSET 0
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_crowded";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'order_lines' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded_losers_1" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
ANALYZE "_vf_crowded_losers_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        "_vf_row"."product_code",
        "_vf_row"."line_no",
        "_vf_row"."quantity",
        "_vf_row"."unit_price"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_link_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."order_no",
        "_vf_row"."product_code",
        "_vf_row"."line_no",
        "_vf_row"."quantity",
        "_vf_row"."unit_price"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'sat_order_line' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'sat_order_line'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
INSERT INTO "main"."sat_order_line" ("order_line_hk", "load_date", "quantity", "unit_price", "record_source")
SELECT
  "f"."_vf_hash" AS "order_line_hk",
  "f"."_vf_at" AS "load_date",
  CAST("f"."quantity" AS SMALLINT) AS "quantity",
  CAST("f"."unit_price" AS NUMERIC(11,2)) AS "unit_price",
  CAST('shop.order_lines' AS TEXT) AS "record_source"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_link_keyless"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_crowded" AS "c"
      WHERE
        "c"."_vf_hash" = "f"."_vf_hash"
    )
  UNION ALL
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
) AS "f";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "product_code",
        "line_no",
        "quantity",
        "unit_price"
      FROM "main"."feed_order_lines"
    ) AS "f"
  );

COMMIT;

-- satellite sat_product, declared at shop/models/shop.hdv:264

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_batch" ON COMMIT DROP AS
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price",
    "f"."_vf_file_order",
    MD5(
      CASE
        WHEN OCTET_LENGTH("f"."product_code") = LENGTH("f"."product_code")
        AND ASCII("f"."product_code") > 32
        AND ASCII(RIGHT("f"."product_code", 1)) > 32
        THEN (
          UPPER("f"."product_code" COLLATE "C") COLLATE "default"
        )
        WHEN "f"."product_code" <> ''
        THEN NULLIF(
          UPPER(
            BTRIM(
              "f"."product_code",
              E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
            ) COLLATE "und-x-icu"
          ) COLLATE "default",
          ''
        )
        ELSE '^^'
      END
    ) AS "_vf_hub_1",
    CASE
      WHEN ASCII("f"."product_code") > 32
      THEN FALSE
      WHEN BTRIM(
        "f"."product_code",
        E'\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37 '
      ) <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "product_code",
      "product_name",
      "category",
      "list_price",
      "_vf_file_order"
    FROM "main"."feed_products"
  ) AS "f"
  OFFSET 0
) AS "f";

ANALYZE "_vf_batch";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_batch_unknown" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS TEXT)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS TEXT);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_batch_unknown";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded" ON COMMIT DROP AS
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC NULLS LAST, "f"."product_name" COLLATE "C" DESC NULLS LAST, "f"."category" COLLATE "C" DESC NULLS LAST, "f"."list_price" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_rank",
    RANK() OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC NULLS LAST
    ) AS "_vf_tier",
    (
      "f"."product_name" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."product_name" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC NULLS LAST, "f"."product_name" COLLATE "C" DESC NULLS LAST, "f"."category" COLLATE "C" DESC NULLS LAST, "f"."list_price" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "f"."category" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("f"."category" COLLATE "C") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC NULLS LAST, "f"."product_name" COLLATE "C" DESC NULLS LAST, "f"."category" COLLATE "C" DESC NULLS LAST, "f"."list_price" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST
    )
    OR "f"."list_price" IS DISTINCT FROM FIRST_VALUE("f"."list_price") OVER (
      PARTITION BY "f"."_vf_hash" COLLATE "C", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC NULLS LAST, "f"."product_name" COLLATE "C" DESC NULLS LAST, "f"."category" COLLATE "C" DESC NULLS LAST, "f"."list_price" DESC NULLS LAST, "f"."product_code" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND HASHTEXTEXTENDED("f"."_vf_hash", 0) IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "_vf_mark"
        FROM (
          SELECT
            HASHTEXTEXTENDED("f"."_vf_hash", 0) AS "_vf_mark"
          FROM "_vf_batch" AS "f"
        ) AS "v"
        ORDER BY
          "_vf_mark"
        OFFSET 0
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_crowded";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
CREATE TEMPORARY TABLE "_vf_crowded_losers_1" ON COMMIT DROP AS
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
ANALYZE "_vf_crowded_losers_1";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."product_code",
        "_vf_row"."product_name",
        "_vf_row"."category",
        "_vf_row"."list_price"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."product_code",
        "_vf_row"."product_name",
        "_vf_row"."category",
        "_vf_row"."list_price"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'sat_product' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'sat_product'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
INSERT INTO "main"."sat_product" ("product_hk", "load_date", "product_name", "category", "list_price", "record_source")
SELECT
  "f"."_vf_hash" AS "product_hk",
  "f"."_vf_at" AS "load_date",
  "f"."product_name",
  "f"."category",
  CASE
    WHEN NOT (
      CAST("f"."list_price" AS NUMERIC(11,2)) = "f"."list_price"
    )
    THEN CAST(
      CAST(
        CAST(
          '<vaultflow>' || (
            'field ''list_price'' of feed ''products'' holds ''' || LEFT(CAST("f"."list_price" AS TEXT), 200) || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.'
          ) || '<vaultflow>' AS INTEGER
        ) AS TEXT
      ) AS NUMERIC(11,2)
    )
    ELSE CAST("f"."list_price" AS NUMERIC(11,2))
  END AS "list_price",
  CAST('products.csv' AS TEXT) AS "record_source"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_crowded" AS "c"
      WHERE
        "c"."_vf_hash" = "f"."_vf_hash"
    )
  UNION ALL
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price",
    "f"."_vf_hash",
    "f"."_vf_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
) AS "f";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "product_code",
        "product_name",
        "category",
        "list_price",
        "_vf_file_order"
      FROM "main"."feed_products"
    ) AS "f"
  );

COMMIT;

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_marks" ON COMMIT DROP AS
SELECT
  CAST('input 1' AS TEXT) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP)) AS TIMESTAMP) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(
              ROW("i"."customer_hk", "i"."changed_at", "i"."load_date", "i"."customer_name", "i"."segment"),
              0
            ) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."sat_customer" AS "i"
UNION ALL
SELECT
  CAST('input 2' AS TEXT) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP)) AS TIMESTAMP) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(
              ROW("i"."customer_hk", "i"."changed_at", "i"."load_date", "i"."city", "i"."country"),
              0
            ) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."sat_address" AS "i"
UNION ALL
SELECT
  CAST('input 3' AS TEXT) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP)) AS TIMESTAMP) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(ROW("i"."customer_hk", "i"."load_date", "i"."customer_no"), 0) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."hub_customer" AS "i";

ANALYZE "_vf_marks";

CREATE TEMPORARY TABLE "_vf_stored" ON COMMIT DROP AS
SELECT
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(
              ROW(
                "customer_hk",
                "customer_no",
                "customer_name",
                "segment",
                "city",
                "country",
                "record_source",
                "changed_at",
                "valid_from",
                "valid_to"
              ),
              0
            ) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."customer_history"
WHERE
  FALSE AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_marks"
    WHERE
      "fresh"
  );

ANALYZE "_vf_stored";

CREATE TEMPORARY TABLE "_vf_stale" ON COMMIT DROP AS
SELECT
  CAST('model' AS TEXT) AS "marker";

ANALYZE "_vf_stale";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
CREATE TEMPORARY TABLE "_vf_repeated_1" ON COMMIT DROP AS
SELECT
  "_vf_key"
FROM (
  SELECT
    (
      CASE
        WHEN "l"."customer_hk" IS NULL
        THEN CAST(
          CAST(
            CAST(
              '<vaultflow>' || (
                'satellite ''sat_customer'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP) AS TEXT), 'NULL') || '
Correct the row, or leave it out.'
              ) || '<vaultflow>' AS INTEGER
            ) AS TEXT
          ) AS TEXT
        )
        ELSE "l"."customer_hk"
      END
    ) COLLATE "C" AS "_vf_key",
    CASE
      WHEN CAST("l"."changed_at" AS TIMESTAMP) IS NULL
      THEN CAST(
        CAST(
          CAST(
            '<vaultflow>' || (
              'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
            ) || '<vaultflow>' AS INTEGER
          ) AS TEXT
        ) AS TIMESTAMP
      )
      ELSE CAST("l"."changed_at" AS TIMESTAMP)
    END AS "_vf_at",
    CAST("l"."load_date" AS TIMESTAMP) AS "_vf_loaded"
  FROM "main"."sat_customer" AS "l"
  WHERE
    TRUE
) AS "v"
GROUP BY
  "_vf_key",
  "_vf_at",
  "_vf_loaded"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
ANALYZE "_vf_repeated_1";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
CREATE TEMPORARY TABLE "_vf_repeated_2" ON COMMIT DROP AS
SELECT
  "_vf_key"
FROM (
  SELECT
    (
      CASE
        WHEN "l"."customer_hk" IS NULL
        THEN CAST(
          CAST(
            CAST(
              '<vaultflow>' || (
                'satellite ''sat_address'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP) AS TEXT), 'NULL') || '
Correct the row, or leave it out.'
              ) || '<vaultflow>' AS INTEGER
            ) AS TEXT
          ) AS TEXT
        )
        ELSE "l"."customer_hk"
      END
    ) COLLATE "C" AS "_vf_key",
    CASE
      WHEN CAST("l"."changed_at" AS TIMESTAMP) IS NULL
      THEN CAST(
        CAST(
          CAST(
            '<vaultflow>' || (
              'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
            ) || '<vaultflow>' AS INTEGER
          ) AS TEXT
        ) AS TIMESTAMP
      )
      ELSE CAST("l"."changed_at" AS TIMESTAMP)
    END AS "_vf_at",
    CAST("l"."load_date" AS TIMESTAMP) AS "_vf_loaded"
  FROM "main"."sat_address" AS "l"
  WHERE
    TRUE
) AS "v"
GROUP BY
  "_vf_key",
  "_vf_at",
  "_vf_loaded"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
ANALYZE "_vf_repeated_2";

-- Only if this returns a row: SELECT 1 FROM "_vf_repeated_1" LIMIT 1
-- Fails if it returns a row: satellite 'sat_customer' has different rows for one key and time, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "_vf_key" AS "customer_hk",
    "_vf_at" AS "changed_at",
    "_vf_value_0" AS "customer_name",
    "_vf_value_1" AS "segment"
  FROM (
    SELECT
      "e".*,
      MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "_vf_key", "_vf_at") AS "_vf_undecided"
    FROM (
      SELECT
        "e".*,
        ROW_NUMBER() OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC NULLS LAST, "_vf_value_0" COLLATE "C" DESC NULLS LAST, "_vf_value_1" COLLATE "C" DESC NULLS LAST
        ) AS "_vf_rank",
        RANK() OVER (PARTITION BY "_vf_key", "_vf_at" ORDER BY "_vf_loaded" DESC NULLS LAST) AS "_vf_tier",
        (
          "_vf_value_0" COLLATE "C"
        ) IS DISTINCT FROM FIRST_VALUE("_vf_value_0" COLLATE "C") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC NULLS LAST, "_vf_value_0" COLLATE "C" DESC NULLS LAST, "_vf_value_1" COLLATE "C" DESC NULLS LAST
        )
        OR (
          "_vf_value_1" COLLATE "C"
        ) IS DISTINCT FROM FIRST_VALUE("_vf_value_1" COLLATE "C") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC NULLS LAST, "_vf_value_0" COLLATE "C" DESC NULLS LAST, "_vf_value_1" COLLATE "C" DESC NULLS LAST
        ) AS "_vf_differs"
      FROM (
        SELECT
          (
            CASE
              WHEN "l"."customer_hk" IS NULL
              THEN CAST(
                CAST(
                  CAST(
                    '<vaultflow>' || (
                      'satellite ''sat_customer'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP) AS TEXT), 'NULL') || '
Correct the row, or leave it out.'
                    ) || '<vaultflow>' AS INTEGER
                  ) AS TEXT
                ) AS TEXT
              )
              ELSE "l"."customer_hk"
            END
          ) COLLATE "C" AS "_vf_key",
          CASE
            WHEN CAST("l"."changed_at" AS TIMESTAMP) IS NULL
            THEN CAST(
              CAST(
                CAST(
                  '<vaultflow>' || (
                    'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
                  ) || '<vaultflow>' AS INTEGER
                ) AS TEXT
              ) AS TIMESTAMP
            )
            ELSE CAST("l"."changed_at" AS TIMESTAMP)
          END AS "_vf_at",
          CAST("l"."load_date" AS TIMESTAMP) AS "_vf_loaded",
          "l"."customer_name" AS "_vf_value_0",
          "l"."segment" AS "_vf_value_1"
        FROM "main"."sat_customer" AS "l"
        WHERE
          "l"."customer_hk" IN (
            SELECT
              "_vf_key"
            FROM "_vf_repeated_1"
          )
      ) AS "e"
    ) AS "e"
  ) AS "e"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_repeated_2" LIMIT 1
-- Fails if it returns a row: satellite 'sat_address' has different rows for one key and time, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "_vf_key" AS "customer_hk",
    "_vf_at" AS "changed_at",
    "_vf_value_2" AS "city",
    "_vf_value_3" AS "country"
  FROM (
    SELECT
      "e".*,
      MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "_vf_key", "_vf_at") AS "_vf_undecided"
    FROM (
      SELECT
        "e".*,
        ROW_NUMBER() OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC NULLS LAST, "_vf_value_2" COLLATE "C" DESC NULLS LAST, "_vf_value_3" COLLATE "C" DESC NULLS LAST
        ) AS "_vf_rank",
        RANK() OVER (PARTITION BY "_vf_key", "_vf_at" ORDER BY "_vf_loaded" DESC NULLS LAST) AS "_vf_tier",
        (
          "_vf_value_2" COLLATE "C"
        ) IS DISTINCT FROM FIRST_VALUE("_vf_value_2" COLLATE "C") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC NULLS LAST, "_vf_value_2" COLLATE "C" DESC NULLS LAST, "_vf_value_3" COLLATE "C" DESC NULLS LAST
        )
        OR (
          "_vf_value_3" COLLATE "C"
        ) IS DISTINCT FROM FIRST_VALUE("_vf_value_3" COLLATE "C") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC NULLS LAST, "_vf_value_2" COLLATE "C" DESC NULLS LAST, "_vf_value_3" COLLATE "C" DESC NULLS LAST
        ) AS "_vf_differs"
      FROM (
        SELECT
          (
            CASE
              WHEN "l"."customer_hk" IS NULL
              THEN CAST(
                CAST(
                  CAST(
                    '<vaultflow>' || (
                      'satellite ''sat_address'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP) AS TEXT), 'NULL') || '
Correct the row, or leave it out.'
                    ) || '<vaultflow>' AS INTEGER
                  ) AS TEXT
                ) AS TEXT
              )
              ELSE "l"."customer_hk"
            END
          ) COLLATE "C" AS "_vf_key",
          CASE
            WHEN CAST("l"."changed_at" AS TIMESTAMP) IS NULL
            THEN CAST(
              CAST(
                CAST(
                  '<vaultflow>' || (
                    'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
                  ) || '<vaultflow>' AS INTEGER
                ) AS TEXT
              ) AS TIMESTAMP
            )
            ELSE CAST("l"."changed_at" AS TIMESTAMP)
          END AS "_vf_at",
          CAST("l"."load_date" AS TIMESTAMP) AS "_vf_loaded",
          "l"."city" AS "_vf_value_2",
          "l"."country" AS "_vf_value_3"
        FROM "main"."sat_address" AS "l"
        WHERE
          "l"."customer_hk" IN (
            SELECT
              "_vf_key"
            FROM "_vf_repeated_2"
          )
      ) AS "e"
    ) AS "e"
  ) AS "e"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
CREATE TEMPORARY TABLE "_vf_leg_1" ON COMMIT DROP AS
SELECT
  "_vf_key",
  "_vf_at",
  "_vf_value_0",
  "_vf_value_1",
  CASE
    WHEN "_vf_value_0" IS DISTINCT FROM LAG("_vf_value_0") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    OR "_vf_value_1" IS DISTINCT FROM LAG("_vf_value_1") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    THEN 1
    ELSE 0
  END AS "_vf_opens"
FROM (
  SELECT
    "e".*,
    LEAD("_vf_at") OVER (
      PARTITION BY "_vf_key"
      ORDER BY "_vf_at", "_vf_loaded" NULLS FIRST, "_vf_value_0" COLLATE "C" NULLS FIRST, "_vf_value_1" COLLATE "C" NULLS FIRST
    ) AS "_vf_next"
  FROM (
    SELECT
      (
        CASE
          WHEN "l"."customer_hk" IS NULL
          THEN CAST(
            CAST(
              CAST(
                '<vaultflow>' || (
                  'satellite ''sat_customer'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP) AS TEXT), 'NULL') || '
Correct the row, or leave it out.'
                ) || '<vaultflow>' AS INTEGER
              ) AS TEXT
            ) AS TEXT
          )
          ELSE "l"."customer_hk"
        END
      ) COLLATE "C" AS "_vf_key",
      CASE
        WHEN CAST("l"."changed_at" AS TIMESTAMP) IS NULL
        THEN CAST(
          CAST(
            CAST(
              '<vaultflow>' || (
                'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
              ) || '<vaultflow>' AS INTEGER
            ) AS TEXT
          ) AS TIMESTAMP
        )
        ELSE CAST("l"."changed_at" AS TIMESTAMP)
      END AS "_vf_at",
      CAST("l"."load_date" AS TIMESTAMP) AS "_vf_loaded",
      "l"."customer_name" AS "_vf_value_0",
      "l"."segment" AS "_vf_value_1"
    FROM "main"."sat_customer" AS "l"
    WHERE
      TRUE
  ) AS "e"
) AS "e"
WHERE
  "_vf_next" IS DISTINCT FROM "_vf_at";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
ANALYZE "_vf_leg_1";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
CREATE TEMPORARY TABLE "_vf_leg_2" ON COMMIT DROP AS
SELECT
  "_vf_key",
  "_vf_at",
  "_vf_value_2",
  "_vf_value_3",
  CASE
    WHEN "_vf_value_2" IS DISTINCT FROM LAG("_vf_value_2") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    OR "_vf_value_3" IS DISTINCT FROM LAG("_vf_value_3") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    THEN 1
    ELSE 0
  END AS "_vf_opens"
FROM (
  SELECT
    "e".*,
    LEAD("_vf_at") OVER (
      PARTITION BY "_vf_key"
      ORDER BY "_vf_at", "_vf_loaded" NULLS FIRST, "_vf_value_2" COLLATE "C" NULLS FIRST, "_vf_value_3" COLLATE "C" NULLS FIRST
    ) AS "_vf_next"
  FROM (
    SELECT
      (
        CASE
          WHEN "l"."customer_hk" IS NULL
          THEN CAST(
            CAST(
              CAST(
                '<vaultflow>' || (
                  'satellite ''sat_address'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP) AS TEXT), 'NULL') || '
Correct the row, or leave it out.'
                ) || '<vaultflow>' AS INTEGER
              ) AS TEXT
            ) AS TEXT
          )
          ELSE "l"."customer_hk"
        END
      ) COLLATE "C" AS "_vf_key",
      CASE
        WHEN CAST("l"."changed_at" AS TIMESTAMP) IS NULL
        THEN CAST(
          CAST(
            CAST(
              '<vaultflow>' || (
                'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
              ) || '<vaultflow>' AS INTEGER
            ) AS TEXT
          ) AS TIMESTAMP
        )
        ELSE CAST("l"."changed_at" AS TIMESTAMP)
      END AS "_vf_at",
      CAST("l"."load_date" AS TIMESTAMP) AS "_vf_loaded",
      "l"."city" AS "_vf_value_2",
      "l"."country" AS "_vf_value_3"
    FROM "main"."sat_address" AS "l"
    WHERE
      TRUE
  ) AS "e"
) AS "e"
WHERE
  "_vf_next" IS DISTINCT FROM "_vf_at";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
ANALYZE "_vf_leg_2";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
DELETE FROM "main"."customer_history" AS "t"
WHERE TRUE;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
INSERT INTO "main"."customer_history" ("customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source", "changed_at", "valid_from", "valid_to")
SELECT
  "n"."customer_hk",
  "n"."customer_no",
  "n"."customer_name",
  "n"."segment",
  "n"."city",
  "n"."country",
  "n"."record_source",
  "n"."changed_at",
  "n"."valid_from",
  "n"."valid_to"
FROM (
  SELECT
    "_vf_input_0" AS "customer_hk",
    "_vf_input_1" AS "customer_no",
    "_vf_input_2" AS "customer_name",
    "_vf_input_3" AS "segment",
    "_vf_input_4" AS "city",
    "_vf_input_5" AS "country",
    "_vf_input_6" AS "record_source",
    CAST("_vf_input_7" AS TIMESTAMP) AS "changed_at",
    CAST("_vf_input_8" AS TIMESTAMP) AS "valid_from",
    CAST("_vf_input_9" AS TIMESTAMP) AS "valid_to"
  FROM (
    SELECT
      "v"."_vf_key" AS "_vf_input_0",
      "h"."customer_no" AS "_vf_input_1",
      "v"."_vf_target_1" AS "_vf_input_2",
      "v"."_vf_target_2" AS "_vf_input_3",
      "v"."_vf_target_3" AS "_vf_input_4",
      "v"."_vf_target_4" AS "_vf_input_5",
      LEFT("v"."_vf_source", 100) AS "_vf_input_6",
      "v"."_vf_last" AS "_vf_input_7",
      "v"."_vf_from" AS "_vf_input_8",
      "v"."_vf_to" AS "_vf_input_9"
    FROM (
      SELECT
        "s"."_vf_key",
        "s"."_vf_first",
        "s"."_vf_last",
        CASE
          WHEN "s"."_vf_first" = "s"."_vf_earliest"
          THEN CAST('1900-01-01 00:00:00' AS TIMESTAMP)
          WHEN "s"."_vf_first" <= CAST('1900-01-01 00:00:00' AS TIMESTAMP)
          OR "s"."_vf_first" >= CAST('9999-12-31 23:59:59' AS TIMESTAMP)
          THEN CAST(
            CAST(
              CAST(
                '<vaultflow>' || (
                  'the key ' || "s"."_vf_key" || ' changes at ' || CASE
                    WHEN STRPOS(CAST(CAST("s"."_vf_first" AS TIMESTAMP) AS TEXT), '.') > 0
                    THEN RTRIM(RTRIM(CAST(CAST("s"."_vf_first" AS TIMESTAMP) AS TEXT), '0'), '.')
                    ELSE CAST(CAST("s"."_vf_first" AS TIMESTAMP) AS TEXT)
                  END || ', which is not between the open start and the open end
' || 'Correct the row, or the sentinels.'
                ) || '<vaultflow>' AS INTEGER
              ) AS TEXT
            ) AS TIMESTAMP
          )
          ELSE "s"."_vf_first"
        END AS "_vf_from",
        COALESCE("s"."_vf_to", CAST('9999-12-31 23:59:59' AS TIMESTAMP)) AS "_vf_to",
        "l0"."_vf_value_0" AS "_vf_target_1",
        "l0"."_vf_value_1" AS "_vf_target_2",
        "l1"."_vf_value_2" AS "_vf_target_3",
        "l1"."_vf_value_3" AS "_vf_target_4",
        CONCAT_WS(
          ', ',
          CASE WHEN "s"."_vf_pointer_1" >= "s"."_vf_first" THEN 'sat_address' END,
          CASE WHEN "s"."_vf_pointer_0" >= "s"."_vf_first" THEN 'sat_customer' END
        ) AS "_vf_source"
      FROM (
        SELECT
          "_vf_key",
          "_vf_pointer_0",
          "_vf_pointer_1",
          "_vf_first",
          "_vf_earliest",
          "_vf_last",
          "_vf_to"
        FROM (
          SELECT
            "_vf_key",
            MAX(CASE WHEN "_vf_leg" = 0 THEN "_vf_at" END) OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST) AS "_vf_pointer_0",
            MAX(CASE WHEN "_vf_leg" = 1 THEN "_vf_at" END) OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST) AS "_vf_pointer_1",
            COALESCE(
              MAX(CASE WHEN "_vf_opens" = 1 THEN "_vf_at" END) OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST),
              FIRST_VALUE("_vf_at") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST)
            ) AS "_vf_first",
            FIRST_VALUE("_vf_at") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST) AS "_vf_earliest",
            "_vf_at" AS "_vf_last",
            LEAD("_vf_at") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST) AS "_vf_to",
            LEAD("_vf_opens") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC NULLS LAST) AS "_vf_next_opens"
          FROM (
            SELECT
              "_vf_key",
              "_vf_at",
              "_vf_opens",
              0 AS "_vf_leg"
            FROM "_vf_leg_1"
            UNION ALL
            SELECT
              "_vf_key",
              "_vf_at",
              "_vf_opens",
              1 AS "_vf_leg"
            FROM "_vf_leg_2"
          ) AS "e"
        ) AS "e"
        WHERE
          "_vf_to" IS NULL OR (
            "_vf_to" > "_vf_last" AND "_vf_next_opens" = 1
          )
      ) AS "s"
      LEFT JOIN "_vf_leg_1" AS "l0"
        ON "l0"."_vf_key" = "s"."_vf_key" AND "l0"."_vf_at" = "s"."_vf_pointer_0"
      LEFT JOIN "_vf_leg_2" AS "l1"
        ON "l1"."_vf_key" = "s"."_vf_key" AND "l1"."_vf_at" = "s"."_vf_pointer_1"
    ) AS "v"
    LEFT JOIN "main"."hub_customer" AS "h"
      ON "h"."customer_hk" = "v"."_vf_key"
  ) AS "c"
) AS "n";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
CREATE TEMPORARY TABLE "_vf_notes" ON COMMIT DROP AS
SELECT
  CAST('input 1' AS TEXT) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS TEXT), ''),
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 1'
UNION ALL
SELECT
  CAST('input 2' AS TEXT) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS TEXT), ''),
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 2'
UNION ALL
SELECT
  CAST('input 3' AS TEXT) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS TEXT), ''),
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 3'
UNION ALL
SELECT
  CAST('target' AS TEXT),
  CONCAT_WS(
    '|',
    '',
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  )
FROM (
  SELECT
    CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
    CAST(
      COALESCE(
        SUM(
          HASHFLOAT8EXTENDED(
            CAST(
              HASH_RECORD_EXTENDED(
                ROW(
                  "customer_hk",
                  "customer_no",
                  "customer_name",
                  "segment",
                  "city",
                  "country",
                  "record_source",
                  "changed_at",
                  "valid_from",
                  "valid_to"
                ),
                0
              ) AS DOUBLE PRECISION
            ),
            0
          )
        ),
        0
      ) AS NUMERIC(38,0)
    ) AS "checksum"
  FROM "main"."customer_history"
) AS "t"
UNION ALL
SELECT
  CAST('model' AS TEXT),
  CAST('af699ff3abbdeb79687c63e924f98f73e3f92e39a1bbb48d7913f6630b5b50d0' AS TEXT);

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
ANALYZE "_vf_notes";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
DELETE FROM "main"."vaultflow_state" AS "t"
WHERE "t"."table_name" = 'main.customer_history'
AND NOT EXISTS(
  SELECT
    1
  FROM "_vf_notes" AS "s"
  WHERE
    "t"."marker" = "s"."marker" AND "t"."value" = "s"."value"
);

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_stale" ) OR EXISTS( SELECT 1 FROM "_vf_marks" WHERE "fresh" )
INSERT INTO "main"."vaultflow_state" ("table_name", "marker", "value", "load_date")
SELECT
  'main.customer_history' AS "table_name",
  "s"."marker",
  "s"."value",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_notes" AS "s"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_state" AS "t"
    WHERE
      "t"."table_name" = 'main.customer_history'
      AND "t"."marker" = "s"."marker"
      AND "t"."value" = "s"."value"
  );

-- Rows read
SELECT
  SUM("rows")
FROM "_vf_marks"
WHERE
  "marker" IN ('input 1', 'input 2');

COMMIT;

-- PIT table pit_customer, declared at shop/models/shop.hbv:52

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_marks" ON COMMIT DROP AS
SELECT
  CAST('input 1' AS TEXT) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP)) AS TIMESTAMP) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(ROW("i"."customer_hk", "i"."load_date"), 0) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."hub_customer" AS "i"
UNION ALL
SELECT
  CAST('input 2' AS TEXT) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP)) AS TIMESTAMP) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(ROW("i"."customer_hk", "i"."load_date"), 0) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."sat_customer" AS "i"
UNION ALL
SELECT
  CAST('input 3' AS TEXT) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP)) AS TIMESTAMP) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(ROW("i"."customer_hk", "i"."load_date"), 0) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."sat_address" AS "i";

ANALYZE "_vf_marks";

CREATE TEMPORARY TABLE "_vf_stored" ON COMMIT DROP AS
SELECT
  CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        HASHFLOAT8EXTENDED(
          CAST(
            HASH_RECORD_EXTENDED(ROW("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"), 0) AS DOUBLE PRECISION
          ),
          0
        )
      ),
      0
    ) AS NUMERIC(38,0)
  ) AS "checksum"
FROM "main"."pit_customer"
WHERE
  FALSE AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_marks"
    WHERE
      "fresh"
  );

ANALYZE "_vf_stored";

CREATE TEMPORARY TABLE "_vf_stale" ON COMMIT DROP AS
SELECT
  CAST('model' AS TEXT) AS "marker";

ANALYZE "_vf_stale";

CREATE TEMPORARY TABLE "_vf_range" ON COMMIT DROP AS
SELECT
  CAST('2025-01-01 00:00:00' AS TIMESTAMP) AS "_vf_start",
  CAST('2025-02-28 00:00:00' AS TIMESTAMP) AS "_vf_end";

ANALYZE "_vf_range";

CREATE TEMPORARY TABLE "_vf_spine" ON COMMIT DROP AS
SELECT
  "_vf_at",
  FALSE AS "_vf_known"
FROM (
  SELECT
    (
      "_vf_at" + INTERVAL '1 MONTH'
    ) - INTERVAL '1 SECOND' AS "_vf_at"
  FROM (
    SELECT
      GENERATE_SERIES("_vf_first", "_vf_last", INTERVAL '1 MONTH') AS "_vf_at"
    FROM (
      SELECT
        CAST(DATE_TRUNC('month', "_vf_start") AS TIMESTAMP) AS "_vf_first",
        "_vf_end" AS "_vf_last"
      FROM "_vf_range"
    ) AS "b"
  ) AS "p"
  WHERE
    (
      (
        "_vf_at" + INTERVAL '1 MONTH'
      ) - INTERVAL '1 SECOND'
    ) >= (
      SELECT
        "_vf_start"
      FROM "_vf_range"
    )
    AND (
      (
        "_vf_at" + INTERVAL '1 MONTH'
      ) - INTERVAL '1 SECOND'
    ) < (
      (
        SELECT
          "_vf_end"
        FROM "_vf_range"
      ) + INTERVAL '1 DAY'
    )
) AS "s";

ANALYZE "_vf_spine";

-- Fails if it returns a row: its range has more than 20,000 snapshots
SELECT
  *
FROM (
  SELECT
    COUNT(*) AS "snapshots"
  FROM "_vf_spine"
  HAVING
    COUNT(*) > 20000
  OFFSET 0
) AS "faults"
LIMIT 5;

INSERT INTO "main"."pit_customer" ("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts")
SELECT
  "n"."customer_hk",
  "n"."snapshot_date",
  "n"."sat_customer_ldts",
  "n"."sat_address_ldts"
FROM (
  SELECT
    "r"."_vf_key" AS "customer_hk",
    CAST("r"."_vf_at" AS TIMESTAMP) AS "snapshot_date",
    CAST("r"."_vf_pointer_0" AS TIMESTAMP) AS "sat_customer_ldts",
    CAST("r"."_vf_pointer_1" AS TIMESTAMP) AS "sat_address_ldts"
  FROM (
    SELECT
      "k"."_vf_key",
      "m"."_vf_at",
      "k"."_vf_times_0"[WIDTH_BUCKET("m"."_vf_at", "k"."_vf_times_0")] AS "_vf_pointer_0",
      "k"."_vf_times_1"[WIDTH_BUCKET("m"."_vf_at", "k"."_vf_times_1")] AS "_vf_pointer_1"
    FROM (
      SELECT
        "k".*,
        "h0"."_vf_at" AS "_vf_times_0",
        "h1"."_vf_at" AS "_vf_times_1"
      FROM (
        SELECT DISTINCT
          "i"."customer_hk" COLLATE "C" AS "_vf_key"
        FROM "main"."hub_customer" AS "i"
        WHERE
          NOT (
            "i"."customer_hk" IS NULL
          )
          AND NOT (
            (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
            ) IS NULL
          )
      ) AS "k"
      LEFT JOIN (
        SELECT
          "_vf_key",
          ARRAY_AGG("_vf_at" ORDER BY "_vf_at") AS "_vf_at"
        FROM (
          SELECT
            "i"."customer_hk" COLLATE "C" AS "_vf_key",
            CAST("i"."load_date" AS TIMESTAMP) AS "_vf_at"
          FROM "main"."sat_customer" AS "i"
          WHERE
            CAST("i"."load_date" AS TIMESTAMP) <= (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
            )
        ) AS "h"
        GROUP BY
          "_vf_key"
      ) AS "h0"
        ON "h0"."_vf_key" = "k"."_vf_key"
      LEFT JOIN (
        SELECT
          "_vf_key",
          ARRAY_AGG("_vf_at" ORDER BY "_vf_at") AS "_vf_at"
        FROM (
          SELECT
            "i"."customer_hk" COLLATE "C" AS "_vf_key",
            CAST("i"."load_date" AS TIMESTAMP) AS "_vf_at"
          FROM "main"."sat_address" AS "i"
          WHERE
            CAST("i"."load_date" AS TIMESTAMP) <= (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
            )
        ) AS "h"
        GROUP BY
          "_vf_key"
      ) AS "h1"
        ON "h1"."_vf_key" = "k"."_vf_key"
      OFFSET 0
    ) AS "k"
    CROSS JOIN (
      SELECT
        "_vf_at"
      FROM "_vf_spine"
    ) AS "m"
  ) AS "r"
) AS "n";

CREATE TEMPORARY TABLE "_vf_notes" ON COMMIT DROP AS
SELECT
  CAST('input 1' AS TEXT) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS TEXT), ''),
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 1'
UNION ALL
SELECT
  CAST('input 2' AS TEXT) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS TEXT), ''),
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 2'
UNION ALL
SELECT
  CAST('input 3' AS TEXT) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS TEXT), ''),
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 3'
UNION ALL
SELECT
  CAST('target' AS TEXT),
  CONCAT_WS(
    '|',
    '',
    CAST(COALESCE(SUM("rows"), 0) AS TEXT),
    CAST(COALESCE(SUM("checksum"), 0) AS TEXT)
  )
FROM (
  SELECT
    CAST(COALESCE(COUNT(*), 0) AS NUMERIC(38,0)) AS "rows",
    CAST(
      COALESCE(
        SUM(
          HASHFLOAT8EXTENDED(
            CAST(
              HASH_RECORD_EXTENDED(ROW("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"), 0) AS DOUBLE PRECISION
            ),
            0
          )
        ),
        0
      ) AS NUMERIC(38,0)
    ) AS "checksum"
  FROM "main"."pit_customer"
) AS "t"
UNION ALL
SELECT
  CAST('model' AS TEXT),
  CAST('a420f821475c5d3d5527d9200bc2c473036f1788cb088673a542edcf3add8759' AS TEXT)
UNION ALL
SELECT
  CAST('range' AS TEXT),
  (
    SELECT
      CONCAT_WS('|', CAST("_vf_start" AS TEXT), CAST("_vf_end" AS TEXT))
    FROM "_vf_range"
  );

ANALYZE "_vf_notes";

DELETE FROM "main"."vaultflow_state" AS "t"
WHERE "t"."table_name" = 'main.pit_customer'
AND NOT EXISTS(
  SELECT
    1
  FROM "_vf_notes" AS "s"
  WHERE
    "t"."marker" = "s"."marker" AND "t"."value" = "s"."value"
);

INSERT INTO "main"."vaultflow_state" ("table_name", "marker", "value", "load_date")
SELECT
  'main.pit_customer' AS "table_name",
  "s"."marker",
  "s"."value",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_notes" AS "s"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_state" AS "t"
    WHERE
      "t"."table_name" = 'main.pit_customer'
      AND "t"."marker" = "s"."marker"
      AND "t"."value" = "s"."value"
  );

-- Rows read
SELECT
  SUM("rows")
FROM "_vf_marks"
WHERE
  "marker" IN ('input 1', 'input 2', 'input 3');

COMMIT;

-- SQL table sales_lines, declared at shop/models/shop.hbv:79

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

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

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_source" ON COMMIT DROP AS
SELECT
  "f"."customer_no",
  "f"."customer_name",
  "f"."segment",
  "f"."city",
  "f"."country",
  CAST("f"."valid_from" AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "customer_no",
    "customer_name",
    "segment",
    "city",
    "country",
    "valid_from"
  FROM "main"."feed_dim_customer"
) AS "f";

ANALYZE "_vf_source";

-- Fails if it returns a row: rows have a valid_from that is NULL, or not before the open end
SELECT
  *
FROM (
  SELECT
    "s"."_vf_at" AS "valid_from",
    "s"."customer_no",
    "s"."customer_name",
    "s"."segment",
    "s"."city",
    "s"."country"
  FROM "_vf_source" AS "s"
  WHERE
    NOT (
      "s"."customer_no" IS NULL
    )
    AND (
      "s"."_vf_at" IS NULL OR "s"."_vf_at" >= CAST('9999-12-31 23:59:59' AS TIMESTAMP)
    )
  OFFSET 0
) AS "faults"
LIMIT 5;

-- Fails if it returns a row: rows have a valid_from in the future, which would keep later changes out until then
SELECT
  *
FROM (
  SELECT
    "s"."_vf_at" AS "valid_from",
    "s"."customer_no",
    "s"."customer_name",
    "s"."segment",
    "s"."city",
    "s"."country"
  FROM "_vf_source" AS "s"
  WHERE
    CASE WHEN NOT (
      "s"."customer_no" IS NULL
    ) THEN "s"."_vf_at" END > CAST('2025-03-01 23:00:00' AS TIMESTAMP)
  OFFSET 0
) AS "faults"
LIMIT 5;

CREATE TEMPORARY TABLE "_vf_changed" ON COMMIT DROP AS
SELECT
  "s"."customer_no"
FROM "_vf_source" AS "s"
GROUP BY
  "s"."customer_no"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_changed";

CREATE TEMPORARY TABLE "_vf_stored" ON COMMIT DROP AS
SELECT
  "t".*,
  ROW_NUMBER() OVER (
    PARTITION BY "t"."customer_no"
    ORDER BY "t"."date_from" DESC NULLS LAST, "t"."version" DESC NULLS LAST
  ) AS "_vf_age"
FROM "main"."dim_customer" AS "t"
WHERE
  FALSE;

ANALYZE "_vf_stored";

CREATE TEMPORARY TABLE "_vf_rows" ON COMMIT DROP AS
SELECT
  "s".*,
  COUNT(*) OVER (PARTITION BY "s"."customer_no", "s"."_vf_at") = 1 AS "_vf_alone",
  1 = 1 AS "_vf_counts",
  COALESCE(
    COALESCE("s"."_vf_at", CAST('2025-02-28 23:00:00' AS TIMESTAMP)) < "o"."date_from",
    FALSE
  ) AS "_vf_late"
FROM "_vf_source" AS "s"
LEFT JOIN "_vf_stored" AS "o"
  ON "s"."customer_no" = "o"."customer_no" AND "o"."_vf_age" = 1
WHERE
  NOT (
    "s"."customer_no" IS NULL
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."customer_no" = "s"."customer_no"
  );

ANALYZE "_vf_rows";

CREATE TEMPORARY TABLE "_vf_ties" ON COMMIT DROP AS
SELECT
  "r".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "r"."customer_no", "r"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "r".*,
    ROW_NUMBER() OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" COLLATE "C" DESC NULLS LAST, "r"."segment" COLLATE "C" DESC NULLS LAST, "r"."city" COLLATE "C" DESC NULLS LAST, "r"."country" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    (
      "r"."customer_name" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."customer_name" COLLATE "C") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" COLLATE "C" DESC NULLS LAST, "r"."segment" COLLATE "C" DESC NULLS LAST, "r"."city" COLLATE "C" DESC NULLS LAST, "r"."country" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "r"."segment" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."segment" COLLATE "C") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" COLLATE "C" DESC NULLS LAST, "r"."segment" COLLATE "C" DESC NULLS LAST, "r"."city" COLLATE "C" DESC NULLS LAST, "r"."country" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "r"."city" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."city" COLLATE "C") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" COLLATE "C" DESC NULLS LAST, "r"."segment" COLLATE "C" DESC NULLS LAST, "r"."city" COLLATE "C" DESC NULLS LAST, "r"."country" COLLATE "C" DESC NULLS LAST
    )
    OR (
      "r"."country" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."country" COLLATE "C") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" COLLATE "C" DESC NULLS LAST, "r"."segment" COLLATE "C" DESC NULLS LAST, "r"."city" COLLATE "C" DESC NULLS LAST, "r"."country" COLLATE "C" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND NOT "r"."_vf_alone"
) AS "r";

ANALYZE "_vf_ties";

-- Only if this returns a row: SELECT 1 FROM "_vf_ties" LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "r"."_vf_at" AS "valid_from",
    "r"."customer_no",
    "r"."customer_name",
    "r"."segment",
    "r"."city",
    "r"."country"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  ORDER BY
    "r"."customer_no",
    "r"."_vf_at"
  OFFSET 0
) AS "faults"
LIMIT 5;

CREATE TEMPORARY TABLE "_vf_versions" ON COMMIT DROP AS
SELECT
  "q".*
FROM (
  SELECT
    "q"."customer_no",
    "q"."customer_name",
    "q"."segment",
    "q"."city",
    "q"."country",
    "q"."_vf_piece",
    "q"."_vf_base",
    "q"."_vf_from",
    "q"."_vf_next",
    "q"."_vf_ends"
  FROM (
    SELECT
      "q".*,
      SUM("q"."_vf_starts") OVER (
        PARTITION BY "q"."customer_no"
        ORDER BY "q"."_vf_incoming", "q"."_vf_moment"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS "_vf_piece",
      MAX("q"."_vf_version") OVER (
        PARTITION BY "q"."customer_no"
        ORDER BY "q"."_vf_incoming", "q"."_vf_moment"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS "_vf_base",
      MAX(CASE WHEN "q"."_vf_starts" = 1 THEN "q"."_vf_moment" END) OVER (
        PARTITION BY "q"."customer_no"
        ORDER BY "q"."_vf_incoming", "q"."_vf_moment"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS "_vf_from",
      LEAD("q"."_vf_moment") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") AS "_vf_next",
      LEAD("q"."_vf_starts", 1, 1) OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") AS "_vf_ends"
    FROM (
      SELECT
        "q".*,
        CASE
          WHEN "q"."_vf_incoming" = 1
          AND (
            LAG("q"."_vf_incoming") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") IS NULL
            OR LAG("q"."_vf_until") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") <= "q"."_vf_moment"
            OR (
              LAG("q"."_vf_moment") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") < "q"."_vf_moment"
              AND (
                "q"."customer_name" IS DISTINCT FROM LAG("q"."customer_name") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
                OR "q"."segment" IS DISTINCT FROM LAG("q"."segment") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
                OR "q"."city" IS DISTINCT FROM LAG("q"."city") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
                OR "q"."country" IS DISTINCT FROM LAG("q"."country") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
              )
            )
          )
          THEN 1
          ELSE 0
        END AS "_vf_starts"
      FROM (
        SELECT
          "o"."customer_no",
          "o"."customer_name",
          "o"."segment",
          "o"."city",
          "o"."country",
          0 AS "_vf_incoming",
          "o"."date_from" AS "_vf_moment",
          "o"."date_to" AS "_vf_until",
          COALESCE("o"."version", 1) AS "_vf_version"
        FROM "_vf_stored" AS "o"
        WHERE
          "o"."_vf_age" = 1
        UNION ALL
        SELECT
          "w"."customer_no",
          "w"."customer_name",
          "w"."segment",
          "w"."city",
          "w"."country",
          1 AS "_vf_incoming",
          COALESCE("w"."_vf_at", CAST('2025-02-28 23:00:00' AS TIMESTAMP)) AS "_vf_moment",
          CAST(NULL AS TIMESTAMP) AS "_vf_until",
          CAST(0 AS INTEGER) AS "_vf_version"
        FROM (
          SELECT
            "r"."customer_no",
            "r"."customer_name",
            "r"."segment",
            "r"."city",
            "r"."country",
            "r"."_vf_at"
          FROM "_vf_rows" AS "r"
          WHERE
            "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
          UNION ALL
          SELECT
            "r"."customer_no",
            "r"."customer_name",
            "r"."segment",
            "r"."city",
            "r"."country",
            "r"."_vf_at"
          FROM "_vf_ties" AS "r"
          WHERE
            "_vf_rank" = 1 AND NOT FALSE
        ) AS "w"
      ) AS "q"
    ) AS "q"
  ) AS "q"
) AS "q"
WHERE
  "q"."_vf_ends" = 1;

ANALYZE "_vf_versions";

INSERT INTO "main"."dim_customer" ("customer_no", "customer_name", "segment", "city", "country", "version", "date_from", "date_to", "is_current", "load_date", "customer_key")
SELECT
  "v"."customer_no",
  "v"."customer_name",
  "v"."segment",
  "v"."city",
  "v"."country",
  CAST("v"."_vf_base" + "v"."_vf_piece" AS INTEGER) AS "version",
  "v"."_vf_from" AS "date_from",
  COALESCE("v"."_vf_next", CAST('9999-12-31 23:59:59' AS TIMESTAMP)) AS "date_to",
  "v"."_vf_next" IS NULL AS "is_current",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date",
  CAST(
    GREATEST(COALESCE((
      SELECT
        MAX("customer_key")
      FROM "main"."dim_customer"
    ), 0), 0) + ROW_NUMBER() OVER (ORDER BY "v"."customer_no" COLLATE "C", "v"."_vf_piece") AS BIGINT
  ) AS "customer_key"
FROM (
  SELECT
    "customer_no",
    "customer_name",
    "segment",
    "city",
    "country",
    "_vf_piece",
    "_vf_base",
    "_vf_from",
    "_vf_next"
  FROM "_vf_versions" AS "v"
  WHERE
    "v"."_vf_piece" > 0
  UNION ALL
  SELECT
    "w"."customer_no",
    "w"."customer_name",
    "w"."segment",
    "w"."city",
    "w"."country",
    1 AS "_vf_piece",
    0 AS "_vf_base",
    COALESCE("w"."_vf_at", CAST('2025-02-28 23:00:00' AS TIMESTAMP)) AS "_vf_from",
    CAST(NULL AS TIMESTAMP) AS "_vf_next"
  FROM (
    SELECT
      "s"."customer_no",
      "s"."customer_name",
      "s"."segment",
      "s"."city",
      "s"."country",
      "s"."_vf_at"
    FROM "_vf_source" AS "s"
    WHERE
      NOT (
        "s"."customer_no" IS NULL
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "_vf_changed" AS "c"
        WHERE
          "c"."customer_no" = "s"."customer_no"
      )
  ) AS "w"
) AS "v";

INSERT INTO "main"."dim_customer" ("customer_key", "version", "date_from", "date_to", "is_current", "load_date")
SELECT
  CAST(0 AS BIGINT) AS "customer_key",
  1 AS "version",
  CAST('1900-01-01 00:00:00' AS TIMESTAMP) AS "date_from",
  CAST('9999-12-31 23:59:59' AS TIMESTAMP) AS "date_to",
  TRUE AS "is_current",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."dim_customer" AS "t"
    WHERE
      "customer_key" = CAST(0 AS BIGINT)
  );

CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP) AS TEXT)
        END AS "valid_from",
        "_vf_row"."customer_no",
        "_vf_row"."customer_name",
        "_vf_row"."segment",
        "_vf_row"."city",
        "_vf_row"."country"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "s"."_vf_at" AS "valid_from",
    "s"."customer_no",
    "s"."customer_name",
    "s"."segment",
    "s"."city",
    "s"."country"
  FROM "_vf_source" AS "s"
  WHERE
    "s"."customer_no" IS NULL
) AS "_vf_row";

ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'dim_customer' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'dim_customer'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_rows" AS "r" WHERE "r"."_vf_counts" AND "r"."_vf_late" )
CREATE TEMPORARY TABLE "_vf_late_rows" ON COMMIT DROP AS
SELECT
  CAST('late' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP) AS TEXT)
        END AS "valid_from",
        "_vf_row"."customer_no",
        "_vf_row"."customer_name",
        "_vf_row"."segment",
        "_vf_row"."city",
        "_vf_row"."country"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "r"."_vf_at" AS "valid_from",
    "r"."customer_no",
    "r"."customer_name",
    "r"."segment",
    "r"."city",
    "r"."country"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts"
    AND "r"."_vf_late"
    AND NOT EXISTS(
      SELECT
        1
      FROM "main"."dim_customer" AS "t"
      WHERE
        "r"."customer_no" = "t"."customer_no"
        AND "r"."customer_name" IS NOT DISTINCT FROM "t"."customer_name"
        AND "r"."segment" IS NOT DISTINCT FROM "t"."segment"
        AND "r"."city" IS NOT DISTINCT FROM "t"."city"
        AND "r"."country" IS NOT DISTINCT FROM "t"."country"
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_rows" AS "r" WHERE "r"."_vf_counts" AND "r"."_vf_late" )
ANALYZE "_vf_late_rows";

-- Only if this returns a row: SELECT 1 FROM "_vf_late_rows" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'dim_customer' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_late_rows" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'dim_customer'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_rows" AS "r" WHERE "r"."_vf_counts" AND "r"."_vf_late" )
CREATE TEMPORARY TABLE "_vf_history" ON COMMIT DROP AS
SELECT
  "r"."_vf_at" AS "valid_from",
  "r"."customer_no",
  "r"."customer_name",
  "r"."segment",
  "r"."city",
  "r"."country"
FROM "_vf_rows" AS "r"
WHERE
  "r"."_vf_counts"
  AND "r"."_vf_late"
  AND NOT EXISTS(
    SELECT
      1
    FROM "main"."dim_customer" AS "t"
    WHERE
      "r"."customer_no" = "t"."customer_no"
      AND "r"."customer_name" IS NOT DISTINCT FROM "t"."customer_name"
      AND "r"."segment" IS NOT DISTINCT FROM "t"."segment"
      AND "r"."city" IS NOT DISTINCT FROM "t"."city"
      AND "r"."country" IS NOT DISTINCT FROM "t"."country"
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_rows" AS "n"
    WHERE
      "n"."customer_no" = "r"."customer_no" AND "n"."_vf_at" > "r"."_vf_at"
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_rows" AS "r" WHERE "r"."_vf_counts" AND "r"."_vf_late" )
ANALYZE "_vf_history";

-- Rows late
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  "_vf_counts" AND "_vf_late";

-- Rows superseded
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  NOT "_vf_counts";

COMMIT;

-- dimension dim_product, declared at shop/models/sales.hdm:43

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_source" ON COMMIT DROP AS
SELECT
  "f"."product_code",
  "f"."product_name",
  "f"."category",
  CAST("f"."list_price" AS NUMERIC(11,2)) AS "list_price",
  CAST("f"."load_date" AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "product_code",
    "product_name",
    "category",
    "list_price",
    "load_date"
  FROM "main"."feed_dim_product"
) AS "f";

ANALYZE "_vf_source";

-- Fails if it returns a row: rows have a load_date in the future, which would keep later changes out until then
SELECT
  *
FROM (
  SELECT
    "s"."product_code",
    "s"."product_name",
    "s"."category",
    "s"."list_price",
    "s"."_vf_at" AS "load_date"
  FROM "_vf_source" AS "s"
  WHERE
    CASE WHEN NOT (
      "s"."product_code" IS NULL
    ) THEN "s"."_vf_at" END > CAST('2025-03-01 23:00:00' AS TIMESTAMP)
  OFFSET 0
) AS "faults"
LIMIT 5;

CREATE TEMPORARY TABLE "_vf_changed" ON COMMIT DROP AS
SELECT
  "s"."product_code"
FROM "_vf_source" AS "s"
GROUP BY
  "s"."product_code"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_changed";

CREATE TEMPORARY TABLE "_vf_stored" ON COMMIT DROP AS
SELECT
  "t".*,
  ROW_NUMBER() OVER (PARTITION BY "t"."product_code") AS "_vf_age"
FROM "main"."dim_product" AS "t"
WHERE
  FALSE;

ANALYZE "_vf_stored";

CREATE TEMPORARY TABLE "_vf_rows" ON COMMIT DROP AS
SELECT
  "s".*,
  COUNT(*) OVER (PARTITION BY "s"."product_code" ORDER BY "s"."_vf_at" DESC NULLS LAST) = RANK() OVER (PARTITION BY "s"."product_code" ORDER BY "s"."_vf_at" DESC NULLS LAST) AS "_vf_alone",
  RANK() OVER (PARTITION BY "s"."product_code" ORDER BY "s"."_vf_at" DESC NULLS LAST) = 1 AS "_vf_counts",
  FALSE AS "_vf_late"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."product_code" IS NULL
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."product_code" = "s"."product_code"
  );

ANALYZE "_vf_rows";

CREATE TEMPORARY TABLE "_vf_ties" ON COMMIT DROP AS
SELECT
  "r".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "r"."product_code") AS "_vf_undecided"
FROM (
  SELECT
    "r".*,
    ROW_NUMBER() OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" COLLATE "C" DESC NULLS LAST, "r"."category" COLLATE "C" DESC NULLS LAST, "r"."list_price" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    (
      "r"."product_name" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."product_name" COLLATE "C") OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" COLLATE "C" DESC NULLS LAST, "r"."category" COLLATE "C" DESC NULLS LAST, "r"."list_price" DESC NULLS LAST
    )
    OR (
      "r"."category" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."category" COLLATE "C") OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" COLLATE "C" DESC NULLS LAST, "r"."category" COLLATE "C" DESC NULLS LAST, "r"."list_price" DESC NULLS LAST
    )
    OR "r"."list_price" IS DISTINCT FROM FIRST_VALUE("r"."list_price") OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" COLLATE "C" DESC NULLS LAST, "r"."category" COLLATE "C" DESC NULLS LAST, "r"."list_price" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND NOT "r"."_vf_alone"
) AS "r";

ANALYZE "_vf_ties";

-- Only if this returns a row: SELECT 1 FROM "_vf_ties" LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "r"."product_code",
    "r"."product_name",
    "r"."category",
    "r"."list_price"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  ORDER BY
    "r"."product_code"
  OFFSET 0
) AS "faults"
LIMIT 5;

INSERT INTO "main"."dim_product" ("product_code", "product_name", "category", "list_price", "load_date", "product_key")
SELECT
  "w"."product_code",
  "w"."product_name",
  "w"."category",
  "w"."list_price",
  "w"."_vf_at" AS "load_date",
  CAST(
    GREATEST(COALESCE((
      SELECT
        MAX("product_key")
      FROM "main"."dim_product"
    ), 0), 0) + ROW_NUMBER() OVER (ORDER BY "w"."product_code" COLLATE "C") AS BIGINT
  ) AS "product_key"
FROM (
  SELECT
    "r"."product_code",
    "r"."product_name",
    "r"."category",
    "r"."list_price",
    "r"."_vf_at"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
  UNION ALL
  SELECT
    "r"."product_code",
    "r"."product_name",
    "r"."category",
    "r"."list_price",
    "r"."_vf_at"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
  UNION ALL
  SELECT
    "s"."product_code",
    "s"."product_name",
    "s"."category",
    "s"."list_price",
    "s"."_vf_at"
  FROM "_vf_source" AS "s"
  WHERE
    NOT (
      "s"."product_code" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_changed" AS "c"
      WHERE
        "c"."product_code" = "s"."product_code"
    )
) AS "w"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "_vf_stored" AS "o"
    WHERE
      "w"."product_code" = "o"."product_code"
  );

INSERT INTO "main"."dim_product" ("product_key", "load_date")
SELECT
  CAST(0 AS BIGINT) AS "product_key",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."dim_product" AS "t"
    WHERE
      "product_key" = CAST(0 AS BIGINT)
  );

CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."product_code",
        "_vf_row"."product_name",
        "_vf_row"."category",
        "_vf_row"."list_price"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "s"."product_code",
    "s"."product_name",
    "s"."category",
    "s"."list_price"
  FROM "_vf_source" AS "s"
  WHERE
    "s"."product_code" IS NULL
) AS "_vf_row";

ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'dim_product' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'dim_product'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Rows late
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  "_vf_counts" AND "_vf_late";

-- Rows superseded
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  NOT "_vf_counts";

COMMIT;

-- dimension dim_date, declared at shop/models/sales.hdm:77

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_source" ON COMMIT DROP AS
SELECT
  CAST("f"."date_key" AS INTEGER) AS "date_key",
  CAST("f"."full_date" AS TIMESTAMP) AS "full_date",
  CAST("f"."year" AS SMALLINT) AS "year",
  CAST("f"."month" AS SMALLINT) AS "month",
  "f"."month_name",
  "f"."is_weekend",
  CAST(NULL AS TIMESTAMP) AS "_vf_at"
FROM (
  SELECT
    "date_key",
    "full_date",
    "year",
    "month",
    "month_name",
    "is_weekend"
  FROM "main"."feed_dim_date"
) AS "f";

ANALYZE "_vf_source";

CREATE TEMPORARY TABLE "_vf_changed" ON COMMIT DROP AS
SELECT
  "s"."date_key"
FROM "_vf_source" AS "s"
GROUP BY
  "s"."date_key"
HAVING
  COUNT(*) > 1;

ANALYZE "_vf_changed";

CREATE TEMPORARY TABLE "_vf_stored" ON COMMIT DROP AS
SELECT
  "t".*,
  ROW_NUMBER() OVER (PARTITION BY "t"."date_key") AS "_vf_age"
FROM "main"."dim_date" AS "t"
WHERE
  FALSE;

ANALYZE "_vf_stored";

CREATE TEMPORARY TABLE "_vf_rows" ON COMMIT DROP AS
SELECT
  "s".*,
  COUNT(*) OVER (PARTITION BY "s"."date_key" ORDER BY "s"."_vf_at" DESC NULLS LAST) = RANK() OVER (PARTITION BY "s"."date_key" ORDER BY "s"."_vf_at" DESC NULLS LAST) AS "_vf_alone",
  RANK() OVER (PARTITION BY "s"."date_key" ORDER BY "s"."_vf_at" DESC NULLS LAST) = 1 AS "_vf_counts",
  FALSE AS "_vf_late"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."date_key" IS NULL
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."date_key" = "s"."date_key"
  );

ANALYZE "_vf_rows";

CREATE TEMPORARY TABLE "_vf_ties" ON COMMIT DROP AS
SELECT
  "r".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "r"."date_key") AS "_vf_undecided"
FROM (
  SELECT
    "r".*,
    ROW_NUMBER() OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC NULLS LAST, "r"."year" DESC NULLS LAST, "r"."month" DESC NULLS LAST, "r"."month_name" COLLATE "C" DESC NULLS LAST, "r"."is_weekend" DESC NULLS LAST
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "r"."full_date" IS DISTINCT FROM FIRST_VALUE("r"."full_date") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC NULLS LAST, "r"."year" DESC NULLS LAST, "r"."month" DESC NULLS LAST, "r"."month_name" COLLATE "C" DESC NULLS LAST, "r"."is_weekend" DESC NULLS LAST
    )
    OR "r"."year" IS DISTINCT FROM FIRST_VALUE("r"."year") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC NULLS LAST, "r"."year" DESC NULLS LAST, "r"."month" DESC NULLS LAST, "r"."month_name" COLLATE "C" DESC NULLS LAST, "r"."is_weekend" DESC NULLS LAST
    )
    OR "r"."month" IS DISTINCT FROM FIRST_VALUE("r"."month") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC NULLS LAST, "r"."year" DESC NULLS LAST, "r"."month" DESC NULLS LAST, "r"."month_name" COLLATE "C" DESC NULLS LAST, "r"."is_weekend" DESC NULLS LAST
    )
    OR (
      "r"."month_name" COLLATE "C"
    ) IS DISTINCT FROM FIRST_VALUE("r"."month_name" COLLATE "C") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC NULLS LAST, "r"."year" DESC NULLS LAST, "r"."month" DESC NULLS LAST, "r"."month_name" COLLATE "C" DESC NULLS LAST, "r"."is_weekend" DESC NULLS LAST
    )
    OR "r"."is_weekend" IS DISTINCT FROM FIRST_VALUE("r"."is_weekend") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC NULLS LAST, "r"."year" DESC NULLS LAST, "r"."month" DESC NULLS LAST, "r"."month_name" COLLATE "C" DESC NULLS LAST, "r"."is_weekend" DESC NULLS LAST
    ) AS "_vf_differs"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND NOT "r"."_vf_alone"
) AS "r";

ANALYZE "_vf_ties";

-- Only if this returns a row: SELECT 1 FROM "_vf_ties" LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "r"."date_key",
    "r"."full_date",
    "r"."year",
    "r"."month",
    "r"."month_name",
    "r"."is_weekend"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  ORDER BY
    "r"."date_key"
  OFFSET 0
) AS "faults"
LIMIT 5;

INSERT INTO "main"."dim_date" ("date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date")
SELECT
  "w"."date_key",
  "w"."full_date",
  "w"."year",
  "w"."month",
  "w"."month_name",
  "w"."is_weekend",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM (
  SELECT
    "r"."date_key",
    "r"."full_date",
    "r"."year",
    "r"."month",
    "r"."month_name",
    "r"."is_weekend",
    "r"."_vf_at"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
  UNION ALL
  SELECT
    "r"."date_key",
    "r"."full_date",
    "r"."year",
    "r"."month",
    "r"."month_name",
    "r"."is_weekend",
    "r"."_vf_at"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_rank" = 1 AND NOT FALSE
  UNION ALL
  SELECT
    "s"."date_key",
    "s"."full_date",
    "s"."year",
    "s"."month",
    "s"."month_name",
    "s"."is_weekend",
    "s"."_vf_at"
  FROM "_vf_source" AS "s"
  WHERE
    NOT (
      "s"."date_key" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_changed" AS "c"
      WHERE
        "c"."date_key" = "s"."date_key"
    )
) AS "w"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "_vf_stored" AS "o"
    WHERE
      "w"."date_key" = "o"."date_key"
  );

CREATE TEMPORARY TABLE "_vf_rejected" ON COMMIT DROP AS
SELECT
  CAST('NULL key' AS TEXT) AS "reason",
  (
    SELECT
      CAST(TO_JSON("_vf_json") AS TEXT)
    FROM (
      SELECT
        "_vf_row"."date_key",
        CASE
          WHEN STRPOS(CAST(CAST("_vf_row"."full_date" AS TIMESTAMP) AS TEXT), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."full_date" AS TIMESTAMP) AS TEXT), '0'), '.')
          ELSE CAST(CAST("_vf_row"."full_date" AS TIMESTAMP) AS TEXT)
        END AS "full_date",
        "_vf_row"."year",
        "_vf_row"."month",
        "_vf_row"."month_name",
        "_vf_row"."is_weekend"
    ) AS "_vf_json"
  ) AS "content"
FROM (
  SELECT
    "s"."date_key",
    "s"."full_date",
    "s"."year",
    "s"."month",
    "s"."month_name",
    "s"."is_weekend"
  FROM "_vf_source" AS "s"
  WHERE
    "s"."date_key" IS NULL
) AS "_vf_row";

ANALYZE "_vf_rejected";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
INSERT INTO "main"."vaultflow_rejects" ("table_name", "reason", "content", "content_hash", "load_date")
SELECT DISTINCT
  'dim_date' AS "table_name",
  "r"."reason",
  "r"."content",
  MD5("r"."content") AS "content_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP) AS "load_date"
FROM "_vf_rejected" AS "r"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM "main"."vaultflow_rejects" AS "kept"
    WHERE
      "kept"."table_name" = 'dim_date'
      AND "kept"."reason" = "r"."reason"
      AND "kept"."content_hash" = MD5("r"."content")
  );

-- Rows late
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  "_vf_counts" AND "_vf_late";

-- Rows superseded
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  NOT "_vf_counts";

COMMIT;

-- fact fact_sales, declared at shop/models/sales.hdm:153

BEGIN;

SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;

CREATE TEMPORARY TABLE "_vf_source" ON COMMIT DROP AS
SELECT
  "f"."order_no",
  "f"."line_no",
  "f"."quantity",
  "f"."amount",
  "f"."ordered_at",
  "f"."customer_no",
  "f"."product_code"
FROM (
  SELECT
    "order_no",
    "line_no",
    "quantity",
    "amount",
    "ordered_at",
    "customer_no",
    "product_code"
  FROM "main"."feed_fact_sales"
) AS "f";

ANALYZE "_vf_source";

INSERT INTO "main"."fact_sales" ("date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount")
SELECT
  CAST(
    CAST(
      (
        (
          DATE_PART('year', CAST("f"."ordered_at" AS TIMESTAMP)) * 10000
        ) + (
          DATE_PART('month', CAST("f"."ordered_at" AS TIMESTAMP)) * 100
        )
      ) + DATE_PART('day', CAST("f"."ordered_at" AS TIMESTAMP)) AS INTEGER
    ) AS INTEGER
  ) AS "date_key",
  COALESCE(CAST("d1"."_vf_key" AS BIGINT), CAST(CAST(0 AS BIGINT) AS BIGINT)) AS "customer_key",
  COALESCE(
    CAST(
      CASE
        WHEN "d2"."_vf_twins" > 1
        THEN CAST(
          CAST(
            CAST(
              '<vaultflow>' || COALESCE(
                'dimension ''dim_product'' holds the member ''' || CAST("d2"."product_code" AS TEXT) || ''' twice
Delete one of the two rows.',
                'a member is there twice'
              ) || '<vaultflow>' AS INTEGER
            ) AS TEXT
          ) AS BIGINT
        )
        ELSE "d2"."_vf_key"
      END AS BIGINT
    ),
    CAST(CAST(0 AS BIGINT) AS BIGINT)
  ) AS "product_key",
  "f"."order_no",
  CAST("f"."line_no" AS SMALLINT) AS "line_no",
  CAST("f"."quantity" AS SMALLINT) AS "quantity",
  CAST("f"."amount" AS NUMERIC(14,2)) AS "amount"
FROM "_vf_source" AS "f"
LEFT JOIN (
  SELECT
    "d"."customer_no",
    "d"."customer_key" AS "_vf_key",
    CASE
      WHEN ROW_NUMBER() OVER (
        PARTITION BY "d"."customer_no"
        ORDER BY "d"."date_from" NULLS FIRST, "d"."version" NULLS FIRST
      ) > 1
      THEN "d"."date_from"
    END AS "_vf_from",
    LEAST(
      CASE
        WHEN "d"."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP)
        THEN "d"."date_to"
      END,
      LEAD("d"."date_from") OVER (
        PARTITION BY "d"."customer_no"
        ORDER BY "d"."date_from" NULLS FIRST, "d"."version" NULLS FIRST
      )
    ) AS "_vf_to"
  FROM "main"."dim_customer" AS "d"
  WHERE
    NOT (
      "d"."customer_no" IS NULL
    )
) AS "d1"
  ON "f"."customer_no" = "d1"."customer_no"
  AND (
    "d1"."_vf_from" IS NULL
    OR "d1"."_vf_from" <= COALESCE(CAST("f"."ordered_at" AS TIMESTAMP), CAST('9999-12-31 23:59:59' AS TIMESTAMP))
  )
  AND (
    "d1"."_vf_to" IS NULL
    OR COALESCE(CAST("f"."ordered_at" AS TIMESTAMP), CAST('9999-12-31 23:59:59' AS TIMESTAMP)) < "d1"."_vf_to"
  )
LEFT JOIN (
  SELECT
    "d"."product_code",
    "d"."product_key" AS "_vf_key",
    COUNT(*) OVER (PARTITION BY "d"."product_code") AS "_vf_twins"
  FROM "main"."dim_product" AS "d"
  WHERE
    NOT (
      "d"."product_code" IS NULL
    )
) AS "d2"
  ON "f"."product_code" = "d2"."product_code";

-- Rows unknown
SELECT
  COUNT(*)
FROM "main"."fact_sales" AS "b"
WHERE
  "b"."customer_key" IS NULL
  OR "b"."customer_key" = CAST(CAST(0 AS BIGINT) AS BIGINT)
  OR "b"."product_key" IS NULL
  OR "b"."product_key" = CAST(CAST(0 AS BIGINT) AS BIGINT);

COMMIT;
