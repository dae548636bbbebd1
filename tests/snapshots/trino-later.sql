-- hub hub_customer, declared at shop/models/shop.hdv:7
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "customer_hk"
    IS DISTINCT FROM LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("customer_no")
      WHEN "customer_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_has_other_hash
  FROM "vf main.hub_customer" AS "hub_customer"
  WHERE "customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND "customer_no" IS NOT NULL AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_2" AS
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

-- Hash the rows of feed 'customers' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT p."customer_no" AS _vf_key_1 FROM "vf main.hub_customer" AS p
  WHERE p."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_customers" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."customer_no" = k._vf_key_1);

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
CREATE TABLE "_vf_add_5" AS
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
CREATE TABLE "_vf_add_7" AS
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
CREATE TABLE "_vf_add_8" AS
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

-- Hash the rows of feed 'addresses' whose business keys are not stored
CREATE TABLE "_vf_new_2" AS
WITH "known_keys" AS (
  SELECT p."customer_no" AS _vf_key_1 FROM "vf main.hub_customer" AS p
  WHERE p."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_addresses" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."customer_no" = k._vf_key_1);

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
CREATE TABLE "_vf_add_11" AS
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
CREATE TABLE "_vf_add_13" AS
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
CREATE TABLE "_vf_add_14" AS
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
FROM "_vf_add_5"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_11";

-- Write to main.hub_customer
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT "customer_hk", "customer_no", "record_source", "load_date" FROM "main"."hub_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_2"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_8"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_13"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_14";

-- hub hub_order, declared at shop/models/shop.hdv:33
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "order_hk"
    IS DISTINCT FROM LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("order_no")
      WHEN "order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_has_other_hash
  FROM "vf main.hub_order" AS "hub_order"
  WHERE "order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND "order_no" IS NOT NULL AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_2" AS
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

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT p."order_no" AS _vf_key_1 FROM "vf main.hub_order" AS p
  WHERE p."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_orders" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."order_no" = k._vf_key_1);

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
CREATE TABLE "_vf_add_5" AS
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

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_order the new keys that have one row
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "order_hk", f."order_no", CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_order" AS t WHERE t."order_hk" = f._vf_hash)
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."order_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_order the first row of each other new key (only if _vf_new_1_duplicated_hash has rows)
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."order_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_order" AS t WHERE t."order_hk" = f._vf_hash)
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
FROM "_vf_add_5";

-- Write to main.hub_order
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT "order_hk", "order_no", "record_source", "load_date" FROM "main"."hub_order"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_2"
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

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "product_hk"
    IS DISTINCT FROM LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("product_code")
      WHEN "product_code" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_has_other_hash
  FROM "vf main.hub_product" AS "hub_product"
  WHERE "product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND "product_code" IS NOT NULL AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_2" AS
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

-- Hash the rows of feed 'products' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT p."product_code" AS _vf_key_1 FROM "vf main.hub_product" AS p
  WHERE p."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_products" AS f
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS k WHERE f."product_code" = k._vf_key_1);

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
CREATE TABLE "_vf_add_5" AS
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

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_product the new keys that have one row
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT f._vf_hash AS "product_hk", f."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_product" AS t WHERE t."product_hk" = f._vf_hash)
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."product_hk" AS VARCHAR) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_2, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Add to hub_product the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT f.*, ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."product_code") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_product" AS t WHERE t."product_hk" = f._vf_hash)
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
FROM "_vf_add_5";

-- Write to main.hub_product
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT "product_hk", "product_code", "record_source", "load_date" FROM "main"."hub_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_2"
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

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."customer_no" AS _vf_key_2
  FROM "vf main.lnk_order_customer" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_customer" AS h2 ON h2."customer_hk" = p."customer_hk"
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
),
"hashed_rows" AS (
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
  WHERE NOT EXISTS(
    SELECT 1 FROM "known_keys" AS k
    WHERE f."order_no" = k._vf_key_1 AND f."customer_no" = k._vf_key_2
  )
)
SELECT f.*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS(
    '||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS f;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_customer the new keys that have one row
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
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_customer" AS t WHERE t."order_customer_hk" = f._vf_hash
  )
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."order_hk" AS VARCHAR) AS _vf_new_1, CAST(s."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_3, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS s;

-- Add to lnk_order_customer the first row of each other new key (only if _vf_new_1_duplicated_hash
-- has rows)
CREATE TABLE "_vf_add_5" AS
WITH "ranked" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (PARTITION BY f._vf_hash ORDER BY f."order_no", f."customer_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_customer" AS t WHERE t."order_customer_hk" = f._vf_hash
  )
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
FROM "_vf_add_5";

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

-- Hash the rows of feed 'order_lines' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2, p."line_no" AS _vf_key_3
  FROM "vf main.lnk_order_line" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = p."product_hk"
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
),
"hashed_rows" AS (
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
  WHERE NOT EXISTS(
    SELECT 1 FROM "known_keys" AS k
    WHERE f."order_no" = k._vf_key_1 AND f."product_code" = k._vf_key_2
      AND CAST(f."line_no" AS INTEGER) = k._vf_key_3
  )
)
SELECT f.*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'),
    COALESCE(UPPER(f._vf_hub_2), '^^'), COALESCE(CAST(f."line_no" AS VARCHAR), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS f;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT f._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS f)
SELECT _vf_fingerprint FROM "compared" AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_line the new keys that have one row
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
  WHERE NOT EXISTS(SELECT 1 FROM "vf main.lnk_order_line" AS t WHERE t."order_line_hk" = f._vf_hash)
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS d WHERE d._vf_fingerprint = f._vf_hash
    )
)
SELECT CAST(s."order_line_hk" AS VARCHAR) AS _vf_new_0, CAST(s."order_hk" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_hk" AS VARCHAR) AS _vf_new_2, CAST(s."line_no" AS INTEGER) AS _vf_new_3,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_4, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Add to lnk_order_line the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_5" AS
WITH "ranked" AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f."order_no", f."product_code", f."line_no") AS _vf_place
  FROM "_vf_new_1" AS f
  WHERE NOT EXISTS(SELECT 1 FROM "vf main.lnk_order_line" AS t WHERE t."order_line_hk" = f._vf_hash)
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
FROM "_vf_add_5";

