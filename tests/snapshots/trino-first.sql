-- hub hub_customer, declared at shop/models/shop.hdv:7
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "customer_hk",
    'UNKNOWN' AS "customer_no", 'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.hub_customer" AS t
    WHERE t."customer_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Hash the rows of feed 'customers'
CREATE TABLE "_vf_new_1" AS
SELECT f."customer_no",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_customers" AS f;

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['customer_no'], ARRAY[CAST(r."customer_no" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_customer' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_customer' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
CREATE TABLE "_vf_add_6" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "customer_hk", f."customer_no",
    CAST('shop.customers' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_customer the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_7" AS
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."customer_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
    AND EXISTS(SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash)
),
"given_rows" AS (
  SELECT f._vf_hash AS "customer_hk", f."customer_no",
    CAST('shop.customers' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS f
  WHERE _vf_place = 1
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Hash the rows of feed 'addresses'
CREATE TABLE "_vf_new_2" AS
SELECT f."customer_no",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_addresses" AS f;

-- Collect the rejected rows: NULL key (only if _vf_new_2 has rows)
CREATE TABLE "_vf_new_2_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_2" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['customer_no'], ARRAY[CAST(r."customer_no" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_2_rejected has rows)
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_customer' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_2_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_customer' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_2 has rows)
CREATE TABLE "_vf_new_2_duplicated_hash" AS
WITH "compared" AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_2" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
CREATE TABLE "_vf_add_12" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "customer_hk", f."customer_no",
    CAST('shop.addresses' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_2" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_2_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_customer the first row of each other new key (only if _vf_new_2_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_13" AS
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."customer_no") AS _vf_place
  FROM "_vf_new_2" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_customer" AS t WHERE t."customer_hk" = f._vf_hash)
    AND EXISTS(SELECT 1 FROM "_vf_new_2_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash)
),
"given_rows" AS (
  SELECT f._vf_hash AS "customer_hk", f."customer_no",
    CAST('shop.addresses' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS f
  WHERE _vf_place = 1
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Count the rows read
SELECT (SELECT COUNT(*) FROM "main"."feed_customers" AS f)
  + (SELECT COUNT(*) FROM "main"."feed_addresses" AS f);

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_4"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_10";

-- Write to main.hub_customer
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT "customer_hk", "customer_no", "record_source", "load_date" FROM "main"."hub_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_6"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_12"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_13";

-- hub hub_order, declared at shop/models/shop.hdv:33
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk", 'UNKNOWN' AS "order_no",
    'UNKNOWN' AS "record_source", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.hub_order" AS t
    WHERE t."order_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST(s."order_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Hash the rows of feed 'orders'
CREATE TABLE "_vf_new_1" AS
SELECT f."order_no",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."order_no")
    WHEN f."order_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_orders" AS f;

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."order_no", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['order_no'], ARRAY[CAST(r."order_no" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_order' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_order' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Find the hash keys that have several rows
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_order every row (only if _vf_new_1_duplicated_hash is empty)
CREATE TABLE "_vf_add_6" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_hk", f."order_no", CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT CAST(s."order_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_order the new keys that have one row (this and the next 1 only if
-- _vf_new_1_duplicated_hash has rows)
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_hk", f."order_no", CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."order_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_order the first row of each other new key
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."order_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND EXISTS(SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash)
),
"given_rows" AS (
  SELECT f._vf_hash AS "order_hk", f."order_no", CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS f
  WHERE _vf_place = 1
)
SELECT CAST(s."order_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS f;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_4";

-- Write to main.hub_order
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT "order_hk", "order_no", "record_source", "load_date" FROM "main"."hub_order"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_6"
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_8";

-- hub hub_product, declared at shop/models/shop.hdv:51
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "product_hk",
    'UNKNOWN' AS "product_code", 'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.hub_product" AS t
    WHERE t."product_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST(s."product_hk" AS VARCHAR) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Hash the rows of feed 'products'
CREATE TABLE "_vf_new_1" AS
SELECT f."product_code",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."product_code")
    WHEN f."product_code" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_products" AS f;

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."product_code", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['product_code'], ARRAY[CAST(r."product_code" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_product' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_product' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Find the hash keys that have several rows
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_product every row (only if _vf_new_1_duplicated_hash is empty)
CREATE TABLE "_vf_add_6" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "product_hk", f."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT CAST(s."product_hk" AS VARCHAR) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_product the new keys that have one row (this and the next 1 only if
-- _vf_new_1_duplicated_hash has rows)
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "product_hk", f."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."product_hk" AS VARCHAR) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_product the first row of each other new key
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."product_code") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND EXISTS(SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash)
),
"given_rows" AS (
  SELECT f._vf_hash AS "product_hk", f."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS f
  WHERE _vf_place = 1
)
SELECT CAST(s."product_hk" AS VARCHAR) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_products" AS f;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_4";

-- Write to main.hub_product
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT "product_hk", "product_code", "record_source", "load_date" FROM "main"."hub_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_6"
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_8";

-- link lnk_order_customer, declared at shop/models/shop.hdv:69
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_customer_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "customer_hk",
    'UNKNOWN' AS "record_source", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_customer" AS t
    WHERE t."order_customer_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST(s."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."order_hk" AS VARCHAR) AS _vf_new_1, CAST(s."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Hash the rows of feed 'orders'
CREATE TABLE "_vf_new_1" AS
WITH "hashed_rows" AS (
  SELECT f."order_no", f."customer_no",
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE(f."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."order_no")
      WHEN f."order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_1,
    CASE
      WHEN CODEPOINT(CAST(CONCAT(f."order_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_1_keyless,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE(f."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."customer_no")
      WHEN f."customer_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          f."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_2,
    CASE
      WHEN CODEPOINT(CAST(CONCAT(f."customer_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_orders" AS f
)
SELECT f.*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS(
    '||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS f;

-- Find the hash keys that have several rows
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_customer every row (only if _vf_new_1_duplicated_hash is empty)
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_customer_hk",
    CASE
      WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_2
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT CAST(s."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."order_hk" AS VARCHAR) AS _vf_new_1, CAST(s."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add to lnk_order_customer the new keys that have one row (this and the next 1 only if
-- _vf_new_1_duplicated_hash has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_customer_hk",
    CASE
      WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_2
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."order_hk" AS VARCHAR) AS _vf_new_1, CAST(s."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add to lnk_order_customer the first row of each other new key
CREATE TABLE "_vf_add_6" AS
WITH "ranked" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."order_no", f."customer_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND EXISTS(SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash)
),
"given_rows" AS (
  SELECT f._vf_hash AS "order_customer_hk",
    CASE
      WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_2
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS f
  WHERE _vf_place = 1
)
SELECT CAST(s."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."order_hk" AS VARCHAR) AS _vf_new_1, CAST(s."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS f;

-- Write to main.lnk_order_customer
INSERT INTO "main"."lnk_order_customer" (
  "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date"
FROM "main"."lnk_order_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_4"
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_5"
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_6";

-- link lnk_order_line, declared at shop/models/shop.hdv:104
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_line_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "product_hk",
    'UNKNOWN' AS "record_source", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_line" AS t
    WHERE t."order_line_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST(s."order_line_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_hk" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_hk" AS VARCHAR) AS _vf_new_2, CAST(NULL AS INTEGER) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Hash the rows of feed 'order_lines'
CREATE TABLE "_vf_new_1" AS
WITH "hashed_rows" AS (
  SELECT f."order_no", f."product_code", f."line_no",
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE(f."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."order_no")
      WHEN f."order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_1,
    CASE
      WHEN CODEPOINT(CAST(CONCAT(f."order_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_1_keyless,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE(f."product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."product_code")
      WHEN f."product_code" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          f."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_2,
    CASE
      WHEN CODEPOINT(CAST(CONCAT(f."product_code", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_order_lines" AS f
)
SELECT f.*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'),
    COALESCE(UPPER(f._vf_hub_2), '^^'), COALESCE(CAST(f."line_no" AS VARCHAR), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS f;

-- Find the hash keys that have several rows
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_line every row (only if _vf_new_1_duplicated_hash is empty)
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_line_hk",
    CASE
      WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_2
    END AS "product_hk",
    CAST(f."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT CAST(s."order_line_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_hk" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_hk" AS VARCHAR) AS _vf_new_2, CAST(s."line_no" AS INTEGER) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Add to lnk_order_line the new keys that have one row (this and the next 1 only if
-- _vf_new_1_duplicated_hash has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_line_hk",
    CASE
      WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_2
    END AS "product_hk",
    CAST(f."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."order_line_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_hk" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_hk" AS VARCHAR) AS _vf_new_2, CAST(s."line_no" AS INTEGER) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Add to lnk_order_line the first row of each other new key
CREATE TABLE "_vf_add_6" AS
WITH "ranked" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f."order_no", f."product_code", f."line_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND EXISTS(SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash)
),
"given_rows" AS (
  SELECT f._vf_hash AS "order_line_hk",
    CASE
      WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE f._vf_hub_2
    END AS "product_hk",
    CAST(f."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS f
  WHERE _vf_place = 1
)
SELECT CAST(s."order_line_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_hk" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_hk" AS VARCHAR) AS _vf_new_2, CAST(s."line_no" AS INTEGER) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_order_lines" AS f;

-- Write to main.lnk_order_line
INSERT INTO "main"."lnk_order_line" (
  "order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
SELECT "order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date"
FROM "main"."lnk_order_line"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_4"
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_5"
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_6";

-- satellite sat_customer, declared at shop/models/shop.hdv:169
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'customers'
CREATE TABLE "_vf_batch" AS
SELECT f."customer_no", f."customer_name", f."segment", f."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_customers" AS f;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS f),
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
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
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
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", f."customer_name", f."segment", f."changed_at",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['customer_no', 'customer_name', 'segment', 'changed_at'],
    ARRAY[CAST(r."customer_no" AS JSON), CAST(r."customer_name" AS JSON), CAST(r."segment" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST(r."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST(r."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST(r."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_customer' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_customer' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add the first rows (only if _vf_batch has rows)
CREATE TABLE "_vf_add_6" AS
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
"given_rows" AS (
  SELECT f._vf_hash AS "customer_hk", f._vf_date AS "load_date", f."customer_name", f."segment",
    CAST(f."changed_at" AS TIMESTAMP(6)) AS "changed_at",
    CAST('shop.customers' AS VARCHAR) AS "record_source"
  FROM "winners" AS f
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_1, CAST(s."segment" AS VARCHAR) AS _vf_new_2,
  CAST(s."changed_at" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_customers" AS f;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- Write to main.sat_customer
INSERT INTO "main"."sat_customer" (
  "customer_hk", "customer_name", "segment", "changed_at", "record_source", "load_date")
SELECT "customer_hk", "customer_name", "segment", "changed_at", "record_source", "load_date"
FROM "main"."sat_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_name", _vf_new_2 AS "segment",
  _vf_new_3 AS "changed_at", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_6";

-- satellite sat_address, declared at shop/models/shop.hdv:195
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'addresses'
CREATE TABLE "_vf_batch" AS
SELECT f."customer_no", f."city", f."country", f."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."customer_no")
    WHEN f."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_addresses" AS f;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS f),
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
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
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
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."customer_no", f."city", f."country", f."changed_at",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['customer_no', 'city', 'country', 'changed_at'],
    ARRAY[CAST(r."customer_no" AS JSON), CAST(r."city" AS JSON), CAST(r."country" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST(r."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST(r."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST(r."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_address' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_address' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add the first rows (only if _vf_batch has rows)
CREATE TABLE "_vf_add_6" AS
WITH "winners" AS (
  SELECT "customer_no", "city", "country", "changed_at", _vf_hash, _vf_date FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "customer_no", "city", "country", "changed_at", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"given_rows" AS (
  SELECT f._vf_hash AS "customer_hk", f._vf_date AS "load_date", f."city", f."country",
    CAST(f."changed_at" AS TIMESTAMP(6)) AS "changed_at",
    CAST('shop.addresses' AS VARCHAR) AS "record_source"
  FROM "winners" AS f
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."city" AS VARCHAR) AS _vf_new_1,
  CAST(s."country" AS VARCHAR) AS _vf_new_2, CAST(s."changed_at" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_addresses" AS f;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- Write to main.sat_address
INSERT INTO "main"."sat_address" (
  "customer_hk", "city", "country", "changed_at", "record_source", "load_date")
SELECT "customer_hk", "city", "country", "changed_at", "record_source", "load_date"
FROM "main"."sat_address"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "city", _vf_new_2 AS "country",
  _vf_new_3 AS "changed_at", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_6";

-- satellite sat_order, declared at shop/models/shop.hdv:221
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'orders'
CREATE TABLE "_vf_batch" AS
SELECT f."order_no", f."ordered_at", f."status",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."order_no")
    WHEN f."order_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_orders" AS f;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS f),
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
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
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
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."order_no", f."ordered_at", f."status", CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['order_no', 'ordered_at', 'status'],
    ARRAY[CAST(r."order_no" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST(r."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST(r."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST(r."ordered_at" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON),
      CAST(r."status" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_order' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_order' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add the first rows (only if _vf_batch has rows)
CREATE TABLE "_vf_add_6" AS
WITH "winners" AS (
  SELECT "order_no", "ordered_at", "status", _vf_hash, _vf_date FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "order_no", "ordered_at", "status", _vf_hash, _vf_date FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"given_rows" AS (
  SELECT f._vf_hash AS "order_hk", f._vf_date AS "load_date",
    CAST(f."ordered_at" AS TIMESTAMP(6)) AS "ordered_at", f."status",
    CAST('shop.orders' AS VARCHAR) AS "record_source"
  FROM "winners" AS f
)
SELECT CAST(s."order_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."ordered_at" AS TIMESTAMP(6)) AS _vf_new_1, CAST(s."status" AS VARCHAR) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS f;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- Write to main.sat_order
INSERT INTO "main"."sat_order" ("order_hk", "ordered_at", "status", "record_source", "load_date")
SELECT "order_hk", "ordered_at", "status", "record_source", "load_date" FROM "main"."sat_order"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "ordered_at", _vf_new_2 AS "status",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_6";

-- satellite sat_order_line, declared at shop/models/shop.hdv:241
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'order_lines'
CREATE TABLE "_vf_batch" AS
WITH "hashed_rows" AS (
  SELECT f."order_no", f."product_code", f."line_no", f."quantity", f."unit_price",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE(f."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."order_no")
      WHEN f."order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_1,
    CASE
      WHEN CODEPOINT(CAST(CONCAT(f."order_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_1_keyless,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE(f."product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."product_code")
      WHEN f."product_code" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          f."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_2,
    CASE
      WHEN CODEPOINT(CAST(CONCAT(f."product_code", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_order_lines" AS f
)
SELECT f.*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'),
    COALESCE(UPPER(f._vf_hub_2), '^^'), COALESCE(CAST(f."line_no" AS VARCHAR), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS f;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS f),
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
  WHERE f._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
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

-- Add the first rows (only if _vf_batch has rows)
CREATE TABLE "_vf_add_4" AS
WITH "winners" AS (
  SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_hash, _vf_date
  FROM "_vf_batch" AS f
  WHERE NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS d WHERE d._vf_hash = f._vf_hash)
  UNION ALL
  SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS f
  WHERE _vf_rank = 1
),
"given_rows" AS (
  SELECT f._vf_hash AS "order_line_hk", f._vf_date AS "load_date",
    CAST(f."quantity" AS INTEGER) AS "quantity",
    CAST(f."unit_price" AS DECIMAL(11,2)) AS "unit_price",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source"
  FROM "winners" AS f
)
SELECT CAST(s."order_line_hk" AS VARCHAR) AS _vf_new_0, CAST(s."quantity" AS INTEGER) AS _vf_new_1,
  CAST(s."unit_price" AS DECIMAL(11,2)) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_order_lines" AS f;

-- Write to main.sat_order_line
INSERT INTO "main"."sat_order_line" (
  "order_line_hk", "quantity", "unit_price", "record_source", "load_date")
SELECT "order_line_hk", "quantity", "unit_price", "record_source", "load_date"
FROM "main"."sat_order_line"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "quantity", _vf_new_2 AS "unit_price",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_4";

-- satellite sat_product, declared at shop/models/shop.hdv:264
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'products'
CREATE TABLE "_vf_batch" AS
SELECT f."product_code", f."product_name", f."category", f."list_price", f._vf_file_order,
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE(f."product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER(f."product_code")
    WHEN f."product_code" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        f."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_products" AS f;

-- Rank the rows of the keys that have several (this and the next 1 only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS f),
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
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS d)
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
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT f."product_code", f."product_name", f."category", f."list_price",
    CAST('NULL key' AS VARCHAR) AS _vf_reason, CAST('rejected' AS VARCHAR) AS _vf_counter
  FROM "_vf_batch" AS f
  WHERE f._vf_hash IS NULL
  UNION ALL
  SELECT f."product_code", f."product_name", f."category", f."list_price",
    CAST('conflicting duplicate' AS VARCHAR) AS _vf_reason,
    CAST('expected rejects' AS VARCHAR) AS _vf_counter
  FROM "_vf_duplicated" AS f
  WHERE _vf_differs_from_winner
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['product_code', 'product_name', 'category', 'list_price'],
    ARRAY[CAST(r."product_code" AS JSON), CAST(r."product_name" AS JSON),
      CAST(r."category" AS JSON), CAST(r."list_price" AS JSON)]) AS JSON)) AS "content",
  _vf_counter AS "counter"
FROM "rejected_rows" AS r;

-- Count the expected rejects (this and the next 1 only if _vf_rejected has rows)
CREATE TABLE "_vf_rejected_1" AS
SELECT 1 AS _vf_one FROM "_vf_rejected" WHERE "counter" = 'expected rejects';

-- Store the rejects that are not stored yet
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_product' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_product' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add the first rows (only if _vf_batch has rows)
CREATE TABLE "_vf_add_6" AS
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
"given_rows" AS (
  SELECT f._vf_hash AS "product_hk", f._vf_date AS "load_date", f."product_name", f."category",
    CASE
      WHEN NOT (CAST(f."list_price" AS DECIMAL(11,2)) = f."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST(f."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST(f."list_price" AS DECIMAL(11,2))
    END AS "list_price",
    CAST('products.csv' AS VARCHAR) AS "record_source"
  FROM "winners" AS f
)
SELECT CAST(s."product_hk" AS VARCHAR) AS _vf_new_0, CAST(s."product_name" AS VARCHAR) AS _vf_new_1,
  CAST(s."category" AS VARCHAR) AS _vf_new_2, CAST(s."list_price" AS DECIMAL(11,2)) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_products" AS f;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- Write to main.sat_product
INSERT INTO "main"."sat_product" (
  "product_hk", "product_name", "category", "list_price", "record_source", "load_date")
SELECT "product_hk", "product_name", "category", "list_price", "record_source", "load_date"
FROM "main"."sat_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_name", _vf_new_2 AS "category",
  _vf_new_3 AS "list_price", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_6";

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Count and checksum the inputs
CREATE TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS VARCHAR) AS "marker", FALSE AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    i."customer_hk" AS VARCHAR),
    CAST(i."changed_at" AS VARCHAR), CAST(i."load_date" AS VARCHAR),
    CAST(i."customer_name" AS VARCHAR), CAST(i."segment" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_customer" AS i
UNION ALL
SELECT CAST('input 2' AS VARCHAR) AS "marker", FALSE AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    i."customer_hk" AS VARCHAR),
    CAST(i."changed_at" AS VARCHAR), CAST(i."load_date" AS VARCHAR), CAST(i."city" AS VARCHAR),
    CAST(i."country" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_address" AS i
UNION ALL
SELECT CAST('input 3' AS VARCHAR) AS "marker", FALSE AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    i."customer_hk" AS VARCHAR),
    CAST(i."load_date" AS VARCHAR), CAST(i."customer_no" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."hub_customer" AS i;

-- Find the keys that satellite 'sat_customer' has twice at one time
CREATE TABLE "_vf_tied_keys_1" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_customer" AS i
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TABLE "_vf_tied_keys_2" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_address" AS i
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Check that those rows of satellite 'sat_customer' agree; a row here fails the load (only if
-- _vf_tied_keys_1 has rows)
WITH "input_rows" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date, i."customer_name" AS _vf_1_customer_name,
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
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date, i."city" AS _vf_3_city,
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

-- Read satellite 'sat_customer' as events, one for each key and time
CREATE TABLE "_vf_events_1" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE i."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST(i."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(FAIL('<vaultflow>'
          || ('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE(i."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE CAST(i."changed_at" AS TIMESTAMP(6))
    END AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date, i."customer_name" AS _vf_1_customer_name,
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
CREATE TABLE "_vf_events_2" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE i."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST(i."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(FAIL('<vaultflow>'
          || ('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE(i."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE CAST(i."changed_at" AS TIMESTAMP(6))
    END AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date, i."city" AS _vf_3_city,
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

-- Delete all rows
SELECT COUNT(*) FROM "vf main.customer_history" AS t;

-- Insert the new rows
CREATE TABLE "_vf_add_9" AS
WITH "all_events" AS (
  SELECT _vf_key, _vf_at, _vf_opens, 0 AS _vf_input FROM "_vf_events_1"
  UNION ALL
  SELECT _vf_key, _vf_at, _vf_opens, 1 AS _vf_input FROM "_vf_events_2"
),
"timeline" AS (
  SELECT _vf_key, MAX(CASE WHEN _vf_input = 0 THEN _vf_at END) OVER w1 AS _vf_pointer_0,
    MAX(CASE WHEN _vf_input = 1 THEN _vf_at END) OVER w1 AS _vf_pointer_1,
    COALESCE(MAX(CASE WHEN _vf_opens = 1 THEN _vf_at END) OVER w1,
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
      WHEN s._vf_first = s._vf_earliest THEN CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
      WHEN s._vf_first <= CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
        OR s._vf_first >= CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
        THEN CAST(FAIL('<vaultflow>'
          || ('the key ' || s._vf_key || ' changes at '
            || CASE
              WHEN STRPOS(CAST(CAST(s._vf_first AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
                THEN RTRIM(RTRIM(CAST(CAST(s._vf_first AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
              ELSE CAST(CAST(s._vf_first AS TIMESTAMP(6)) AS VARCHAR)
            END
            || ', which is not between the open start and the open end
'
            || 'Correct the row, or the sentinels.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE s._vf_first
    END AS _vf_valid_from,
    COALESCE(s._vf_valid_to, CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS _vf_valid_to,
    CONCAT_WS(', ', CASE WHEN s._vf_pointer_1 >= s._vf_first THEN 'sat_address' END,
      CASE WHEN s._vf_pointer_0 >= s._vf_first THEN 'sat_customer' END) AS _vf_source
  FROM "spans" AS s
  LEFT JOIN "_vf_events_1" AS e1 ON e1._vf_key = s._vf_key AND e1._vf_at = s._vf_pointer_0
  LEFT JOIN "_vf_events_2" AS e2 ON e2._vf_key = s._vf_key AND e2._vf_at = s._vf_pointer_1
),
"given_rows" AS (
  SELECT v._vf_key AS "customer_hk", h."customer_no", v._vf_1_customer_name AS "customer_name",
    v._vf_2_segment AS "segment", v._vf_3_city AS "city", v._vf_4_country AS "country",
    SUBSTR(v._vf_source, 1, 100) AS "record_source",
    CAST(v._vf_last AS TIMESTAMP(6)) AS "changed_at",
    CAST(v._vf_valid_from AS TIMESTAMP(6)) AS "valid_from",
    CAST(v._vf_valid_to AS TIMESTAMP(6)) AS "valid_to"
  FROM "versions" AS v
  LEFT JOIN "main"."hub_customer" AS h ON h."customer_hk" = v._vf_key
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_2, CAST(s."segment" AS VARCHAR) AS _vf_new_3,
  CAST(s."city" AS VARCHAR) AS _vf_new_4, CAST(s."country" AS VARCHAR) AS _vf_new_5,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_6,
  CAST(s."changed_at" AS TIMESTAMP(6)) AS _vf_new_7,
  CAST(s."valid_from" AS TIMESTAMP(6)) AS _vf_new_8, CAST(s."valid_to" AS TIMESTAMP(6)) AS _vf_new_9
FROM "given_rows" AS s;

-- Note the next build's markers
WITH "totals" AS (
  SELECT "marker", "newest", "rows", "checksum" FROM "_vf_input_totals"
  UNION ALL
  SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
    CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
      "customer_hk" AS VARCHAR),
      CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR),
      CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR),
      CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR),
      CAST("valid_to" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
      0) AS DECIMAL(38,0)) AS "checksum"
  FROM "vf main.customer_history" AS "customer_history"
)
SELECT "marker",
  CONCAT_WS('|', COALESCE(CAST(MAX("newest") AS VARCHAR), ''), CAST(SUM("rows") AS VARCHAR),
    CAST(SUM("checksum") AS VARCHAR)) AS "value"
FROM "totals" AS t
GROUP BY "marker"
UNION ALL
SELECT CAST('model' AS VARCHAR),
  CAST('77ef0f0005a63a7b7b195e75e71c55e3c93de3aeeb68756ba43bbcdfc7e67911' AS VARCHAR);

-- Count the rows read
SELECT SUM("rows") FROM "_vf_input_totals" WHERE "marker" IN ('input 1', 'input 2');

-- Write to main.customer_history
CREATE OR REPLACE TABLE "main"."customer_history" /* its stored properties */ AS
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to"
FROM "main"."customer_history"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "customer_name",
  _vf_new_3 AS "segment", _vf_new_4 AS "city", _vf_new_5 AS "country", _vf_new_6 AS "record_source",
  _vf_new_7 AS "changed_at", _vf_new_8 AS "valid_from", _vf_new_9 AS "valid_to"
FROM "_vf_add_9";

-- PIT table pit_customer, declared at shop/models/shop.hbv:52
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Count and checksum the inputs
CREATE TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS VARCHAR) AS "marker", FALSE AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST(i."customer_hk" AS VARCHAR), CAST(i."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."hub_customer" AS i
UNION ALL
SELECT CAST('input 2' AS VARCHAR) AS "marker", FALSE AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST(i."customer_hk" AS VARCHAR), CAST(i."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_customer" AS i
UNION ALL
SELECT CAST('input 3' AS VARCHAR) AS "marker", FALSE AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST(i."customer_hk" AS VARCHAR), CAST(i."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_address" AS i;

-- Work out the first and the last day
CREATE TABLE "_vf_range" AS
SELECT CAST('2025-01-01 00:00:00' AS TIMESTAMP(6)) AS _vf_start,
  CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) AS _vf_end;

-- List the snapshots between them
CREATE TABLE "_vf_snapshots" AS
WITH "period_starts" AS (
  SELECT DATE_ADD('month', (x.n * 201) + y.n, _vf_first) AS _vf_at
  FROM (
    SELECT CAST(DATE_TRUNC('month', _vf_start) AS TIMESTAMP(6)) AS _vf_first, _vf_end AS _vf_last
    FROM "_vf_range"
  ) AS b
  CROSS JOIN UNNEST(sequence(0, 200)) AS x(n)
  CROSS JOIN UNNEST(sequence(0, 200)) AS y(n)
  WHERE ((x.n * 201) + y.n) <= DATE_DIFF('month', _vf_first, _vf_last)
),
"period_ends" AS (
  SELECT (_vf_at + INTERVAL '1' MONTH) - INTERVAL '1' SECOND AS _vf_at FROM "period_starts" AS p
)
SELECT _vf_at FROM "period_ends" AS p
WHERE _vf_at >= (SELECT _vf_start FROM "_vf_range")
  AND _vf_at < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY);

-- Check the number of snapshots; a row here fails the load
WITH "faults" AS (SELECT COUNT(*) AS "snapshots" FROM "_vf_snapshots" HAVING COUNT(*) > 20000)
SELECT * FROM "faults" LIMIT 5;

-- Insert every key's snapshots
CREATE TABLE "_vf_add_5" AS
WITH "hub_keys" AS (
  SELECT DISTINCT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE i."customer_hk" IS NOT NULL AND (SELECT MAX(_vf_at) FROM "_vf_snapshots") IS NOT NULL
),
"load_dates_1" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_1" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_1" AS h GROUP BY _vf_key
),
"load_dates_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_2" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_2" AS h GROUP BY _vf_key
),
"keys_with_dates" AS (
  SELECT k.*, h0._vf_at AS _vf_times_0, h1._vf_at AS _vf_times_1 FROM "hub_keys" AS k
  LEFT JOIN "date_lists_1" AS h0 ON h0._vf_key = k._vf_key
  LEFT JOIN "date_lists_2" AS h1 ON h1._vf_key = k._vf_key
),
"pointers" AS (
  SELECT k._vf_key, m._vf_at,
    ARRAY_MAX(FILTER(k._vf_times_0, _vf_time -> _vf_time <= m._vf_at)) AS _vf_pointer_0,
    ARRAY_MAX(FILTER(k._vf_times_1, _vf_time -> _vf_time <= m._vf_at)) AS _vf_pointer_1
  FROM "keys_with_dates" AS k
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots") AS m
),
"given_rows" AS (
  SELECT r._vf_key AS "customer_hk", CAST(r._vf_at AS TIMESTAMP(6)) AS "snapshot_date",
    CAST(r._vf_pointer_0 AS TIMESTAMP(6)) AS "sat_customer_ldts",
    CAST(r._vf_pointer_1 AS TIMESTAMP(6)) AS "sat_address_ldts"
  FROM "pointers" AS r
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."snapshot_date" AS TIMESTAMP(6)) AS _vf_new_1,
  CAST(s."sat_customer_ldts" AS TIMESTAMP(6)) AS _vf_new_2,
  CAST(s."sat_address_ldts" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Note the next build's markers
WITH "totals" AS (
  SELECT "marker", "newest", "rows", "checksum" FROM "_vf_input_totals"
  UNION ALL
  SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
    CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
      "customer_hk" AS VARCHAR),
      CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR),
      CAST("sat_address_ldts" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
      0) AS DECIMAL(38,0)) AS "checksum"
  FROM "vf main.pit_customer" AS "pit_customer"
)
SELECT "marker",
  CONCAT_WS('|', COALESCE(CAST(MAX("newest") AS VARCHAR), ''), CAST(SUM("rows") AS VARCHAR),
    CAST(SUM("checksum") AS VARCHAR)) AS "value"
FROM "totals" AS t
GROUP BY "marker"
UNION ALL
SELECT CAST('model' AS VARCHAR),
  CAST('4b8ac83f45564f91a167e1a276ac4da81a008c4b4adabd94c38ef09abf08e93c' AS VARCHAR)
UNION ALL
SELECT CAST('range' AS VARCHAR),
  (SELECT CONCAT_WS('|', CAST(_vf_start AS VARCHAR), CAST(_vf_end AS VARCHAR)) FROM "_vf_range");

-- Count the rows read
SELECT SUM("rows") FROM "_vf_input_totals" WHERE "marker" IN ('input 1', 'input 2', 'input 3');

-- Write to main.pit_customer
INSERT INTO "main"."pit_customer" (
  "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts")
SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
FROM "main"."pit_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "snapshot_date", _vf_new_2 AS "sat_customer_ldts",
  _vf_new_3 AS "sat_address_ldts"
FROM "_vf_add_5";

-- SQL table sales_lines, declared at shop/models/shop.hbv:79
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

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

-- dimension dim_customer, declared at shop/models/sales.hdm:7
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
WITH "source_rows" AS (
  SELECT f."customer_no", f."customer_name", f."segment", f."city", f."country",
    CAST(f."valid_from" AS TIMESTAMP(6)) AS _vf_at
  FROM (
    SELECT "customer_no", "customer_name", "segment", "city", "country", "valid_from"
    FROM "main"."feed_dim_customer"
  ) AS f
)
SELECT s.*, ROW_NUMBER() OVER w1 AS _vf_number,
  s."customer_no" IS NOT DISTINCT FROM LAG(s."customer_no") OVER w1 AS _vf_repeats
FROM "source_rows" AS s
WINDOW w1 AS (ORDER BY s."customer_no");

-- Refuse rows without a valid_from; a row here fails the load
WITH "faults" AS (
  SELECT s._vf_at AS "valid_from", s."customer_no", s."customer_name", s."segment", s."city",
    s."country"
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL
    AND (s._vf_at IS NULL OR s._vf_at >= CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
)
SELECT * FROM "faults" LIMIT 5;

-- Refuse a valid_from in the future; a row here fails the load
WITH "faults" AS (
  SELECT s._vf_at AS "valid_from", s."customer_no", s."customer_name", s."segment", s."city",
    s."country"
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL AND s._vf_at > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Find the members that have several rows
CREATE TABLE "_vf_members" AS
SELECT DISTINCT "customer_no" FROM "_vf_source" AS s
WHERE _vf_repeats AND s."customer_no" IS NOT NULL;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER (PARTITION BY s."customer_no", s._vf_at) = 1 AS _vf_sole
FROM "_vf_source" AS s
WHERE s."customer_no" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = s."customer_no");

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
SELECT DISTINCT r."customer_no", r."customer_name", r."segment", r."city", r."country", r._vf_at
FROM "_vf_rows" AS r
WHERE NOT r._vf_sole;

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

-- Cut each member's timeline into versions
CREATE TABLE "_vf_versions" AS
WITH "winners" AS (
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_at FROM "_vf_duplicates"
),
"timeline" AS (
  SELECT w."customer_no", w."customer_name", w."segment", w."city", w."country", 1 AS _vf_incoming,
    w._vf_at AS _vf_moment, CAST(NULL AS TIMESTAMP(6)) AS _vf_until,
    CAST(0 AS INTEGER) AS _vf_version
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

-- Insert the new versions (only if _vf_members has rows)
CREATE TABLE "_vf_add_9" AS
WITH "lone_rows" AS (
  SELECT s."customer_no", s."customer_name", s."segment", s."city", s."country", s._vf_at
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = s."customer_no")
),
"new_versions" AS (
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_offset,
    _vf_stored_version, _vf_from, _vf_next
  FROM "_vf_versions" AS v
  WHERE v._vf_offset > 0
  UNION ALL
  SELECT w."customer_no", w."customer_name", w."segment", w."city", w."country", 1 AS _vf_offset,
    0 AS _vf_stored_version, w._vf_at AS _vf_from, CAST(NULL AS TIMESTAMP(6)) AS _vf_next
  FROM "lone_rows" AS w
),
"given_rows" AS (
  SELECT v."customer_no", v."customer_name", v."segment", v."city", v."country",
    CAST(v._vf_stored_version + v._vf_offset AS INTEGER) AS "version", v._vf_from AS "date_from",
    COALESCE(v._vf_next, CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS "date_to",
    v._vf_next IS NULL AS "is_current", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0),
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY v."customer_no", v._vf_offset) AS BIGINT) AS "customer_key"
  FROM "new_versions" AS v
)
SELECT CAST(s."customer_key" AS BIGINT) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."version" AS INTEGER) AS _vf_new_2, CAST(s."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_6, CAST(s."segment" AS VARCHAR) AS _vf_new_7,
  CAST(s."city" AS VARCHAR) AS _vf_new_8, CAST(s."country" AS VARCHAR) AS _vf_new_9,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "given_rows" AS s;

-- Insert the rows as they are numbered, since each is a member (only if _vf_members is empty)
CREATE TABLE "_vf_add_10" AS
WITH "members" AS (
  SELECT s."customer_no", s."customer_name", s."segment", s."city", s."country", s._vf_at,
    s._vf_number
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NOT NULL
),
"first_versions" AS (
  SELECT w."customer_no", w."customer_name", w."segment", w."city", w."country", 1 AS _vf_offset,
    0 AS _vf_stored_version, w._vf_at AS _vf_from, CAST(NULL AS TIMESTAMP(6)) AS _vf_next,
    w._vf_number
  FROM "members" AS w
),
"given_rows" AS (
  SELECT v."customer_no", v."customer_name", v."segment", v."city", v."country",
    CAST(v._vf_stored_version + v._vf_offset AS INTEGER) AS "version", v._vf_from AS "date_from",
    COALESCE(v._vf_next, CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS "date_to",
    v._vf_next IS NULL AS "is_current", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0),
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0)
      + v._vf_number AS BIGINT) AS "customer_key"
  FROM "first_versions" AS v
)
SELECT CAST(s."customer_key" AS BIGINT) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."version" AS INTEGER) AS _vf_new_2, CAST(s."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_6, CAST(s."segment" AS VARCHAR) AS _vf_new_7,
  CAST(s."city" AS VARCHAR) AS _vf_new_8, CAST(s."country" AS VARCHAR) AS _vf_new_9,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "given_rows" AS s;

-- Add the unknown row, if it is missing
CREATE TABLE "_vf_add_11" AS
WITH "given_rows" AS (
  SELECT CAST(0 AS BIGINT) AS "customer_key", 1 AS "version",
    CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AS "date_from",
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to", TRUE AS "is_current",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.dim_customer" AS t WHERE "customer_key" = CAST(0 AS BIGINT)
  )
)
SELECT CAST(s."customer_key" AS BIGINT) AS _vf_new_0, CAST(NULL AS VARCHAR) AS _vf_new_1,
  CAST(s."version" AS INTEGER) AS _vf_new_2, CAST(s."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(NULL AS VARCHAR) AS _vf_new_6, CAST(NULL AS VARCHAR) AS _vf_new_7,
  CAST(NULL AS VARCHAR) AS _vf_new_8, CAST(NULL AS VARCHAR) AS _vf_new_9,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "given_rows" AS s;

-- Collect the rejected rows: NULL key
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT s._vf_at AS "valid_from", s."customer_no", s."customer_name", s."segment", s."city",
    s."country", CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_source" AS s
  WHERE s."customer_no" IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY[
    'valid_from', 'customer_no', 'customer_name', 'segment', 'city', 'country'],
    ARRAY[CAST(CASE
      WHEN STRPOS(CAST(CAST(r."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST(r."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
      ELSE CAST(CAST(r."valid_from" AS TIMESTAMP(6)) AS VARCHAR)
    END AS JSON),
      CAST(r."customer_no" AS JSON), CAST(r."customer_name" AS JSON), CAST(r."segment" AS JSON),
      CAST(r."city" AS JSON), CAST(r."country" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_13" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_customer' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_customer' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Find the members whose newest row is not stored
CREATE TABLE "_vf_confirmed" AS
SELECT s."customer_no", MAX(s._vf_at) AS "vaultflow_confirmed" FROM "_vf_source" AS s
WHERE s."customer_no" IS NOT NULL AND s._vf_at IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_customer" AS t
    WHERE t."customer_no" = s."customer_no" AND t."date_from" >= s._vf_at
  )
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_seen_dim_customer" AS t
    WHERE t."customer_no" = s."customer_no" AND t."vaultflow_confirmed" >= s._vf_at
  )
GROUP BY s."customer_no";

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
CREATE TABLE "_vf_remove_15" AS
WITH "given_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT t."customer_no", t."vaultflow_confirmed" FROM "vf main.vaultflow_seen_dim_customer" AS t
WHERE EXISTS(SELECT 1 FROM "given_rows" AS s WHERE s."customer_no" = t."customer_no");

-- Remember the new ones
CREATE TABLE "_vf_add_16" AS
WITH "given_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT CAST(s."customer_no" AS VARCHAR) AS _vf_new_0,
  CAST(s."vaultflow_confirmed" AS TIMESTAMP(6)) AS _vf_new_1
FROM "given_rows" AS s;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_13";

-- Write to main.dim_customer
INSERT INTO "main"."dim_customer" ("customer_key", "customer_no", "version", "date_from", "date_to",
  "is_current", "customer_name", "segment", "city", "country", "load_date")
SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
  "customer_name", "segment", "city", "country", "load_date"
FROM "main"."dim_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
  _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
  _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city", _vf_new_9 AS "country",
  _vf_new_10 AS "load_date"
FROM "_vf_add_9"
UNION ALL
SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
  _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
  _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city", _vf_new_9 AS "country",
  _vf_new_10 AS "load_date"
FROM "_vf_add_10"
UNION ALL
SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
  _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
  _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city", _vf_new_9 AS "country",
  _vf_new_10 AS "load_date"
FROM "_vf_add_11";

-- Write to main.vaultflow_seen_dim_customer
MERGE INTO "main"."vaultflow_seen_dim_customer" AS "t"
USING (
  WITH "lost_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_remove_15"),
  "rows_so_far" AS (
    SELECT "customer_no", "vaultflow_confirmed" FROM "main"."vaultflow_seen_dim_customer"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_15" AS s
      WHERE COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
        s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."vaultflow_confirmed" IS NOT DISTINCT FROM s."vaultflow_confirmed"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_no", _vf_new_1 AS "vaultflow_confirmed" FROM "_vf_add_16"
  )
  SELECT DISTINCT "customer_no", "vaultflow_confirmed", TRUE AS _vf_goes FROM "lost_rows" AS l
  UNION ALL
  SELECT "customer_no", "vaultflow_confirmed", FALSE AS _vf_goes FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(s."customer_no", CAST(0 AS VARCHAR))
  AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
  AND COALESCE(t."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."vaultflow_confirmed" IS NOT DISTINCT FROM s."vaultflow_confirmed"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("customer_no", "vaultflow_confirmed") VALUES (
    s."customer_no", s."vaultflow_confirmed");

-- dimension dim_product, declared at shop/models/sales.hdm:43
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
WITH "source_rows" AS (
  SELECT f."product_code", f."product_name", f."category",
    CAST(f."list_price" AS DECIMAL(11,2)) AS "list_price",
    CAST(f."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM (
    SELECT "product_code", "product_name", "category", "list_price", "load_date"
    FROM "main"."feed_dim_product"
  ) AS f
)
SELECT s.*, ROW_NUMBER() OVER w1 AS _vf_number,
  s."product_code" IS NOT DISTINCT FROM LAG(s."product_code") OVER w1 AS _vf_repeats
FROM "source_rows" AS s
WINDOW w1 AS (ORDER BY s."product_code");

-- Refuse a load_date in the future; a row here fails the load
WITH "faults" AS (
  SELECT s."product_code", s."product_name", s."category", s."list_price", s._vf_at AS "load_date"
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NOT NULL AND s._vf_at > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Find the members that have several rows
CREATE TABLE "_vf_members" AS
SELECT DISTINCT "product_code" FROM "_vf_source" AS s
WHERE _vf_repeats AND s."product_code" IS NOT NULL;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER w1 = 1 AS _vf_sole, RANK() OVER w1 = 1 AS _vf_newest
FROM "_vf_source" AS s
WHERE s."product_code" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = s."product_code")
WINDOW w1 AS (PARTITION BY s."product_code" ORDER BY s._vf_at DESC);

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
SELECT DISTINCT r."product_code", r."product_name", r."category", r."list_price", r._vf_at
FROM "_vf_rows" AS r
WHERE r._vf_newest AND NOT r._vf_sole;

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

-- Insert the new members (only if _vf_members has rows)
CREATE TABLE "_vf_add_7" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
  UNION ALL
  SELECT s."product_code", s."product_name", s."category", s."list_price", s._vf_at
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = s."product_code")
),
"given_rows" AS (
  SELECT w."product_code", w."product_name", w."category", w."list_price", w._vf_at AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0),
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY w."product_code") AS BIGINT) AS "product_key"
  FROM "winners" AS w
)
SELECT CAST(s."product_key" AS BIGINT) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_name" AS VARCHAR) AS _vf_new_2, CAST(s."category" AS VARCHAR) AS _vf_new_3,
  CAST(s."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Insert the rows as they are numbered, since each is a member (only if _vf_members is empty)
CREATE TABLE "_vf_add_8" AS
WITH "members" AS (
  SELECT s."product_code", s."product_name", s."category", s."list_price", s._vf_at, s._vf_number
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NOT NULL
),
"given_rows" AS (
  SELECT w."product_code", w."product_name", w."category", w."list_price", w._vf_at AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0),
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0)
      + w._vf_number AS BIGINT) AS "product_key"
  FROM "members" AS w
)
SELECT CAST(s."product_key" AS BIGINT) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_name" AS VARCHAR) AS _vf_new_2, CAST(s."category" AS VARCHAR) AS _vf_new_3,
  CAST(s."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Add the unknown row, if it is missing
CREATE TABLE "_vf_add_9" AS
WITH "given_rows" AS (
  SELECT CAST(0 AS BIGINT) AS "product_key",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(SELECT 1 FROM "vf main.dim_product" AS t WHERE "product_key" = CAST(0 AS BIGINT))
)
SELECT CAST(s."product_key" AS BIGINT) AS _vf_new_0, CAST(NULL AS VARCHAR) AS _vf_new_1,
  CAST(NULL AS VARCHAR) AS _vf_new_2, CAST(NULL AS VARCHAR) AS _vf_new_3,
  CAST(NULL AS DECIMAL(11,2)) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Collect the rejected rows: NULL key
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT s."product_code", s."product_name", s."category", s."list_price",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['product_code', 'product_name', 'category', 'list_price'],
    ARRAY[CAST(r."product_code" AS JSON), CAST(r."product_name" AS JSON),
      CAST(r."category" AS JSON), CAST(r."list_price" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_11" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_product' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_product' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Find the members whose newest row is not stored
CREATE TABLE "_vf_confirmed" AS
SELECT s."product_code", MAX(s._vf_at) AS "vaultflow_confirmed" FROM "_vf_source" AS s
WHERE s."product_code" IS NOT NULL AND s._vf_at IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_product" AS t
    WHERE t."product_code" = s."product_code" AND t."load_date" >= s._vf_at
  )
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_seen_dim_product" AS t
    WHERE t."product_code" = s."product_code" AND t."vaultflow_confirmed" >= s._vf_at
  )
GROUP BY s."product_code";

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
CREATE TABLE "_vf_remove_13" AS
WITH "given_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT t."product_code", t."vaultflow_confirmed" FROM "vf main.vaultflow_seen_dim_product" AS t
WHERE EXISTS(SELECT 1 FROM "given_rows" AS s WHERE s."product_code" = t."product_code");

-- Remember the new ones
CREATE TABLE "_vf_add_14" AS
WITH "given_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT CAST(s."product_code" AS VARCHAR) AS _vf_new_0,
  CAST(s."vaultflow_confirmed" AS TIMESTAMP(6)) AS _vf_new_1
FROM "given_rows" AS s;

-- Count the rows superseded
SELECT COUNT(*) FROM "_vf_rows" AS r WHERE NOT r._vf_newest;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_11";

-- Write to main.dim_product
INSERT INTO "main"."dim_product" (
  "product_key", "product_code", "product_name", "category", "list_price", "load_date")
SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
FROM "main"."dim_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
  _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
  _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
FROM "_vf_add_8"
UNION ALL
SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
  _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
FROM "_vf_add_9";

-- Write to main.vaultflow_seen_dim_product
MERGE INTO "main"."vaultflow_seen_dim_product" AS "t"
USING (
  WITH "lost_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_remove_13"),
  "rows_so_far" AS (
    SELECT "product_code", "vaultflow_confirmed" FROM "main"."vaultflow_seen_dim_product"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_13" AS s
      WHERE COALESCE(t."product_code", CAST(0 AS VARCHAR)) = COALESCE(
        s."product_code", CAST(0 AS VARCHAR))
        AND t."product_code" IS NOT DISTINCT FROM s."product_code"
        AND COALESCE(t."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."vaultflow_confirmed" IS NOT DISTINCT FROM s."vaultflow_confirmed"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_code", _vf_new_1 AS "vaultflow_confirmed" FROM "_vf_add_14"
  )
  SELECT DISTINCT "product_code", "vaultflow_confirmed", TRUE AS _vf_goes FROM "lost_rows" AS l
  UNION ALL
  SELECT "product_code", "vaultflow_confirmed", FALSE AS _vf_goes FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."product_code", CAST(0 AS VARCHAR)) = COALESCE(
    s."product_code", CAST(0 AS VARCHAR))
  AND t."product_code" IS NOT DISTINCT FROM s."product_code"
  AND COALESCE(t."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."vaultflow_confirmed" IS NOT DISTINCT FROM s."vaultflow_confirmed"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("product_code", "vaultflow_confirmed") VALUES (
    s."product_code", s."vaultflow_confirmed");

-- dimension dim_date, declared at shop/models/sales.hdm:77
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
SELECT CAST(f."date_key" AS INTEGER) AS "date_key",
  CAST(f."full_date" AS TIMESTAMP(6)) AS "full_date", CAST(f."year" AS INTEGER) AS "year",
  CAST(f."month" AS INTEGER) AS "month", f."month_name", f."is_weekend"
FROM (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend"
  FROM "main"."feed_dim_date"
) AS f;

-- Find the members that have several rows
CREATE TABLE "_vf_members" AS
SELECT "date_key" FROM "_vf_source" AS s GROUP BY "date_key" HAVING COUNT(*) > 1;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER (PARTITION BY s."date_key") = 1 AS _vf_sole FROM "_vf_source" AS s
WHERE s."date_key" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."date_key" = s."date_key");

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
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

-- Insert the new members
CREATE TABLE "_vf_add_6" AS
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
  UNION ALL
  SELECT s."date_key", s."full_date", s."year", s."month", s."month_name", s."is_weekend"
  FROM "_vf_source" AS s
  WHERE s."date_key" IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."date_key" = s."date_key")
),
"given_rows" AS (
  SELECT w."date_key", w."full_date", w."year", w."month", w."month_name", w."is_weekend",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "winners" AS w
)
SELECT CAST(s."date_key" AS INTEGER) AS _vf_new_0, CAST(s."full_date" AS TIMESTAMP(6)) AS _vf_new_1,
  CAST(s."year" AS INTEGER) AS _vf_new_2, CAST(s."month" AS INTEGER) AS _vf_new_3,
  CAST(s."month_name" AS VARCHAR) AS _vf_new_4, CAST(s."is_weekend" AS BOOLEAN) AS _vf_new_5,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_6
FROM "given_rows" AS s;

-- Collect the rejected rows: NULL key
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT s."date_key", s."full_date", s."year", s."month", s."month_name", s."is_weekend",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_source" AS s
  WHERE s."date_key" IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['date_key', 'full_date', 'year', 'month', 'month_name', 'is_weekend'],
    ARRAY[CAST(r."date_key" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST(r."full_date" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST(r."full_date" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST(r."full_date" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON),
      CAST(r."year" AS JSON), CAST(r."month" AS JSON), CAST(r."month_name" AS JSON),
      CAST(r."is_weekend" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_8" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_date' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS r
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_date' AND "kept"."reason" = r."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8(r."content"))))
  )
)
SELECT CAST(s."table_name" AS VARCHAR) AS _vf_new_0, CAST(s."reason" AS VARCHAR) AS _vf_new_1,
  CAST(s."content" AS VARCHAR) AS _vf_new_2, CAST(s."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_8";

-- Write to main.dim_date
INSERT INTO "main"."dim_date" (
  "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date")
SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date"
FROM "main"."dim_date"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "full_date", _vf_new_2 AS "year", _vf_new_3 AS "month",
  _vf_new_4 AS "month_name", _vf_new_5 AS "is_weekend", _vf_new_6 AS "load_date"
FROM "_vf_add_6";

-- fact fact_sales, declared at shop/models/sales.hdm:153
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
SELECT f."order_no", f."line_no", f."quantity", f."amount", f."ordered_at", f."customer_no",
  f."product_code"
FROM (
  SELECT "order_no", "line_no", "quantity", "amount", "ordered_at", "customer_no", "product_code"
  FROM "main"."feed_fact_sales"
) AS f;

-- Look up the keys, and insert the rows
CREATE TABLE "_vf_add_2" AS
WITH "customer_key_many_versions" AS (
  SELECT DISTINCT d."customer_no", 1 AS _vf_is_version FROM "main"."dim_customer" AS d
  WHERE d."version" > 50
),
"customer_key_timeline" AS (
  SELECT m."customer_no", d."date_from" AS _vf_at, 1 AS _vf_is_version
  FROM "main"."dim_customer" AS d
  JOIN "customer_key_many_versions" AS m ON d."customer_no" = m."customer_no"
  UNION ALL
  SELECT DISTINCT m."customer_no",
    COALESCE(
      CAST(f."ordered_at" AS TIMESTAMP(6)), CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS _vf_at,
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
  SELECT "customer_no", _vf_at,
    CAST(COALESCE(GREATEST(_vf_place, 1), _vf_place, 1) AS BIGINT) AS _vf_place
  FROM "customer_key_counted" AS e
  WHERE _vf_is_version = 0
),
"customer_key_lookup" AS (
  SELECT d."customer_no", d."customer_key" AS _vf_key,
    CASE WHEN ROW_NUMBER() OVER w1 > 1 THEN d."date_from" END AS _vf_from,
    CASE WHEN m._vf_is_version IS NOT NULL THEN ROW_NUMBER() OVER w1 ELSE 0 END AS _vf_place,
    COALESCE(LEAST(CASE
      WHEN d."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) THEN d."date_to"
    END,
      LEAD(d."date_from") OVER w1),
      CASE WHEN d."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) THEN d."date_to" END,
      LEAD(d."date_from") OVER w1) AS _vf_to
  FROM "main"."dim_customer" AS d
  LEFT JOIN "customer_key_many_versions" AS m ON d."customer_no" = m."customer_no"
  WHERE d."customer_no" IS NOT NULL
  WINDOW w1 AS (
    PARTITION BY d."customer_no" ORDER BY d."date_from" NULLS FIRST, d."version" NULLS FIRST)
),
"product_key_lookup" AS (
  SELECT d."product_code", d."product_key" AS _vf_key,
    COUNT(*) OVER (PARTITION BY d."product_code") AS _vf_copies
  FROM "main"."dim_product" AS d
  WHERE d."product_code" IS NOT NULL
),
"given_rows" AS (
  SELECT CAST(((YEAR(CAST(f."ordered_at" AS TIMESTAMP(6))) * 10000)
    + (MONTH(CAST(f."ordered_at" AS TIMESTAMP(6))) * 100))
    + DAY(CAST(f."ordered_at" AS TIMESTAMP(6))) AS INTEGER) AS "date_key",
    COALESCE(d1._vf_key, CAST(0 AS BIGINT)) AS "customer_key",
    COALESCE(CASE
      WHEN d2._vf_copies > 1
        THEN CAST(FAIL('<vaultflow>'
          || COALESCE('dimension ''dim_product'' holds the member '''
            || CAST(d2."product_code" AS VARCHAR) || ''' twice
Delete one of the two rows.',
            'a member is there twice')
          || '<vaultflow>') AS BIGINT)
      ELSE d2._vf_key
    END,
      CAST(0 AS BIGINT)) AS "product_key",
    f."order_no", CAST(f."line_no" AS INTEGER) AS "line_no",
    CAST(f."quantity" AS INTEGER) AS "quantity", CAST(f."amount" AS DECIMAL(14,2)) AS "amount"
  FROM "_vf_source" AS f
  LEFT JOIN "customer_key_places" AS "d1_place"
    ON f."customer_no" = "d1_place"."customer_no"
      AND "d1_place"._vf_at = COALESCE(
        CAST(f."ordered_at" AS TIMESTAMP(6)), CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
  LEFT JOIN "customer_key_lookup" AS d1
    ON f."customer_no" = d1."customer_no" AND d1._vf_place = COALESCE("d1_place"._vf_place, 0)
      AND (d1._vf_from IS NULL
        OR d1._vf_from <= COALESCE(
          CAST(f."ordered_at" AS TIMESTAMP(6)), CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))))
      AND (d1._vf_to IS NULL
        OR COALESCE(CAST(f."ordered_at" AS TIMESTAMP(6)),
          CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) < d1._vf_to)
  LEFT JOIN "product_key_lookup" AS d2 ON f."product_code" = d2."product_code"
)
SELECT CAST(s."date_key" AS INTEGER) AS _vf_new_0, CAST(s."customer_key" AS BIGINT) AS _vf_new_1,
  CAST(s."product_key" AS BIGINT) AS _vf_new_2, CAST(s."order_no" AS VARCHAR) AS _vf_new_3,
  CAST(s."line_no" AS INTEGER) AS _vf_new_4, CAST(s."quantity" AS INTEGER) AS _vf_new_5,
  CAST(s."amount" AS DECIMAL(14,2)) AS _vf_new_6
FROM "given_rows" AS s;

-- Run the table's tests
-- A test that fails then asks for its sample rows.
WITH "tested_rows" AS (
  SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
    t."amount"
  FROM "vf main.fact_sales" AS t
)
SELECT COUNT(*) AS _vf_rows FROM "tested_rows" AS f;
WITH _vf_tested_rows AS (
  SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
    t."amount"
  FROM "vf main.fact_sales" AS t
),
_vf_this AS (
  SELECT f."date_key", f."customer_key", f."product_key", f."order_no", f."line_no", f."quantity",
    f."amount"
  FROM "_vf_tested_rows" AS f
),
_vf_users_query AS (SELECT * FROM _vf_this WHERE amount < 0)
SELECT q.*, COUNT(*) OVER () AS _vf_total FROM "_vf_users_query" AS q LIMIT 5;

-- Count the rows unknown
SELECT COUNT(*) FROM "vf main.fact_sales" AS b
WHERE b."customer_key" IS NULL OR b."customer_key" = CAST(0 AS BIGINT) OR b."product_key" IS NULL
  OR b."product_key" = CAST(0 AS BIGINT);

-- Count the rows unmatched, if any are unknown
SELECT (
  SELECT COUNT(
    CASE WHEN b."customer_key" IS NULL OR b."customer_key" = CAST(0 AS BIGINT) THEN 1 END)
    + COUNT(CASE
      WHEN b."product_key" IS NULL OR b."product_key" = CAST(0 AS BIGINT) THEN 1
    END) AS "total"
  FROM "vf main.fact_sales" AS b
)
  - (
    SELECT COUNT(CASE WHEN f."customer_no" IS NULL THEN 1 END)
      + COUNT(CASE WHEN f."product_code" IS NULL THEN 1 END) AS "total"
    FROM "_vf_source" AS f
  ) AS "unmatched";

-- Write to main.fact_sales
INSERT INTO "main"."fact_sales" (
  "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount")
SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
FROM "main"."fact_sales"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "customer_key", _vf_new_2 AS "product_key",
  _vf_new_3 AS "order_no", _vf_new_4 AS "line_no", _vf_new_5 AS "quantity", _vf_new_6 AS "amount"
FROM "_vf_add_2";