-- satellite sat_customer, declared at shop/models/shop.hdv:169
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'customers' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_customer" AS "sat_customer"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_customer" AS "sat_customer")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."customer_name", s."segment", s."changed_at"
  FROM "vf main.sat_customer" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."customer_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT p."customer_no" AS _vf_key_1, c."customer_name", c."segment", c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_customers" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."customer_no" = k._vf_key_1 AND f."customer_name" IS NOT DISTINCT FROM k."customer_name"
    AND f."segment" IS NOT DISTINCT FROM k."segment"
    AND CAST(f."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM k."changed_at"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "customer_hk", "load_date", "customer_name", "segment", "changed_at", "record_source"
FROM "vf main.sat_customer" AS s
WHERE s."customer_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."customer_name", s."segment", s."changed_at"
  FROM "_vf_stored" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."customer_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT DISTINCT p."customer_no" AS _vf_key_1, c._vf_hash, c."customer_name", c."segment",
    c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT f."customer_no", f."customer_name", f."segment", f."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, k._vf_hash
FROM "main"."feed_customers" AS f
JOIN "current_by_key" AS k
  ON f."customer_no" = k._vf_key_1 AND f."customer_name" IS NOT DISTINCT FROM k."customer_name"
    AND f."segment" IS NOT DISTINCT FROM k."segment"
    AND CAST(f."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM k."changed_at";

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
CREATE TABLE "_vf_add_7" AS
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

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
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
    CAST(f."changed_at" AS TIMESTAMP(6)) AS "changed_at",
    CAST('shop.customers' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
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
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT c._vf_hash AS "customer_hk", c._vf_date AS "load_date", c."customer_name", c."segment",
    c."changed_at", c."record_source"
  FROM "_vf_changes" AS c
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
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
FROM "_vf_add_7";

-- Write to main.sat_customer
INSERT INTO "main"."sat_customer" (
  "customer_hk", "customer_name", "segment", "changed_at", "record_source", "load_date")
SELECT "customer_hk", "customer_name", "segment", "changed_at", "record_source", "load_date"
FROM "main"."sat_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_name", _vf_new_2 AS "segment",
  _vf_new_3 AS "changed_at", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_10";

-- satellite sat_address, declared at shop/models/shop.hdv:195
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'addresses' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_address" AS "sat_address"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_address" AS "sat_address")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."city", s."country", s."changed_at"
  FROM "vf main.sat_address" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."customer_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT p."customer_no" AS _vf_key_1, c."city", c."country", c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_addresses" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."customer_no" = k._vf_key_1 AND f."city" IS NOT DISTINCT FROM k."city"
    AND f."country" IS NOT DISTINCT FROM k."country"
    AND CAST(f."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM k."changed_at"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "customer_hk", "load_date", "city", "country", "changed_at", "record_source"
FROM "vf main.sat_address" AS s
WHERE s."customer_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT s."customer_hk" AS _vf_hash, s."city", s."country", s."changed_at" FROM "_vf_stored" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."customer_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT DISTINCT p."customer_no" AS _vf_key_1, c._vf_hash, c."city", c."country", c."changed_at"
  FROM "main"."hub_customer" AS p
  JOIN "current_rows" AS c ON p."customer_hk" = c._vf_hash
  WHERE p."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "customer_no", "city", "country", "changed_at", _vf_date, _vf_hash FROM "_vf_differing"
UNION ALL
SELECT f."customer_no", f."city", f."country", f."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, k._vf_hash
FROM "main"."feed_addresses" AS f
JOIN "current_by_key" AS k
  ON f."customer_no" = k._vf_key_1 AND f."city" IS NOT DISTINCT FROM k."city"
    AND f."country" IS NOT DISTINCT FROM k."country"
    AND CAST(f."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM k."changed_at";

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
CREATE TABLE "_vf_add_7" AS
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

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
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
    CAST(f."changed_at" AS TIMESTAMP(6)) AS "changed_at",
    CAST('shop.addresses' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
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
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT c._vf_hash AS "customer_hk", c._vf_date AS "load_date", c."city", c."country",
    c."changed_at", c."record_source"
  FROM "_vf_changes" AS c
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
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
FROM "_vf_add_7";

-- Write to main.sat_address
INSERT INTO "main"."sat_address" (
  "customer_hk", "city", "country", "changed_at", "record_source", "load_date")
SELECT "customer_hk", "city", "country", "changed_at", "record_source", "load_date"
FROM "main"."sat_address"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "city", _vf_new_2 AS "country",
  _vf_new_3 AS "changed_at", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_10";

-- satellite sat_order, declared at shop/models/shop.hdv:221
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'orders' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "order_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_order" AS "sat_order"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_order" AS "sat_order")
  GROUP BY "order_hk"
),
"current_rows" AS (
  SELECT s."order_hk" AS _vf_hash, s."ordered_at", s."status" FROM "vf main.sat_order" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."order_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT p."order_no" AS _vf_key_1, c."ordered_at", c."status" FROM "main"."hub_order" AS p
  JOIN "current_rows" AS c ON p."order_hk" = c._vf_hash
  WHERE p."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_orders" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."order_no" = k._vf_key_1
    AND CAST(f."ordered_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM k."ordered_at"
    AND f."status" IS NOT DISTINCT FROM k."status"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "order_hk", "load_date", "ordered_at", "status", "record_source"
FROM "vf main.sat_order" AS s
WHERE s."order_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "order_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "order_hk"
),
"current_rows" AS (
  SELECT s."order_hk" AS _vf_hash, s."ordered_at", s."status" FROM "_vf_stored" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."order_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT DISTINCT p."order_no" AS _vf_key_1, c._vf_hash, c."ordered_at", c."status"
  FROM "main"."hub_order" AS p
  JOIN "current_rows" AS c ON p."order_hk" = c._vf_hash
  WHERE p."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "order_no", "ordered_at", "status", _vf_date, _vf_hash FROM "_vf_differing"
UNION ALL
SELECT f."order_no", f."ordered_at", f."status",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, k._vf_hash
FROM "main"."feed_orders" AS f
JOIN "current_by_key" AS k
  ON f."order_no" = k._vf_key_1
    AND CAST(f."ordered_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM k."ordered_at"
    AND f."status" IS NOT DISTINCT FROM k."status";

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
CREATE TABLE "_vf_add_7" AS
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

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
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
  SELECT f._vf_hash, f._vf_date, CAST(f."ordered_at" AS TIMESTAMP(6)) AS "ordered_at", f."status",
    CAST('shop.orders' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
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
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT c._vf_hash AS "order_hk", c._vf_date AS "load_date", c."ordered_at", c."status",
    c."record_source"
  FROM "_vf_changes" AS c
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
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
FROM "_vf_add_7";

-- Write to main.sat_order
INSERT INTO "main"."sat_order" ("order_hk", "ordered_at", "status", "record_source", "load_date")
SELECT "order_hk", "ordered_at", "status", "record_source", "load_date" FROM "main"."sat_order"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "ordered_at", _vf_new_2 AS "status",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_10";

-- satellite sat_order_line, declared at shop/models/shop.hdv:241
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'order_lines' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "order_line_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_order_line" AS "sat_order_line"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_order_line" AS "sat_order_line")
  GROUP BY "order_line_hk"
),
"current_rows" AS (
  SELECT s."order_line_hk" AS _vf_hash, s."quantity", s."unit_price"
  FROM "vf main.sat_order_line" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."order_line_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2, p."line_no" AS _vf_key_3,
    c."quantity", c."unit_price"
  FROM "main"."lnk_order_line" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = p."product_hk"
  JOIN "current_rows" AS c ON p."order_line_hk" = c._vf_hash
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
),
"hashed_rows" AS (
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
  WHERE NOT EXISTS(
    SELECT 1 FROM "current_by_key" AS k
    WHERE f."order_no" = k._vf_key_1 AND f."product_code" = k._vf_key_2
      AND CAST(f."line_no" AS INTEGER) = k._vf_key_3
      AND CAST(f."quantity" AS INTEGER) IS NOT DISTINCT FROM k."quantity"
      AND CAST(f."unit_price" AS DECIMAL(11,2)) IS NOT DISTINCT FROM k."unit_price"
  )
)
SELECT f.*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'),
    COALESCE(UPPER(f._vf_hub_2), '^^'), COALESCE(CAST(f."line_no" AS VARCHAR), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS f;

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "order_line_hk", "load_date", "quantity", "unit_price", "record_source"
FROM "vf main.sat_order_line" AS s
WHERE s."order_line_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "order_line_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "order_line_hk"
),
"current_rows" AS (
  SELECT s."order_line_hk" AS _vf_hash, s."quantity", s."unit_price" FROM "_vf_stored" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."order_line_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT DISTINCT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2,
    p."line_no" AS _vf_key_3, c._vf_hash, c."quantity", c."unit_price"
  FROM "main"."lnk_order_line" AS p
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = p."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = p."product_hk"
  JOIN "current_rows" AS c ON p."order_line_hk" = c._vf_hash
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT f."order_no", f."product_code", f."line_no", f."quantity", f."unit_price",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, k._vf_hash
FROM "main"."feed_order_lines" AS f
JOIN "current_by_key" AS k
  ON f."order_no" = k._vf_key_1 AND f."product_code" = k._vf_key_2
    AND CAST(f."line_no" AS INTEGER) = k._vf_key_3
    AND CAST(f."quantity" AS INTEGER) IS NOT DISTINCT FROM k."quantity"
    AND CAST(f."unit_price" AS DECIMAL(11,2)) IS NOT DISTINCT FROM k."unit_price";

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

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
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
  SELECT f._vf_hash, f._vf_date, CAST(f."quantity" AS INTEGER) AS "quantity",
    CAST(f."unit_price" AS DECIMAL(11,2)) AS "unit_price",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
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
CREATE TABLE "_vf_add_8" AS
WITH "given_rows" AS (
  SELECT c._vf_hash AS "order_line_hk", c._vf_date AS "load_date", c."quantity", c."unit_price",
    c."record_source"
  FROM "_vf_changes" AS c
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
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
FROM "_vf_add_8";

-- satellite sat_product, declared at shop/models/shop.hdv:264
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'products' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "product_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_product" AS "sat_product"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_product" AS "sat_product")
  GROUP BY "product_hk"
),
"current_rows" AS (
  SELECT s."product_hk" AS _vf_hash, s."product_name", s."category", s."list_price"
  FROM "vf main.sat_product" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."product_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT p."product_code" AS _vf_key_1, c."product_name", c."category", c."list_price"
  FROM "main"."hub_product" AS p
  JOIN "current_rows" AS c ON p."product_hk" = c._vf_hash
  WHERE p."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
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
FROM "main"."feed_products" AS f
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS k
  WHERE f."product_code" = k._vf_key_1 AND f."product_name" IS NOT DISTINCT FROM k."product_name"
    AND f."category" IS NOT DISTINCT FROM k."category"
    AND CASE
      WHEN NOT (CAST(f."list_price" AS DECIMAL(11,2)) = f."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST(f."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST(f."list_price" AS DECIMAL(11,2))
    END
      IS NOT DISTINCT FROM k."list_price"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "product_hk", "load_date", "product_name", "category", "list_price", "record_source"
FROM "vf main.sat_product" AS s
WHERE s."product_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "product_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "product_hk"
),
"current_rows" AS (
  SELECT s."product_hk" AS _vf_hash, s."product_name", s."category", s."list_price"
  FROM "_vf_stored" AS s
  WHERE s."load_date" IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "last_changes" AS n
      WHERE s."product_hk" = n._vf_hash AND s."load_date" < n._vf_date
    )
),
"current_by_key" AS (
  SELECT DISTINCT p."product_code" AS _vf_key_1, c._vf_hash, c."product_name", c."category",
    c."list_price"
  FROM "main"."hub_product" AS p
  JOIN "current_rows" AS c ON p."product_hk" = c._vf_hash
  WHERE p."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "product_code", "product_name", "category", "list_price", _vf_file_order, _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT f."product_code", f."product_name", f."category", f."list_price", f._vf_file_order,
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, k._vf_hash
FROM "main"."feed_products" AS f
JOIN "current_by_key" AS k
  ON f."product_code" = k._vf_key_1 AND f."product_name" IS NOT DISTINCT FROM k."product_name"
    AND f."category" IS NOT DISTINCT FROM k."category"
    AND CASE
      WHEN NOT (CAST(f."list_price" AS DECIMAL(11,2)) = f."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST(f."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST(f."list_price" AS DECIMAL(11,2))
    END
      IS NOT DISTINCT FROM k."list_price";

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
CREATE TABLE "_vf_add_7" AS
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

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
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
      WHEN NOT (CAST(f."list_price" AS DECIMAL(11,2)) = f."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST(f."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST(f."list_price" AS DECIMAL(11,2))
    END AS "list_price",
    CAST('products.csv' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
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
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT c._vf_hash AS "product_hk", c._vf_date AS "load_date", c."product_name", c."category",
    c."list_price", c."record_source"
  FROM "_vf_changes" AS c
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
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
FROM "_vf_add_7";

-- Write to main.sat_product
INSERT INTO "main"."sat_product" (
  "product_hk", "product_name", "category", "list_price", "record_source", "load_date")
SELECT "product_hk", "product_name", "category", "list_price", "record_source", "load_date"
FROM "main"."sat_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_name", _vf_new_2 AS "category",
  _vf_new_3 AS "list_price", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_10";

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Count and checksum the inputs
CREATE TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS VARCHAR) AS "marker",
  CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    i."customer_hk" AS VARCHAR),
    CAST(i."changed_at" AS VARCHAR), CAST(i."load_date" AS VARCHAR),
    CAST(i."customer_name" AS VARCHAR), CAST(i."segment" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 2' AS VARCHAR) AS "marker",
  CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    i."customer_hk" AS VARCHAR),
    CAST(i."changed_at" AS VARCHAR), CAST(i."load_date" AS VARCHAR), CAST(i."city" AS VARCHAR),
    CAST(i."country" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_address" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 3' AS VARCHAR) AS "marker",
  CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    i."customer_hk" AS VARCHAR),
    CAST(i."load_date" AS VARCHAR), CAST(i."customer_no" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."hub_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6));

-- Count and checksum the stored rows
CREATE TABLE "_vf_stored_totals" AS
SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "customer_hk" AS VARCHAR),
    CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR),
    CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR),
    CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR),
    CAST("valid_to" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "vf main.customer_history" AS "customer_history";

-- Find the markers that the older rows no longer add up to
CREATE TABLE "_vf_stale_markers" AS
WITH "found_less_saved" AS (
  SELECT "marker", "rows", "checksum" FROM "_vf_input_totals"
  WHERE NOT "is_new"
  UNION ALL
  SELECT "marker", "rows", "checksum" FROM "_vf_stored_totals"
  UNION ALL
  SELECT 'input 1', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-51' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'target', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
)
SELECT "marker" FROM "found_less_saved" AS m
GROUP BY "marker" HAVING SUM("rows") <> 0 OR SUM("checksum") <> 0;

-- Find the keys with new rows (this and the next 2 only if _vf_stale_markers is empty)
CREATE TABLE "_vf_changed_keys" AS
WITH "keys_of_new_rows" AS (
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE i."customer_hk"
  END AS _vf_key
  FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
  UNION ALL
  SELECT CASE
    WHEN i."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST(i."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE i."customer_hk"
  END AS _vf_key
  FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
  UNION ALL
  SELECT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
)
SELECT DISTINCT _vf_key FROM "keys_of_new_rows" AS k;

-- Find the keys that satellite 'sat_customer' has twice at one time
CREATE TABLE "_vf_tied_keys_1" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_customer" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TABLE "_vf_tied_keys_2" AS
WITH "compared" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_address" AS i
  WHERE i."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT _vf_key FROM "compared" AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_customer' has twice at one time (this and the next 1 only if
-- _vf_stale_markers has rows)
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

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers has rows)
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

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers is empty)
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
CREATE TABLE "_vf_new" AS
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
)
SELECT v._vf_key AS "customer_hk", h."customer_no", v._vf_1_customer_name AS "customer_name",
  v._vf_2_segment AS "segment", v._vf_3_city AS "city", v._vf_4_country AS "country",
  SUBSTR(v._vf_source, 1, 100) AS "record_source", CAST(v._vf_last AS TIMESTAMP(6)) AS "changed_at",
  CAST(v._vf_valid_from AS TIMESTAMP(6)) AS "valid_from",
  CAST(v._vf_valid_to AS TIMESTAMP(6)) AS "valid_to"
FROM "versions" AS v
LEFT JOIN "main"."hub_customer" AS h ON h."customer_hk" = v._vf_key;

-- Compare the versions of all keys with the stored ones (only if _vf_stale_markers has rows)
CREATE TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", -1 AS _vf_weight
  FROM "vf main.customer_history" AS t
)
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to", CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS b
GROUP BY "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
  "record_source", "changed_at", "valid_from", "valid_to"
HAVING SUM(_vf_weight) <> 0;

-- Compare the versions of the changed keys with the stored ones (only if _vf_stale_markers is
-- empty)
CREATE TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", -1 AS _vf_weight
  FROM "vf main.customer_history" AS t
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
    (SELECT COUNT(*) FROM "vf main.customer_history" AS "customer_history") AS "of"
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
CREATE TABLE "_vf_remove_19" AS
WITH "different_keys" AS (
  SELECT "customer_hk", MIN("valid_from") AS _vf_since FROM "_vf_different" GROUP BY "customer_hk"
)
SELECT t."customer_hk", t."customer_no", t."customer_name", t."segment", t."city", t."country",
  t."record_source", t."changed_at", t."valid_from", t."valid_to"
FROM "vf main.customer_history" AS t
WHERE t."customer_hk" IN (SELECT d."customer_hk" FROM "_vf_different" AS d)
  AND EXISTS(
    SELECT 1 FROM "different_keys" AS s
    WHERE t."customer_hk" = s."customer_hk"
      AND (t."valid_from" >= s._vf_since OR t."valid_from" IS NULL)
  );

-- Test 3: ask whether later steps are needed
SELECT 1 FROM "_vf_different" WHERE "customer_hk" IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
CREATE TABLE "_vf_remove_20" AS
SELECT t."customer_hk", t."customer_no", t."customer_name", t."segment", t."city", t."country",
  t."record_source", t."changed_at", t."valid_from", t."valid_to"
FROM "vf main.customer_history" AS t
WHERE t."customer_hk" IS NULL;

-- Insert the new rows (only if test 2 returned a row)
CREATE TABLE "_vf_add_21" AS
WITH "different_keys" AS (
  SELECT "customer_hk", MIN("valid_from") AS _vf_since FROM "_vf_different" GROUP BY "customer_hk"
),
"given_rows" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to"
  FROM "_vf_new" AS t
  WHERE EXISTS(
    SELECT 1 FROM "different_keys" AS s
    WHERE t."customer_hk" = s."customer_hk"
      AND (t."valid_from" >= s._vf_since OR t."valid_from" IS NULL)
  )
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_2, CAST(s."segment" AS VARCHAR) AS _vf_new_3,
  CAST(s."city" AS VARCHAR) AS _vf_new_4, CAST(s."country" AS VARCHAR) AS _vf_new_5,
  CAST(s."record_source" AS VARCHAR) AS _vf_new_6,
  CAST(s."changed_at" AS TIMESTAMP(6)) AS _vf_new_7,
  CAST(s."valid_from" AS TIMESTAMP(6)) AS _vf_new_8, CAST(s."valid_to" AS TIMESTAMP(6)) AS _vf_new_9
FROM "given_rows" AS s;

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
CREATE TABLE "_vf_add_22" AS
WITH "given_rows" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to"
  FROM "_vf_different" AS t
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
  SELECT * FROM "_vf_stored_totals"
  UNION ALL
  SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
    CAST(COALESCE(SUM(_vf_weight), 0) AS DECIMAL(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
      "customer_hk" AS VARCHAR),
      CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR),
      CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR),
      CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR),
      CAST("valid_to" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0)) AS DECIMAL(20,0)) * _vf_weight),
      0) AS DECIMAL(38,0)) AS "checksum"
  FROM "_vf_different"
  UNION ALL
  SELECT CAST('input 1' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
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
MERGE INTO "main"."customer_history" AS "t"
USING (
  WITH "lost_rows" AS (
    SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
      "record_source", "changed_at", "valid_from", "valid_to"
    FROM "_vf_remove_19"
    UNION ALL
    SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
      "record_source", "changed_at", "valid_from", "valid_to"
    FROM "_vf_remove_20"
  ),
  "rows_so_far" AS (
    SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
      "record_source", "changed_at", "valid_from", "valid_to"
    FROM "main"."customer_history"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_19" AS s
      WHERE COALESCE(t."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        s."customer_hk", CAST(0 AS VARCHAR))
        AND t."customer_hk" IS NOT DISTINCT FROM s."customer_hk"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."record_source", CAST(0 AS VARCHAR)) = COALESCE(
          s."record_source", CAST(0 AS VARCHAR))
        AND t."record_source" IS NOT DISTINCT FROM s."record_source"
        AND COALESCE(t."changed_at", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."changed_at", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."changed_at" IS NOT DISTINCT FROM s."changed_at"
        AND COALESCE(t."valid_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."valid_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."valid_from" IS NOT DISTINCT FROM s."valid_from"
        AND COALESCE(t."valid_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."valid_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."valid_to" IS NOT DISTINCT FROM s."valid_to"
    )
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_2" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_20" AS s
      WHERE COALESCE(t."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        s."customer_hk", CAST(0 AS VARCHAR))
        AND t."customer_hk" IS NOT DISTINCT FROM s."customer_hk"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."record_source", CAST(0 AS VARCHAR)) = COALESCE(
          s."record_source", CAST(0 AS VARCHAR))
        AND t."record_source" IS NOT DISTINCT FROM s."record_source"
        AND COALESCE(t."changed_at", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."changed_at", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."changed_at" IS NOT DISTINCT FROM s."changed_at"
        AND COALESCE(t."valid_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."valid_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."valid_from" IS NOT DISTINCT FROM s."valid_from"
        AND COALESCE(t."valid_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."valid_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."valid_to" IS NOT DISTINCT FROM s."valid_to"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "customer_name",
      _vf_new_3 AS "segment", _vf_new_4 AS "city", _vf_new_5 AS "country",
      _vf_new_6 AS "record_source", _vf_new_7 AS "changed_at", _vf_new_8 AS "valid_from",
      _vf_new_9 AS "valid_to"
    FROM "_vf_add_21"
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "customer_name",
      _vf_new_3 AS "segment", _vf_new_4 AS "city", _vf_new_5 AS "country",
      _vf_new_6 AS "record_source", _vf_new_7 AS "changed_at", _vf_new_8 AS "valid_from",
      _vf_new_9 AS "valid_to"
    FROM "_vf_add_22"
  )
  SELECT DISTINCT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", TRUE AS _vf_goes
  FROM "lost_rows" AS l
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", FALSE AS _vf_goes
  FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(s."customer_hk", CAST(0 AS VARCHAR))
  AND t."customer_hk" IS NOT DISTINCT FROM s."customer_hk"
  AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(s."customer_no", CAST(0 AS VARCHAR))
  AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
  AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
    s."customer_name", CAST(0 AS VARCHAR))
  AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
  AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
  AND t."segment" IS NOT DISTINCT FROM s."segment"
  AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
  AND t."city" IS NOT DISTINCT FROM s."city"
  AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
  AND t."country" IS NOT DISTINCT FROM s."country"
  AND COALESCE(t."record_source", CAST(0 AS VARCHAR)) = COALESCE(
    s."record_source", CAST(0 AS VARCHAR))
  AND t."record_source" IS NOT DISTINCT FROM s."record_source"
  AND COALESCE(t."changed_at", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."changed_at", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."changed_at" IS NOT DISTINCT FROM s."changed_at"
  AND COALESCE(t."valid_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."valid_from", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."valid_from" IS NOT DISTINCT FROM s."valid_from"
  AND COALESCE(t."valid_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."valid_to", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."valid_to" IS NOT DISTINCT FROM s."valid_to"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to") VALUES (s."customer_hk",
      s."customer_no", s."customer_name", s."segment", s."city", s."country", s."record_source",
      s."changed_at", s."valid_from", s."valid_to");

-- PIT table pit_customer, declared at shop/models/shop.hbv:52
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Count and checksum the inputs
CREATE TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS VARCHAR) AS "marker",
  CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST(i."customer_hk" AS VARCHAR), CAST(i."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."hub_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 2' AS VARCHAR) AS "marker",
  CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST(i."customer_hk" AS VARCHAR), CAST(i."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_customer" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 3' AS VARCHAR) AS "marker",
  CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST(i."load_date" AS TIMESTAMP(6))) AS "newest", CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST(i."customer_hk" AS VARCHAR), CAST(i."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_address" AS i
GROUP BY CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6));

-- Count and checksum the stored rows
CREATE TABLE "_vf_stored_totals" AS
SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "customer_hk" AS VARCHAR),
    CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR),
    CAST("sat_address_ldts" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "vf main.pit_customer" AS "pit_customer";

-- Find the markers that the older rows no longer add up to
CREATE TABLE "_vf_stale_markers" AS
WITH "found_less_saved" AS (
  SELECT "marker", "rows", "checksum" FROM "_vf_input_totals"
  WHERE NOT "is_new"
  UNION ALL
  SELECT "marker", "rows", "checksum" FROM "_vf_stored_totals"
  UNION ALL
  SELECT 'input 1', CAST('-51' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'target', CAST('-102' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
)
SELECT "marker" FROM "found_less_saved" AS m
GROUP BY "marker" HAVING SUM("rows") <> 0 OR SUM("checksum") <> 0;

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
SELECT _vf_at,
  _vf_at >= CAST('2025-01-01 00:00:00' AS TIMESTAMP(6))
    AND _vf_at < (CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers") AS _vf_is_built
FROM "period_ends" AS p
WHERE _vf_at >= (SELECT _vf_start FROM "_vf_range")
  AND _vf_at < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY);

-- Check the number of snapshots; a row here fails the load
WITH "faults" AS (SELECT COUNT(*) AS "snapshots" FROM "_vf_snapshots" HAVING COUNT(*) > 20000)
SELECT * FROM "faults" LIMIT 5;

-- Find the keys with new rows
CREATE TABLE "_vf_changed_keys" AS
WITH "keys_of_new_rows" AS (
  SELECT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
  UNION ALL
  SELECT i."customer_hk" AS _vf_key FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
    AND CAST(i."load_date" AS TIMESTAMP(6)) <= (
      SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE _vf_is_built
    )
  UNION ALL
  SELECT i."customer_hk" AS _vf_key FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST(i."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
    AND CAST(i."load_date" AS TIMESTAMP(6)) <= (
      SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE _vf_is_built
    )
)
SELECT DISTINCT _vf_key FROM "keys_of_new_rows" AS k;

-- Work out the new snapshots, and for the changed keys all snapshots
CREATE TABLE "_vf_new" AS
WITH "unchanged_keys" AS (
  SELECT DISTINCT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE i."customer_hk" IS NOT NULL
    AND (SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built) IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
),
"hub_keys" AS (
  SELECT h._vf_key, p."sat_customer_ldts" AS _vf_carried_0, p."sat_address_ldts" AS _vf_carried_1
  FROM "unchanged_keys" AS h
  LEFT JOIN "vf main.pit_customer" AS p
    ON p."customer_hk" = h._vf_key
      AND p."snapshot_date" = (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      )
),
"load_dates_1" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_customer" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) <= (
    SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM "_vf_snapshots"
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST(i."load_date" AS TIMESTAMP(6)) > (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      ))
),
"date_lists_1" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_1" AS h GROUP BY _vf_key
),
"load_dates_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_address" AS i
  WHERE CAST(i."load_date" AS TIMESTAMP(6)) <= (
    SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM "_vf_snapshots"
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST(i."load_date" AS TIMESTAMP(6)) > (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      ))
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
  SELECT k._vf_key, k._vf_carried_0, k._vf_carried_1, m._vf_at,
    ARRAY_MAX(FILTER(k._vf_times_0, _vf_time -> _vf_time <= m._vf_at)) AS _vf_pointer_0,
    ARRAY_MAX(FILTER(k._vf_times_1, _vf_time -> _vf_time <= m._vf_at)) AS _vf_pointer_1
  FROM "keys_with_dates" AS k
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots" WHERE NOT _vf_is_built) AS m
),
"hub_keys_2" AS (
  SELECT DISTINCT i."customer_hk" AS _vf_key FROM "main"."hub_customer" AS i
  WHERE i."customer_hk" IS NOT NULL AND (SELECT MAX(_vf_at) FROM "_vf_snapshots") IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
),
"load_dates_1_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_customer" AS i
  WHERE EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
    AND CAST(i."load_date" AS TIMESTAMP(6)) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_1_2" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_1_2" AS h GROUP BY _vf_key
),
"load_dates_2_2" AS (
  SELECT i."customer_hk" AS _vf_key, CAST(i."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_address" AS i
  WHERE EXISTS(SELECT 1 FROM "_vf_changed_keys" AS k WHERE k._vf_key = i."customer_hk")
    AND CAST(i."load_date" AS TIMESTAMP(6)) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_2_2" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_2_2" AS h GROUP BY _vf_key
),
"keys_with_dates_2" AS (
  SELECT k.*, h0._vf_at AS _vf_times_0, h1._vf_at AS _vf_times_1 FROM "hub_keys_2" AS k
  LEFT JOIN "date_lists_1_2" AS h0 ON h0._vf_key = k._vf_key
  LEFT JOIN "date_lists_2_2" AS h1 ON h1._vf_key = k._vf_key
),
"pointers_2" AS (
  SELECT k._vf_key, m._vf_at,
    ARRAY_MAX(FILTER(k._vf_times_0, _vf_time -> _vf_time <= m._vf_at)) AS _vf_pointer_0,
    ARRAY_MAX(FILTER(k._vf_times_1, _vf_time -> _vf_time <= m._vf_at)) AS _vf_pointer_1
  FROM "keys_with_dates_2" AS k
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots") AS m
)
SELECT r._vf_key AS "customer_hk", CAST(r._vf_at AS TIMESTAMP(6)) AS "snapshot_date",
  CAST(COALESCE(r._vf_pointer_0, r._vf_carried_0) AS TIMESTAMP(6)) AS "sat_customer_ldts",
  CAST(COALESCE(r._vf_pointer_1, r._vf_carried_1) AS TIMESTAMP(6)) AS "sat_address_ldts"
FROM "pointers" AS r
UNION ALL
SELECT r._vf_key AS "customer_hk", CAST(r._vf_at AS TIMESTAMP(6)) AS "snapshot_date",
  CAST(r._vf_pointer_0 AS TIMESTAMP(6)) AS "sat_customer_ldts",
  CAST(r._vf_pointer_1 AS TIMESTAMP(6)) AS "sat_address_ldts"
FROM "pointers_2" AS r;

-- Compare those rows with the stored ones
CREATE TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", -1 AS _vf_weight
  FROM "vf main.pit_customer" AS t
  WHERE t."snapshot_date" >= (SELECT _vf_start FROM "_vf_range")
    AND t."snapshot_date" < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY)
    AND NOT (t."snapshot_date" >= CAST('2025-01-01 00:00:00' AS TIMESTAMP(6))
      AND t."snapshot_date" < (CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) + INTERVAL '1' DAY)
      AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers"))
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", -1 AS _vf_weight
  FROM "vf main.pit_customer" AS t
  WHERE t."snapshot_date" >= (SELECT _vf_start FROM "_vf_range")
    AND t."snapshot_date" < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY)
    AND t."snapshot_date" >= CAST('2025-01-01 00:00:00' AS TIMESTAMP(6))
    AND t."snapshot_date" < (CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) + INTERVAL '1' DAY)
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
    (SELECT COUNT(*) FROM "vf main.pit_customer" AS "pit_customer") AS "of"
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
CREATE TABLE "_vf_remove_11" AS
WITH "different_keys" AS (SELECT "customer_hk", "snapshot_date" FROM "_vf_different")
SELECT t."customer_hk", t."snapshot_date", t."sat_customer_ldts", t."sat_address_ldts"
FROM "vf main.pit_customer" AS t
WHERE EXISTS(
  SELECT 1 FROM "different_keys" AS s
  WHERE t."customer_hk" = s."customer_hk"
    AND COALESCE(t."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
      s."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
    AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
);

-- Test 3: ask whether later steps are needed
SELECT 1 FROM "_vf_different" WHERE "customer_hk" IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
CREATE TABLE "_vf_remove_12" AS
SELECT t."customer_hk", t."snapshot_date", t."sat_customer_ldts", t."sat_address_ldts"
FROM "vf main.pit_customer" AS t
WHERE t."customer_hk" IS NULL;

-- Insert the new rows (only if test 2 returned a row)
CREATE TABLE "_vf_add_13" AS
WITH "different_keys" AS (SELECT "customer_hk", "snapshot_date" FROM "_vf_different"),
"given_rows" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts" FROM "_vf_new" AS t
  WHERE EXISTS(
    SELECT 1 FROM "different_keys" AS s
    WHERE t."customer_hk" = s."customer_hk"
      AND COALESCE(t."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
        s."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
      AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
  )
)
SELECT CAST(s."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST(s."snapshot_date" AS TIMESTAMP(6)) AS _vf_new_1,
  CAST(s."sat_customer_ldts" AS TIMESTAMP(6)) AS _vf_new_2,
  CAST(s."sat_address_ldts" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS s;

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
CREATE TABLE "_vf_add_14" AS
WITH "given_rows" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
  FROM "_vf_different" AS t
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
  SELECT * FROM "_vf_stored_totals"
  UNION ALL
  SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
    CAST(COALESCE(SUM(_vf_weight), 0) AS DECIMAL(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
      "customer_hk" AS VARCHAR),
      CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR),
      CAST("sat_address_ldts" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0)) AS DECIMAL(
        20,0)) * _vf_weight),
      0) AS DECIMAL(38,0)) AS "checksum"
  FROM "_vf_different"
  UNION ALL
  SELECT CAST('input 1' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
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
MERGE INTO "main"."pit_customer" AS "t"
USING (
  WITH "lost_rows" AS (
    SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
    FROM "_vf_remove_11"
    UNION ALL
    SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
    FROM "_vf_remove_12"
  ),
  "rows_so_far" AS (
    SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
    FROM "main"."pit_customer"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_11" AS s
      WHERE COALESCE(t."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        s."customer_hk", CAST(0 AS VARCHAR))
        AND t."customer_hk" IS NOT DISTINCT FROM s."customer_hk"
        AND COALESCE(t."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
        AND COALESCE(t."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."sat_customer_ldts" IS NOT DISTINCT FROM s."sat_customer_ldts"
        AND COALESCE(t."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."sat_address_ldts" IS NOT DISTINCT FROM s."sat_address_ldts"
    )
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_2" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_12" AS s
      WHERE COALESCE(t."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        s."customer_hk", CAST(0 AS VARCHAR))
        AND t."customer_hk" IS NOT DISTINCT FROM s."customer_hk"
        AND COALESCE(t."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
        AND COALESCE(t."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."sat_customer_ldts" IS NOT DISTINCT FROM s."sat_customer_ldts"
        AND COALESCE(t."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."sat_address_ldts" IS NOT DISTINCT FROM s."sat_address_ldts"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "snapshot_date",
      _vf_new_2 AS "sat_customer_ldts", _vf_new_3 AS "sat_address_ldts"
    FROM "_vf_add_13"
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "snapshot_date",
      _vf_new_2 AS "sat_customer_ldts", _vf_new_3 AS "sat_address_ldts"
    FROM "_vf_add_14"
  )
  SELECT DISTINCT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts",
    TRUE AS _vf_goes
  FROM "lost_rows" AS l
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", FALSE AS _vf_goes
  FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(s."customer_hk", CAST(0 AS VARCHAR))
  AND t."customer_hk" IS NOT DISTINCT FROM s."customer_hk"
  AND COALESCE(t."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."snapshot_date" IS NOT DISTINCT FROM s."snapshot_date"
  AND COALESCE(t."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."sat_customer_ldts" IS NOT DISTINCT FROM s."sat_customer_ldts"
  AND COALESCE(t."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."sat_address_ldts" IS NOT DISTINCT FROM s."sat_address_ldts"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts") VALUES (
    s."customer_hk", s."snapshot_date", s."sat_customer_ldts", s."sat_address_ldts");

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
SELECT f."customer_no", f."customer_name", f."segment", f."city", f."country",
  CAST(f."valid_from" AS TIMESTAMP(6)) AS _vf_at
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

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(
  SELECT 1 FROM "vf main.dim_customer" AS t
  WHERE t."is_current" IS DISTINCT FROM (t."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
    OR (t."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AND t."date_to" <= t."date_from")
    OR t."date_to" IS NULL
);

-- Give undated rows a range (this and the next 3 only if test 1 returned a row)
CREATE TABLE "_vf_update_4" AS
WITH "given_rows" AS (
  SELECT 1 AS "version", CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AS "date_from",
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to", TRUE AS "is_current"
)
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(t."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."version" AS INTEGER) AS _vf_new_2, CAST(s."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(t."customer_name" AS VARCHAR) AS _vf_new_6, CAST(t."segment" AS VARCHAR) AS _vf_new_7,
  CAST(t."city" AS VARCHAR) AS _vf_new_8, CAST(t."country" AS VARCHAR) AS _vf_new_9,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "given_rows" AS s ON t."date_from" IS NULL AND t."date_to" IS NULL;

-- Open the versions that end before all time
CREATE TABLE "_vf_update_5" AS
WITH "given_rows" AS (SELECT CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to")
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(t."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(t."version" AS INTEGER) AS _vf_new_2, CAST(t."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(t."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(t."customer_name" AS VARCHAR) AS _vf_new_6, CAST(t."segment" AS VARCHAR) AS _vf_new_7,
  CAST(t."city" AS VARCHAR) AS _vf_new_8, CAST(t."country" AS VARCHAR) AS _vf_new_9,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "given_rows" AS s
  ON t."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AND t."date_to" <= t."date_from";

-- Flag open versions as current
CREATE TABLE "_vf_update_6" AS
WITH "given_rows" AS (SELECT TRUE AS "is_current")
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(t."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(t."version" AS INTEGER) AS _vf_new_2, CAST(t."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(t."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(t."customer_name" AS VARCHAR) AS _vf_new_6, CAST(t."segment" AS VARCHAR) AS _vf_new_7,
  CAST(t."city" AS VARCHAR) AS _vf_new_8, CAST(t."country" AS VARCHAR) AS _vf_new_9,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "given_rows" AS s
  ON t."is_current" IS DISTINCT FROM (t."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
    AND t."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6));

-- Unflag replaced versions
CREATE TABLE "_vf_update_7" AS
WITH "given_rows" AS (SELECT FALSE AS "is_current")
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(t."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(t."version" AS INTEGER) AS _vf_new_2, CAST(t."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(t."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(t."customer_name" AS VARCHAR) AS _vf_new_6, CAST(t."segment" AS VARCHAR) AS _vf_new_7,
  CAST(t."city" AS VARCHAR) AS _vf_new_8, CAST(t."country" AS VARCHAR) AS _vf_new_9,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "given_rows" AS s
  ON t."is_current" IS DISTINCT FROM (t."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
    AND EXISTS(
      SELECT 1 FROM "vf main.dim_customer" AS n
      WHERE n."customer_no" = t."customer_no" AND n."date_from" >= t."date_to"
    );

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "vf main.dim_customer" AS t WHERE t."customer_key" IS NULL);

-- Give a key to stored rows that lack one (only if test 2 returned a row)
CREATE TABLE "_vf_update_8" AS
WITH "keyless" AS (
  SELECT DISTINCT t."customer_no", t."version" FROM "vf main.dim_customer" AS t
  WHERE t."customer_no" IS NOT NULL AND t."customer_key" IS NULL
),
"given_rows" AS (
  SELECT k.*,
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0),
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY k."customer_no", k."version") AS BIGINT) AS "customer_key"
  FROM "keyless" AS k
)
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(s."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(t."version" AS INTEGER) AS _vf_new_2, CAST(t."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(t."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(t."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(t."customer_name" AS VARCHAR) AS _vf_new_6, CAST(t."segment" AS VARCHAR) AS _vf_new_7,
  CAST(t."city" AS VARCHAR) AS _vf_new_8, CAST(t."country" AS VARCHAR) AS _vf_new_9,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "given_rows" AS s
  ON t."customer_key" IS NULL AND s."customer_no" = t."customer_no"
    AND s."version" IS NOT DISTINCT FROM t."version";

-- Find the new and changed members
CREATE TABLE "_vf_members" AS
SELECT DISTINCT s."customer_no" FROM "_vf_source" AS s
WHERE s."customer_no" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_customer" AS t
    WHERE s."customer_no" = t."customer_no"
      AND t."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AND t."date_from" <= s._vf_at
      AND s."customer_name" IS NOT DISTINCT FROM t."customer_name"
      AND s."segment" IS NOT DISTINCT FROM t."segment" AND s."city" IS NOT DISTINCT FROM t."city"
      AND s."country" IS NOT DISTINCT FROM t."country"
  );

-- Read their latest versions
CREATE TABLE "_vf_latest" AS
WITH "versions" AS (
  SELECT t.*,
    ROW_NUMBER() OVER (
      PARTITION BY t."customer_no" ORDER BY t."date_from" DESC, t."version" DESC) AS _vf_place
  FROM "vf main.dim_customer" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = t."customer_no")
)
SELECT * FROM "versions" AS t
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER (PARTITION BY s."customer_no", s._vf_at) = 1 AS _vf_sole,
  COALESCE(s._vf_at < o."date_from"
    OR (s._vf_at < k."vaultflow_confirmed"
      AND MAX(CASE WHEN s._vf_at = k."vaultflow_confirmed" THEN 1 ELSE 0 END) OVER (
        PARTITION BY s."customer_no") = 0),
    FALSE) AS _vf_late
FROM "_vf_source" AS s
LEFT JOIN "_vf_latest" AS o ON s."customer_no" = o."customer_no"
LEFT JOIN "vf main.vaultflow_seen_dim_customer" AS k ON k."customer_no" = o."customer_no"
WHERE s."customer_no" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = s."customer_no");

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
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
  WHERE "date_from" > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Cut each member's timeline into versions
CREATE TABLE "_vf_versions" AS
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

-- Find the stored versions to correct
CREATE TABLE "_vf_to_correct" AS
SELECT o."customer_no", o."version", o."date_from", v."customer_name", v."segment", v."city",
  v."country", COALESCE(LEAST(o."date_to", v._vf_next), o."date_to", v._vf_next) AS "date_to",
  CASE WHEN v._vf_next IS NOT NULL THEN FALSE ELSE o."is_current" END AS "is_current",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
FROM "_vf_versions" AS v
JOIN "_vf_latest" AS o ON v."customer_no" = o."customer_no"
WHERE v._vf_offset = 0
  AND (v."customer_name" IS DISTINCT FROM o."customer_name"
    OR v."segment" IS DISTINCT FROM o."segment" OR v."city" IS DISTINCT FROM o."city"
    OR v."country" IS DISTINCT FROM o."country");

-- Correct them (only if _vf_to_correct has rows)
CREATE TABLE "_vf_update_17" AS
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(t."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(t."version" AS INTEGER) AS _vf_new_2, CAST(t."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_6, CAST(s."segment" AS VARCHAR) AS _vf_new_7,
  CAST(s."city" AS VARCHAR) AS _vf_new_8, CAST(s."country" AS VARCHAR) AS _vf_new_9,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "_vf_to_correct" AS s
  ON s."customer_no" = t."customer_no" AND s."version" IS NOT DISTINCT FROM t."version"
    AND s."date_from" IS NOT DISTINCT FROM t."date_from";

-- Find the stored versions to close
CREATE TABLE "_vf_to_close" AS
SELECT o."customer_no", o."version", o."date_from",
  COALESCE(LEAST(o."date_to", v._vf_next), o."date_to", v._vf_next) AS "date_to",
  FALSE AS "is_current"
FROM "_vf_versions" AS v
JOIN "_vf_latest" AS o ON v."customer_no" = o."customer_no"
WHERE v._vf_offset = 0 AND v._vf_next IS NOT NULL
  AND NOT (v."customer_name" IS DISTINCT FROM o."customer_name"
    OR v."segment" IS DISTINCT FROM o."segment" OR v."city" IS DISTINCT FROM o."city"
    OR v."country" IS DISTINCT FROM o."country");

-- Close them (only if _vf_to_close has rows)
CREATE TABLE "_vf_update_19" AS
SELECT t."customer_key", t."customer_no", t."version", t."date_from", t."date_to", t."is_current",
  t."customer_name", t."segment", t."city", t."country", t."load_date",
  CAST(t."customer_key" AS BIGINT) AS _vf_new_0, CAST(t."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(t."version" AS INTEGER) AS _vf_new_2, CAST(t."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(t."customer_name" AS VARCHAR) AS _vf_new_6, CAST(t."segment" AS VARCHAR) AS _vf_new_7,
  CAST(t."city" AS VARCHAR) AS _vf_new_8, CAST(t."country" AS VARCHAR) AS _vf_new_9,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS t
JOIN "_vf_to_close" AS s
  ON s."customer_no" = t."customer_no" AND s."version" IS NOT DISTINCT FROM t."version"
    AND s."date_from" IS NOT DISTINCT FROM t."date_from";

-- Insert the new versions
CREATE TABLE "_vf_add_20" AS
WITH "given_rows" AS (
  SELECT v."customer_no", v."customer_name", v."segment", v."city", v."country",
    CAST(v._vf_stored_version + v._vf_offset AS INTEGER) AS "version", v._vf_from AS "date_from",
    COALESCE(v._vf_next, CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS "date_to",
    v._vf_next IS NULL AS "is_current", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0),
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY v."customer_no", v._vf_offset) AS BIGINT) AS "customer_key"
  FROM "_vf_versions" AS v
  WHERE v._vf_offset > 0
)
SELECT CAST(s."customer_key" AS BIGINT) AS _vf_new_0, CAST(s."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST(s."version" AS INTEGER) AS _vf_new_2, CAST(s."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST(s."date_to" AS TIMESTAMP(6)) AS _vf_new_4, CAST(s."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST(s."customer_name" AS VARCHAR) AS _vf_new_6, CAST(s."segment" AS VARCHAR) AS _vf_new_7,
  CAST(s."city" AS VARCHAR) AS _vf_new_8, CAST(s."country" AS VARCHAR) AS _vf_new_9,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "given_rows" AS s;

-- Add the unknown row, if it is missing
CREATE TABLE "_vf_add_21" AS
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
CREATE TABLE "_vf_add_23" AS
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

-- Test 3: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_rows" AS r WHERE r._vf_late);

-- Collect the rejected rows: late (only if test 3 returned a row)
CREATE TABLE "_vf_late_rows" AS
WITH "their_versions" AS (
  SELECT t."customer_no", t."customer_name", t."segment", t."city", t."country",
    CASE WHEN NOT (ROW_NUMBER() OVER w1 = 1) THEN t."date_from" END AS _vf_from,
    LEAD(t."date_from") OVER w1 AS _vf_to
  FROM "vf main.dim_customer" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = t."customer_no")
  WINDOW w1 AS (PARTITION BY t."customer_no" ORDER BY t."date_from")
),
"rejected_rows" AS (
  SELECT r._vf_at AS "valid_from", r."customer_no", r."customer_name", r."segment", r."city",
    r."country", CAST('late' AS VARCHAR) AS _vf_reason
  FROM "_vf_rows" AS r
  WHERE r._vf_late
    AND NOT EXISTS(
      SELECT 1 FROM "their_versions" AS t
      WHERE r."customer_no" = t."customer_no"
        AND COALESCE(r."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          t."customer_name", CAST(0 AS VARCHAR))
        AND r."customer_name" IS NOT DISTINCT FROM t."customer_name"
        AND COALESCE(r."segment", CAST(0 AS VARCHAR)) = COALESCE(t."segment", CAST(0 AS VARCHAR))
        AND r."segment" IS NOT DISTINCT FROM t."segment"
        AND COALESCE(r."city", CAST(0 AS VARCHAR)) = COALESCE(t."city", CAST(0 AS VARCHAR))
        AND r."city" IS NOT DISTINCT FROM t."city"
        AND COALESCE(r."country", CAST(0 AS VARCHAR)) = COALESCE(t."country", CAST(0 AS VARCHAR))
        AND r."country" IS NOT DISTINCT FROM t."country"
        AND (t._vf_from IS NULL OR t._vf_from <= r._vf_at)
        AND (t._vf_to IS NULL OR r._vf_at < t._vf_to)
    )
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

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
CREATE TABLE "_vf_add_25" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_customer' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_late_rows" AS r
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

-- Count the late rows that come with a later one, and so are no accident (only if test 3 returned a
-- row)
CREATE TABLE "_vf_history" AS
WITH "their_versions" AS (
  SELECT t."customer_no", t."customer_name", t."segment", t."city", t."country",
    CASE WHEN NOT (ROW_NUMBER() OVER w1 = 1) THEN t."date_from" END AS _vf_from,
    LEAD(t."date_from") OVER w1 AS _vf_to
  FROM "vf main.dim_customer" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."customer_no" = t."customer_no")
  WINDOW w1 AS (PARTITION BY t."customer_no" ORDER BY t."date_from")
),
"newest_dates" AS (
  SELECT "customer_no", MAX(_vf_at) AS _vf_at FROM "_vf_rows" GROUP BY "customer_no"
)
SELECT 1 AS _vf_one FROM "_vf_rows" AS r
WHERE r._vf_late
  AND NOT EXISTS(
    SELECT 1 FROM "their_versions" AS t
    WHERE r."customer_no" = t."customer_no"
      AND COALESCE(r."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
        t."customer_name", CAST(0 AS VARCHAR))
      AND r."customer_name" IS NOT DISTINCT FROM t."customer_name"
      AND COALESCE(r."segment", CAST(0 AS VARCHAR)) = COALESCE(t."segment", CAST(0 AS VARCHAR))
      AND r."segment" IS NOT DISTINCT FROM t."segment"
      AND COALESCE(r."city", CAST(0 AS VARCHAR)) = COALESCE(t."city", CAST(0 AS VARCHAR))
      AND r."city" IS NOT DISTINCT FROM t."city"
      AND COALESCE(r."country", CAST(0 AS VARCHAR)) = COALESCE(t."country", CAST(0 AS VARCHAR))
      AND r."country" IS NOT DISTINCT FROM t."country"
      AND (t._vf_from IS NULL OR t._vf_from <= r._vf_at)
      AND (t._vf_to IS NULL OR r._vf_at < t._vf_to)
  )
  AND EXISTS(
    SELECT 1 FROM "newest_dates" AS n
    WHERE n."customer_no" = r."customer_no" AND n._vf_at > r._vf_at
  );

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
CREATE TABLE "_vf_remove_28" AS
WITH "given_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT t."customer_no", t."vaultflow_confirmed" FROM "vf main.vaultflow_seen_dim_customer" AS t
WHERE EXISTS(SELECT 1 FROM "given_rows" AS s WHERE s."customer_no" = t."customer_no");

-- Remember the new ones
CREATE TABLE "_vf_add_29" AS
WITH "given_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT CAST(s."customer_no" AS VARCHAR) AS _vf_new_0,
  CAST(s."vaultflow_confirmed" AS TIMESTAMP(6)) AS _vf_new_1
FROM "given_rows" AS s;

-- Count the rows late
SELECT COUNT(*) FROM "_vf_rows" AS r WHERE r._vf_late;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_23"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_25";

-- Write to main.dim_customer
MERGE INTO "main"."dim_customer" AS "t"
USING (
  WITH "lost_rows" AS (
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_4"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_5"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_6"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_7"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_8"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_17"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_19"
  ),
  "rows_so_far" AS (
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "main"."dim_customer"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_4" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_4"
  ),
  "rows_so_far_3" AS (
    SELECT * FROM "rows_so_far_2" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_5" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_5"
  ),
  "rows_so_far_4" AS (
    SELECT * FROM "rows_so_far_3" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_6" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_6"
  ),
  "rows_so_far_5" AS (
    SELECT * FROM "rows_so_far_4" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_7" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_7"
  ),
  "rows_so_far_6" AS (
    SELECT * FROM "rows_so_far_5" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_8" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_8"
  ),
  "rows_so_far_7" AS (
    SELECT * FROM "rows_so_far_6" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_17" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_17"
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_7" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_19" AS s
      WHERE COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
        AND t."version" IS NOT DISTINCT FROM s."version"
        AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_from" IS NOT DISTINCT FROM s."date_from"
        AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."date_to" IS NOT DISTINCT FROM s."date_to"
        AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_current", CAST(0 AS BOOLEAN))
        AND t."is_current" IS NOT DISTINCT FROM s."is_current"
        AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."customer_name", CAST(0 AS VARCHAR))
        AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
        AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
        AND t."segment" IS NOT DISTINCT FROM s."segment"
        AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
        AND t."city" IS NOT DISTINCT FROM s."city"
        AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
        AND t."country" IS NOT DISTINCT FROM s."country"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_19"
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_add_20"
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_add_21"
  )
  SELECT DISTINCT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
    "customer_name", "segment", "city", "country", "load_date", TRUE AS _vf_goes
  FROM "lost_rows" AS l
  UNION ALL
  SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
    "customer_name", "segment", "city", "country", "load_date", FALSE AS _vf_goes
  FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(s."customer_key", CAST(0 AS BIGINT))
  AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
  AND COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(s."customer_no", CAST(0 AS VARCHAR))
  AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
  AND COALESCE(t."version", CAST(0 AS INTEGER)) = COALESCE(s."version", CAST(0 AS INTEGER))
  AND t."version" IS NOT DISTINCT FROM s."version"
  AND COALESCE(t."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."date_from" IS NOT DISTINCT FROM s."date_from"
  AND COALESCE(t."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."date_to" IS NOT DISTINCT FROM s."date_to"
  AND COALESCE(t."is_current", CAST(0 AS BOOLEAN)) = COALESCE(s."is_current", CAST(0 AS BOOLEAN))
  AND t."is_current" IS NOT DISTINCT FROM s."is_current"
  AND COALESCE(t."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
    s."customer_name", CAST(0 AS VARCHAR))
  AND t."customer_name" IS NOT DISTINCT FROM s."customer_name"
  AND COALESCE(t."segment", CAST(0 AS VARCHAR)) = COALESCE(s."segment", CAST(0 AS VARCHAR))
  AND t."segment" IS NOT DISTINCT FROM s."segment"
  AND COALESCE(t."city", CAST(0 AS VARCHAR)) = COALESCE(s."city", CAST(0 AS VARCHAR))
  AND t."city" IS NOT DISTINCT FROM s."city"
  AND COALESCE(t."country", CAST(0 AS VARCHAR)) = COALESCE(s."country", CAST(0 AS VARCHAR))
  AND t."country" IS NOT DISTINCT FROM s."country"
  AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."load_date" IS NOT DISTINCT FROM s."load_date"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
    "customer_name", "segment", "city", "country", "load_date") VALUES (s."customer_key",
      s."customer_no", s."version", s."date_from", s."date_to", s."is_current", s."customer_name",
      s."segment", s."city", s."country", s."load_date");

-- Write to main.vaultflow_seen_dim_customer
MERGE INTO "main"."vaultflow_seen_dim_customer" AS "t"
USING (
  WITH "lost_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_remove_28"),
  "rows_so_far" AS (
    SELECT "customer_no", "vaultflow_confirmed" FROM "main"."vaultflow_seen_dim_customer"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_28" AS s
      WHERE COALESCE(t."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
        s."customer_no", CAST(0 AS VARCHAR))
        AND t."customer_no" IS NOT DISTINCT FROM s."customer_no"
        AND COALESCE(t."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."vaultflow_confirmed" IS NOT DISTINCT FROM s."vaultflow_confirmed"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_no", _vf_new_1 AS "vaultflow_confirmed" FROM "_vf_add_29"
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
SELECT f."product_code", f."product_name", f."category",
  CAST(f."list_price" AS DECIMAL(11,2)) AS "list_price",
  CAST(f."load_date" AS TIMESTAMP(6)) AS _vf_at
FROM (
  SELECT "product_code", "product_name", "category", "list_price", "load_date"
  FROM "main"."feed_dim_product"
) AS f;

-- Refuse a load_date in the future; a row here fails the load
WITH "faults" AS (
  SELECT s."product_code", s."product_name", s."category", s."list_price", s._vf_at AS "load_date"
  FROM "_vf_source" AS s
  WHERE s."product_code" IS NOT NULL AND s._vf_at > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "vf main.dim_product" AS t WHERE t."product_key" IS NULL);

-- Give a key to stored rows that lack one (only if test 1 returned a row)
CREATE TABLE "_vf_update_3" AS
WITH "keyless" AS (
  SELECT DISTINCT t."product_code" FROM "vf main.dim_product" AS t
  WHERE t."product_code" IS NOT NULL AND t."product_key" IS NULL
),
"given_rows" AS (
  SELECT k.*,
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0),
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY k."product_code") AS BIGINT) AS "product_key"
  FROM "keyless" AS k
)
SELECT t."product_key", t."product_code", t."product_name", t."category", t."list_price",
  t."load_date", CAST(s."product_key" AS BIGINT) AS _vf_new_0,
  CAST(t."product_code" AS VARCHAR) AS _vf_new_1, CAST(t."product_name" AS VARCHAR) AS _vf_new_2,
  CAST(t."category" AS VARCHAR) AS _vf_new_3, CAST(t."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST(t."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "vf main.dim_product" AS t
JOIN "given_rows" AS s ON t."product_key" IS NULL AND s."product_code" = t."product_code";

-- Find the new and changed members
CREATE TABLE "_vf_members" AS
SELECT DISTINCT s."product_code" FROM "_vf_source" AS s
WHERE s."product_code" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_product" AS t
    WHERE s."product_code" = t."product_code"
      AND s."product_name" IS NOT DISTINCT FROM t."product_name"
      AND s."category" IS NOT DISTINCT FROM t."category"
      AND s."list_price" IS NOT DISTINCT FROM t."list_price"
  );

-- Read their latest versions
CREATE TABLE "_vf_latest" AS
WITH "versions" AS (
  SELECT t.*,
    ROW_NUMBER() OVER (PARTITION BY t."product_code" ORDER BY t."load_date" DESC) AS _vf_place
  FROM "vf main.dim_product" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = t."product_code")
)
SELECT * FROM "versions" AS t
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT s.*, COUNT(*) OVER w1 = 1 AS _vf_sole, RANK() OVER w1 = 1 AS _vf_newest,
  COALESCE(s._vf_at < o."load_date"
    OR (s._vf_at < k."vaultflow_confirmed"
      AND MAX(CASE WHEN s._vf_at = k."vaultflow_confirmed" THEN 1 ELSE 0 END) OVER (
        PARTITION BY s."product_code") = 0),
    FALSE) AS _vf_late
FROM "_vf_source" AS s
LEFT JOIN "_vf_latest" AS o ON s."product_code" = o."product_code"
LEFT JOIN "vf main.vaultflow_seen_dim_product" AS k ON k."product_code" = o."product_code"
WHERE s."product_code" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = s."product_code")
WINDOW w1 AS (PARTITION BY s."product_code" ORDER BY s._vf_at DESC);

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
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
CREATE TABLE "_vf_update_9" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT w."product_code", w."product_name", w."category", w."list_price", w._vf_at AS "load_date"
  FROM "winners" AS w
)
SELECT t."product_key", t."product_code", t."product_name", t."category", t."list_price",
  t."load_date", CAST(t."product_key" AS BIGINT) AS _vf_new_0,
  CAST(t."product_code" AS VARCHAR) AS _vf_new_1, CAST(s."product_name" AS VARCHAR) AS _vf_new_2,
  CAST(s."category" AS VARCHAR) AS _vf_new_3, CAST(s."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "vf main.dim_product" AS t
JOIN "given_rows" AS s
  ON s."product_code" = t."product_code"
    AND (s."product_name" IS DISTINCT FROM t."product_name"
      OR s."category" IS DISTINCT FROM t."category"
      OR s."list_price" IS DISTINCT FROM t."list_price");

-- Insert the new members
CREATE TABLE "_vf_add_10" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT w."product_code", w."product_name", w."category", w."list_price", w._vf_at AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0),
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY w."product_code") AS BIGINT) AS "product_key"
  FROM "winners" AS w
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.dim_product" AS t WHERE w."product_code" = t."product_code"
  )
)
SELECT CAST(s."product_key" AS BIGINT) AS _vf_new_0, CAST(s."product_code" AS VARCHAR) AS _vf_new_1,
  CAST(s."product_name" AS VARCHAR) AS _vf_new_2, CAST(s."category" AS VARCHAR) AS _vf_new_3,
  CAST(s."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS s;

-- Add the unknown row, if it is missing
CREATE TABLE "_vf_add_11" AS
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
CREATE TABLE "_vf_add_13" AS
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

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_rows" AS r WHERE r._vf_late AND r._vf_newest);

-- Collect the rejected rows: late (only if test 2 returned a row)
CREATE TABLE "_vf_late_rows" AS
WITH "their_versions" AS (
  SELECT t."product_code", t."product_name", t."category", t."list_price"
  FROM "vf main.dim_product" AS t
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS m WHERE m."product_code" = t."product_code")
),
"rejected_rows" AS (
  SELECT r."product_code", r."product_name", r."category", r."list_price",
    CAST('late' AS VARCHAR) AS _vf_reason
  FROM "_vf_rows" AS r
  WHERE r._vf_late AND r._vf_newest
    AND NOT EXISTS(
      SELECT 1 FROM "their_versions" AS t
      WHERE r."product_code" = t."product_code"
        AND COALESCE(r."product_name", CAST(0 AS VARCHAR)) = COALESCE(
          t."product_name", CAST(0 AS VARCHAR))
        AND r."product_name" IS NOT DISTINCT FROM t."product_name"
        AND COALESCE(r."category", CAST(0 AS VARCHAR)) = COALESCE(t."category", CAST(0 AS VARCHAR))
        AND r."category" IS NOT DISTINCT FROM t."category"
        AND COALESCE(r."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
          t."list_price", CAST(0 AS DECIMAL(11,2)))
        AND r."list_price" IS NOT DISTINCT FROM t."list_price"
    )
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['product_code', 'product_name', 'category', 'list_price'],
    ARRAY[CAST(r."product_code" AS JSON), CAST(r."product_name" AS JSON),
      CAST(r."category" AS JSON), CAST(r."list_price" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS r;

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
CREATE TABLE "_vf_add_15" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_product' AS "table_name", r."reason", r."content",
    LOWER(TO_HEX(MD5(TO_UTF8(r."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_late_rows" AS r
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

-- Count the late rows that come with a later one, and so are no accident (only if test 2 returned a
-- row)
CREATE TABLE "_vf_history" AS
WITH "their_versions" AS (
  SELECT t."product_code", t."product_name", t."category", t."list_price"
  FROM "vf main.dim_product" AS t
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
      AND COALESCE(r."product_name", CAST(0 AS VARCHAR)) = COALESCE(
        t."product_name", CAST(0 AS VARCHAR))
      AND r."product_name" IS NOT DISTINCT FROM t."product_name"
      AND COALESCE(r."category", CAST(0 AS VARCHAR)) = COALESCE(t."category", CAST(0 AS VARCHAR))
      AND r."category" IS NOT DISTINCT FROM t."category"
      AND COALESCE(r."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
        t."list_price", CAST(0 AS DECIMAL(11,2)))
      AND r."list_price" IS NOT DISTINCT FROM t."list_price"
  )
  AND EXISTS(
    SELECT 1 FROM "newest_dates" AS n
    WHERE n."product_code" = r."product_code" AND n._vf_at > r._vf_at
  );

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
CREATE TABLE "_vf_remove_18" AS
WITH "given_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT t."product_code", t."vaultflow_confirmed" FROM "vf main.vaultflow_seen_dim_product" AS t
WHERE EXISTS(SELECT 1 FROM "given_rows" AS s WHERE s."product_code" = t."product_code");

-- Remember the new ones
CREATE TABLE "_vf_add_19" AS
WITH "given_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT CAST(s."product_code" AS VARCHAR) AS _vf_new_0,
  CAST(s."vaultflow_confirmed" AS TIMESTAMP(6)) AS _vf_new_1
FROM "given_rows" AS s;

-- Count the rows late
SELECT COUNT(*) FROM "_vf_rows" AS r WHERE r._vf_late AND r._vf_newest;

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
FROM "_vf_add_13"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_15";

-- Write to main.dim_product
MERGE INTO "main"."dim_product" AS "t"
USING (
  WITH "lost_rows" AS (
    SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
    FROM "_vf_update_3"
    UNION ALL
    SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
    FROM "_vf_update_9"
  ),
  "rows_so_far" AS (
    SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
    FROM "main"."dim_product"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_3" AS s
      WHERE COALESCE(t."product_key", CAST(0 AS BIGINT)) = COALESCE(
        s."product_key", CAST(0 AS BIGINT))
        AND t."product_key" IS NOT DISTINCT FROM s."product_key"
        AND COALESCE(t."product_code", CAST(0 AS VARCHAR)) = COALESCE(
          s."product_code", CAST(0 AS VARCHAR))
        AND t."product_code" IS NOT DISTINCT FROM s."product_code"
        AND COALESCE(t."product_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."product_name", CAST(0 AS VARCHAR))
        AND t."product_name" IS NOT DISTINCT FROM s."product_name"
        AND COALESCE(t."category", CAST(0 AS VARCHAR)) = COALESCE(s."category", CAST(0 AS VARCHAR))
        AND t."category" IS NOT DISTINCT FROM s."category"
        AND COALESCE(t."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
          s."list_price", CAST(0 AS DECIMAL(11,2)))
        AND t."list_price" IS NOT DISTINCT FROM s."list_price"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_update_3"
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_2" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_9" AS s
      WHERE COALESCE(t."product_key", CAST(0 AS BIGINT)) = COALESCE(
        s."product_key", CAST(0 AS BIGINT))
        AND t."product_key" IS NOT DISTINCT FROM s."product_key"
        AND COALESCE(t."product_code", CAST(0 AS VARCHAR)) = COALESCE(
          s."product_code", CAST(0 AS VARCHAR))
        AND t."product_code" IS NOT DISTINCT FROM s."product_code"
        AND COALESCE(t."product_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."product_name", CAST(0 AS VARCHAR))
        AND t."product_name" IS NOT DISTINCT FROM s."product_name"
        AND COALESCE(t."category", CAST(0 AS VARCHAR)) = COALESCE(s."category", CAST(0 AS VARCHAR))
        AND t."category" IS NOT DISTINCT FROM s."category"
        AND COALESCE(t."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
          s."list_price", CAST(0 AS DECIMAL(11,2)))
        AND t."list_price" IS NOT DISTINCT FROM s."list_price"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_update_9"
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_add_10"
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_add_11"
  )
  SELECT DISTINCT "product_key", "product_code", "product_name", "category", "list_price",
    "load_date", TRUE AS _vf_goes
  FROM "lost_rows" AS l
  UNION ALL
  SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date",
    FALSE AS _vf_goes
  FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."product_key", CAST(0 AS BIGINT)) = COALESCE(s."product_key", CAST(0 AS BIGINT))
  AND t."product_key" IS NOT DISTINCT FROM s."product_key"
  AND COALESCE(t."product_code", CAST(0 AS VARCHAR)) = COALESCE(
    s."product_code", CAST(0 AS VARCHAR))
  AND t."product_code" IS NOT DISTINCT FROM s."product_code"
  AND COALESCE(t."product_name", CAST(0 AS VARCHAR)) = COALESCE(
    s."product_name", CAST(0 AS VARCHAR))
  AND t."product_name" IS NOT DISTINCT FROM s."product_name"
  AND COALESCE(t."category", CAST(0 AS VARCHAR)) = COALESCE(s."category", CAST(0 AS VARCHAR))
  AND t."category" IS NOT DISTINCT FROM s."category"
  AND COALESCE(t."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
    s."list_price", CAST(0 AS DECIMAL(11,2)))
  AND t."list_price" IS NOT DISTINCT FROM s."list_price"
  AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."load_date" IS NOT DISTINCT FROM s."load_date"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("product_key", "product_code", "product_name", "category", "list_price", "load_date") VALUES (s."product_key",
    s."product_code", s."product_name", s."category", s."list_price", s."load_date");

-- Write to main.vaultflow_seen_dim_product
MERGE INTO "main"."vaultflow_seen_dim_product" AS "t"
USING (
  WITH "lost_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_remove_18"),
  "rows_so_far" AS (
    SELECT "product_code", "vaultflow_confirmed" FROM "main"."vaultflow_seen_dim_product"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_18" AS s
      WHERE COALESCE(t."product_code", CAST(0 AS VARCHAR)) = COALESCE(
        s."product_code", CAST(0 AS VARCHAR))
        AND t."product_code" IS NOT DISTINCT FROM s."product_code"
        AND COALESCE(t."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."vaultflow_confirmed" IS NOT DISTINCT FROM s."vaultflow_confirmed"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_code", _vf_new_1 AS "vaultflow_confirmed" FROM "_vf_add_19"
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

-- Find the new and changed members
CREATE TABLE "_vf_members" AS
SELECT DISTINCT s."date_key" FROM "_vf_source" AS s
WHERE s."date_key" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_date" AS t
    WHERE s."date_key" = t."date_key" AND s."full_date" IS NOT DISTINCT FROM t."full_date"
      AND s."year" IS NOT DISTINCT FROM t."year" AND s."month" IS NOT DISTINCT FROM t."month"
      AND s."month_name" IS NOT DISTINCT FROM t."month_name"
      AND s."is_weekend" IS NOT DISTINCT FROM t."is_weekend"
  );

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

-- Overwrite the changed members
CREATE TABLE "_vf_update_6" AS
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT w."date_key", w."full_date", w."year", w."month", w."month_name", w."is_weekend",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "winners" AS w
)
SELECT t."date_key", t."full_date", t."year", t."month", t."month_name", t."is_weekend",
  t."load_date", CAST(t."date_key" AS INTEGER) AS _vf_new_0,
  CAST(s."full_date" AS TIMESTAMP(6)) AS _vf_new_1, CAST(s."year" AS INTEGER) AS _vf_new_2,
  CAST(s."month" AS INTEGER) AS _vf_new_3, CAST(s."month_name" AS VARCHAR) AS _vf_new_4,
  CAST(s."is_weekend" AS BOOLEAN) AS _vf_new_5, CAST(s."load_date" AS TIMESTAMP(6)) AS _vf_new_6
FROM "vf main.dim_date" AS t
JOIN "given_rows" AS s
  ON s."date_key" = t."date_key"
    AND (s."full_date" IS DISTINCT FROM t."full_date" OR s."year" IS DISTINCT FROM t."year"
      OR s."month" IS DISTINCT FROM t."month" OR s."month_name" IS DISTINCT FROM t."month_name"
      OR s."is_weekend" IS DISTINCT FROM t."is_weekend");

-- Insert the new members
CREATE TABLE "_vf_add_7" AS
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_rows" AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT w."date_key", w."full_date", w."year", w."month", w."month_name", w."is_weekend",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "winners" AS w
  WHERE NOT EXISTS(SELECT 1 FROM "vf main.dim_date" AS t WHERE w."date_key" = t."date_key")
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
CREATE TABLE "_vf_add_9" AS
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
FROM "_vf_add_9";

-- Write to main.dim_date
MERGE INTO "main"."dim_date" AS "t"
USING (
  WITH "lost_rows" AS (
    SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date"
    FROM "_vf_update_6"
  ),
  "rows_so_far" AS (
    SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date"
    FROM "main"."dim_date"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_6" AS s
      WHERE COALESCE(t."date_key", CAST(0 AS INTEGER)) = COALESCE(s."date_key", CAST(0 AS INTEGER))
        AND t."date_key" IS NOT DISTINCT FROM s."date_key"
        AND COALESCE(t."full_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."full_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."full_date" IS NOT DISTINCT FROM s."full_date"
        AND COALESCE(t."year", CAST(0 AS INTEGER)) = COALESCE(s."year", CAST(0 AS INTEGER))
        AND t."year" IS NOT DISTINCT FROM s."year"
        AND COALESCE(t."month", CAST(0 AS INTEGER)) = COALESCE(s."month", CAST(0 AS INTEGER))
        AND t."month" IS NOT DISTINCT FROM s."month"
        AND COALESCE(t."month_name", CAST(0 AS VARCHAR)) = COALESCE(
          s."month_name", CAST(0 AS VARCHAR))
        AND t."month_name" IS NOT DISTINCT FROM s."month_name"
        AND COALESCE(t."is_weekend", CAST(0 AS BOOLEAN)) = COALESCE(
          s."is_weekend", CAST(0 AS BOOLEAN))
        AND t."is_weekend" IS NOT DISTINCT FROM s."is_weekend"
        AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND t."load_date" IS NOT DISTINCT FROM s."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "full_date", _vf_new_2 AS "year",
      _vf_new_3 AS "month", _vf_new_4 AS "month_name", _vf_new_5 AS "is_weekend",
      _vf_new_6 AS "load_date"
    FROM "_vf_update_6"
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "full_date", _vf_new_2 AS "year",
      _vf_new_3 AS "month", _vf_new_4 AS "month_name", _vf_new_5 AS "is_weekend",
      _vf_new_6 AS "load_date"
    FROM "_vf_add_7"
  )
  SELECT DISTINCT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date",
    TRUE AS _vf_goes
  FROM "lost_rows" AS l
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date",
    FALSE AS _vf_goes
  FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."date_key", CAST(0 AS INTEGER)) = COALESCE(s."date_key", CAST(0 AS INTEGER))
  AND t."date_key" IS NOT DISTINCT FROM s."date_key"
  AND COALESCE(t."full_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."full_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."full_date" IS NOT DISTINCT FROM s."full_date"
  AND COALESCE(t."year", CAST(0 AS INTEGER)) = COALESCE(s."year", CAST(0 AS INTEGER))
  AND t."year" IS NOT DISTINCT FROM s."year"
  AND COALESCE(t."month", CAST(0 AS INTEGER)) = COALESCE(s."month", CAST(0 AS INTEGER))
  AND t."month" IS NOT DISTINCT FROM s."month"
  AND COALESCE(t."month_name", CAST(0 AS VARCHAR)) = COALESCE(s."month_name", CAST(0 AS VARCHAR))
  AND t."month_name" IS NOT DISTINCT FROM s."month_name"
  AND COALESCE(t."is_weekend", CAST(0 AS BOOLEAN)) = COALESCE(s."is_weekend", CAST(0 AS BOOLEAN))
  AND t."is_weekend" IS NOT DISTINCT FROM s."is_weekend"
  AND COALESCE(t."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    s."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND t."load_date" IS NOT DISTINCT FROM s."load_date"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT ("date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date") VALUES (s."date_key",
    s."full_date", s."year", s."month", s."month_name", s."is_weekend", s."load_date");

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

-- Look up the keys of the dimensions
CREATE TABLE "_vf_batch" AS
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
LEFT JOIN "product_key_lookup" AS d2 ON f."product_code" = d2."product_code";

-- Refuse an empty source; a row here fails the load
WITH "faults" AS (SELECT 0 AS "rows" WHERE NOT EXISTS(SELECT 1 FROM "_vf_batch"))
SELECT * FROM "faults" LIMIT 5;

-- Find the rows that are not stored
CREATE TABLE "_vf_new" AS
SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
FROM "_vf_batch"
EXCEPT ALL
SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
  t."amount"
FROM "vf main.fact_sales" AS t;

-- Note whether the batch lacks a stored row
CREATE TABLE "_vf_differs" AS
WITH "compared_rows" AS (SELECT t."date_key" FROM "vf main.fact_sales" AS t),
"counts" AS (
  SELECT COUNT(*) - (SELECT COUNT(*) FROM "_vf_batch") AS _vf_lost FROM "compared_rows" AS u
)
SELECT _vf_lost FROM "counts" AS n
WHERE (_vf_lost + (SELECT COUNT(*) FROM "_vf_new")) > 0;

-- If it lacks none, insert the new rows (only if _vf_differs is empty)
CREATE TABLE "_vf_add_6" AS
WITH "given_rows" AS (
  SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
  FROM "_vf_new"
)
SELECT CAST(s."date_key" AS INTEGER) AS _vf_new_0, CAST(s."customer_key" AS BIGINT) AS _vf_new_1,
  CAST(s."product_key" AS BIGINT) AS _vf_new_2, CAST(s."order_no" AS VARCHAR) AS _vf_new_3,
  CAST(s."line_no" AS INTEGER) AS _vf_new_4, CAST(s."quantity" AS INTEGER) AS _vf_new_5,
  CAST(s."amount" AS DECIMAL(14,2)) AS _vf_new_6
FROM "given_rows" AS s;

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(SELECT 1 FROM "_vf_batch") AND (SELECT MAX(_vf_lost) FROM "_vf_differs") >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT (SELECT MAX(_vf_lost) FROM "_vf_differs") AS "rows to delete",
    (SELECT COUNT(*) FROM "vf main.fact_sales" AS "fact_sales") AS "of"
),
"faults" AS (
  SELECT n."rows to delete", n."of" FROM "counts" AS n
  WHERE n."rows to delete" >= 20 AND n."rows to delete" > (n."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Otherwise delete the rows that the batch replaces (this and the next 1 only if _vf_differs has
-- rows)
CREATE TABLE "_vf_remove_8" AS
SELECT t."date_key", t."customer_key", t."product_key", t."order_no", t."line_no", t."quantity",
  t."amount"
FROM "vf main.fact_sales" AS t;

-- Insert the batch in their place
CREATE TABLE "_vf_add_9" AS
WITH "given_rows" AS (
  SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
  FROM "_vf_batch"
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

-- Write to main.fact_sales
MERGE INTO "main"."fact_sales" AS "t"
USING (
  WITH "lost_rows" AS (
    SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
    FROM "_vf_remove_8"
  ),
  "rows_so_far" AS (
    SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
    FROM "main"."fact_sales"
    WHERE FALSE
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "customer_key", _vf_new_2 AS "product_key",
      _vf_new_3 AS "order_no", _vf_new_4 AS "line_no", _vf_new_5 AS "quantity",
      _vf_new_6 AS "amount"
    FROM "_vf_add_6"
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS t
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_8" AS s
      WHERE COALESCE(t."date_key", CAST(0 AS INTEGER)) = COALESCE(s."date_key", CAST(0 AS INTEGER))
        AND t."date_key" IS NOT DISTINCT FROM s."date_key"
        AND COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(
          s."customer_key", CAST(0 AS BIGINT))
        AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
        AND COALESCE(t."product_key", CAST(0 AS BIGINT)) = COALESCE(
          s."product_key", CAST(0 AS BIGINT))
        AND t."product_key" IS NOT DISTINCT FROM s."product_key"
        AND COALESCE(t."order_no", CAST(0 AS VARCHAR)) = COALESCE(s."order_no", CAST(0 AS VARCHAR))
        AND t."order_no" IS NOT DISTINCT FROM s."order_no"
        AND COALESCE(t."line_no", CAST(0 AS INTEGER)) = COALESCE(s."line_no", CAST(0 AS INTEGER))
        AND t."line_no" IS NOT DISTINCT FROM s."line_no"
        AND COALESCE(t."quantity", CAST(0 AS INTEGER)) = COALESCE(s."quantity", CAST(0 AS INTEGER))
        AND t."quantity" IS NOT DISTINCT FROM s."quantity"
        AND COALESCE(t."amount", CAST(0 AS DECIMAL(14,2))) = COALESCE(
          s."amount", CAST(0 AS DECIMAL(14,2)))
        AND t."amount" IS NOT DISTINCT FROM s."amount"
    )
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "customer_key", _vf_new_2 AS "product_key",
      _vf_new_3 AS "order_no", _vf_new_4 AS "line_no", _vf_new_5 AS "quantity",
      _vf_new_6 AS "amount"
    FROM "_vf_add_9"
  )
  SELECT DISTINCT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity",
    "amount", TRUE AS _vf_goes
  FROM "lost_rows" AS l
  UNION ALL
  SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount",
    FALSE AS _vf_goes
  FROM "gained_rows" AS g
) AS s
ON s._vf_goes
  AND COALESCE(t."date_key", CAST(0 AS INTEGER)) = COALESCE(s."date_key", CAST(0 AS INTEGER))
  AND t."date_key" IS NOT DISTINCT FROM s."date_key"
  AND COALESCE(t."customer_key", CAST(0 AS BIGINT)) = COALESCE(s."customer_key", CAST(0 AS BIGINT))
  AND t."customer_key" IS NOT DISTINCT FROM s."customer_key"
  AND COALESCE(t."product_key", CAST(0 AS BIGINT)) = COALESCE(s."product_key", CAST(0 AS BIGINT))
  AND t."product_key" IS NOT DISTINCT FROM s."product_key"
  AND COALESCE(t."order_no", CAST(0 AS VARCHAR)) = COALESCE(s."order_no", CAST(0 AS VARCHAR))
  AND t."order_no" IS NOT DISTINCT FROM s."order_no"
  AND COALESCE(t."line_no", CAST(0 AS INTEGER)) = COALESCE(s."line_no", CAST(0 AS INTEGER))
  AND t."line_no" IS NOT DISTINCT FROM s."line_no"
  AND COALESCE(t."quantity", CAST(0 AS INTEGER)) = COALESCE(s."quantity", CAST(0 AS INTEGER))
  AND t."quantity" IS NOT DISTINCT FROM s."quantity"
  AND COALESCE(t."amount", CAST(0 AS DECIMAL(14,2))) = COALESCE(
    s."amount", CAST(0 AS DECIMAL(14,2)))
  AND t."amount" IS NOT DISTINCT FROM s."amount"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._vf_goes
  THEN INSERT (
    "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount") VALUES (s."date_key",
      s."customer_key", s."product_key", s."order_no", s."line_no", s."quantity", s."amount");
